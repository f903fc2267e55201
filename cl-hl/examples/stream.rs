//! Streams more data than its buffers hold through upload, kernel and download. With a queue for
//! each stage the three overlap, and no event is written by hand.

use cl_hl::{Buffer, Kernel, Pinned, Queue, Result};
use clap::Parser;
use std::time::{Duration, Instant};

const SOURCE: &str = "
    kernel void churn(global uint *x, uint rounds) {
        uint v = x[get_global_id(0)];
        for (uint i = 0; i < rounds; i++) v = v * v + i;
        x[get_global_id(0)] = v;
    }";

/// The chunks that are under way at once.
const SLOTS: usize = 4;

#[derive(Parser)]
struct Options {
    /// The size of a chunk, in KiB.
    #[arg(long, default_value_t = 32 << 10, value_parser = clap::value_parser!(u32).range(1..))]
    chunk: u32,
    /// The number of chunks.
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..))]
    chunks: u32,
}

/// Puts the result of each input in its output, and gives both back. The three queues may be the same one.
fn stream(
    [up, compute, down]: [&Queue; 3],
    churn: &Kernel,
    rounds: u32,
    slots: &[Buffer<u32>],
    inputs: Vec<Pinned<u32>>,
    outputs: Vec<Pinned<u32>>,
) -> Result<[Vec<Pinned<u32>>; 2]> {
    let mut under_way = Vec::new();
    for ((input, output), slot) in inputs.into_iter().zip(outputs).zip(slots.iter().cycle()) {
        // Commands on one buffer keep their order, whatever their queues.
        let sent = up.write_owned(slot, input)?;
        // SAFETY: each work-item touches its own element.
        unsafe { compute.launch(churn, slot.len(), (slot, rounds))? };
        under_way.push([sent, down.read_owned(slot, output)?]);
    }
    let (inputs, outputs) = under_way
        .into_iter()
        .map(|[sent, received]| Ok((sent.wait()?, received.wait()?)))
        .collect::<Result<_>>()?;
    Ok([inputs, outputs])
}

fn timed(queue: &Queue, work: impl Fn() -> Result<()>) -> Result<Duration> {
    work().and_then(|()| queue.finish())?;
    let start = Instant::now();
    work().and_then(|()| queue.finish()).map(|()| start.elapsed())
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (queue, len) = (Queue::new()?, options.chunk as usize * 256);
    let (second, third, churn) =
        (queue.sibling()?, queue.sibling()?, queue.build(SOURCE)?.kernel("churn")?);
    let slots = (0..SLOTS).map(|_| queue.zeros(len)).collect::<Result<Vec<_>>>()?;
    let chunks =
        || (0..options.chunks).map(|_| queue.pinned::<u32>(len)).collect::<Result<Vec<_>>>();
    let (mut inputs, mut outputs) = (chunks()?, chunks()?);
    inputs
        .iter_mut()
        .flat_map(|chunk| chunk.iter_mut())
        .zip(0..)
        .for_each(|(word, index)| *word = index);

    // Makes the kernel take about as long as a transfer.
    let transfer = timed(&queue, || queue.write(&slots[0], &inputs[0]))?;
    // SAFETY: each work-item touches its own element.
    let trial = timed(&queue, || unsafe { queue.launch(&churn, len, (&slots[0], 256u32)) })?;
    let rounds = (256.0 * transfer.div_duration_f64(trial)).clamp(1.0, 65536.0) as u32;
    println!(
        "{}: {} chunks of {} KiB, {rounds} rounds",
        queue.device(),
        options.chunks,
        options.chunk
    );

    let mut times = Vec::new();
    for (name, queues) in [("one queue", [&queue; 3]), ("three queues", [&queue, &second, &third])]
    {
        outputs.iter_mut().for_each(|chunk| chunk.fill(0));
        let start = Instant::now();
        [inputs, outputs] = stream(queues, &churn, rounds, &slots, inputs, outputs)?;
        times.push(start.elapsed());
        println!("{name:>12} {:9.2} ms", start.elapsed().as_secs_f64() * 1e3);
        for (input, output) in inputs
            .iter()
            .zip(&outputs)
            .flat_map(|(input, output)| input.iter().zip(output.iter()).step_by(4099))
        {
            assert_eq!(*output, (0..rounds).fold(*input, |v, i| v.wrapping_mul(v).wrapping_add(i)));
        }
    }
    println!(
        "three queues are {:.2}× as fast, and the results are right",
        times[0].div_duration_f64(times[1])
    );
    Ok(())
}
