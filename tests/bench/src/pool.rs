//! A `DevicePool` on every device, beside the sum of their separate throughputs.

use crate::Result;
use crate::rig::SOURCE;
use crate::timing::{check, medians, seconds};
use cl_hl::{Buffer, Device, DevicePool, Kernel};
use std::time::{Duration, Instant};

const RUN: Duration = Duration::from_secs(3);
/// Jobs differ in length by up to this factor.
const UNEVEN: u32 = 20;
const STEPS: u32 = 20_000;

type Pool = DevicePool<(Kernel, Buffer<u32>)>;

fn start(devices: &[Device]) -> Result<Pool> {
    Ok(DevicePool::new(devices, |queue| {
        Ok((queue.build(SOURCE)?.kernel("spin")?, queue.zeros(1)?))
    })?)
}

/// Steps for each second, from the first job to the end of the last, with results in order.
fn throughput(pool: &Pool, length: Duration) -> Result<f64> {
    let expected: Vec<u32> = (1..=UNEVEN)
        .map(|size| (0..size * STEPS).fold(3, |v: u32, i| v.wrapping_mul(v).wrapping_add(i)))
        .collect();
    let (mut sizes, start) = (fastrand::Rng::with_seed(1), Instant::now());
    let jobs =
        std::iter::repeat_with(|| sizes.u32(1..=UNEVEN)).take_while(|_| start.elapsed() < length);
    let results = pool.map(jobs, |worker, size| {
        let (queue, (spin, x)) = (worker.queue(), worker.state());
        queue.fill(x, 3)?;
        // SAFETY: one work-item touches the one element.
        unsafe { queue.launch(spin, 1, (x, size * STEPS))? };
        Ok((size, queue.download(x)?[0]))
    });
    let mut total = 0.0;
    for result in results {
        let (size, value) = result?;
        check(value == expected[size as usize - 1])?;
        total += f64::from(size * STEPS);
    }
    Ok(total / start.elapsed().as_secs_f64())
}

pub fn run() -> Result {
    const JOBS: usize = 20_000;
    let devices = Device::filter().all()?;
    println!("\n| Pool | Million steps a second |\n|---|--:|");
    let measure = |name: &str, devices: &[Device]| -> Result<f64> {
        let pool = start(devices)?;
        throughput(&pool, RUN / 10)?;
        throughput(&pool, RUN).inspect(|rate| println!("| {name} | {:.0} |", rate / 1e6))
    };
    let separate = devices
        .iter()
        .map(|device| measure(&device.to_string(), std::slice::from_ref(device)))
        .sum::<Result<f64>>()?;
    let together = measure("All together", &devices)?;
    let pool = start(&devices)?;
    let overhead = medians(&mut [("", &mut || {
        check(pool.map(0..JOBS, |_, item| Ok(item)).flatten().eq(0..JOBS))
    })])?[0];
    println!(
        "\nTogether they reach {:.1}% of the sum. An empty job takes {}.",
        100.0 * together / separate,
        seconds(overhead / JOBS as f64)
    );
    Ok(())
}
