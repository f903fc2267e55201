//! Vulkan and OpenCL take turns on a 4K frame, which never leaves the device.
//!
//! In each round Vulkan paints the top of the frame, and a kernel changes every pixel. At the end
//! Vulkan reads the frame to check it. Semaphores order the two. It uses file descriptors, so it is
//! for Linux.

mod frame;
mod gpu;

use anyhow::{Context, Result, ensure};
use cl_hl::external::{MemoryHandle, Semaphore, SemaphoreHandle};
use cl_hl::{Buffer, Device, Feature, Format, Image, Pitch, Queue, Resource, Shared};
use clap::Parser;
use frame::{Frame, HEIGHT, PIXELS, WIDTH};
use gpu::Gpu;
use std::time::Instant;

/// Both add 1, 2 and 3 to red, green and blue.
const SOURCE: &str = "
    kernel void tint_buffer(global uchar4 *frame) {
        frame[get_global_id(1) * get_global_size(0) + get_global_id(0)] += (uchar4)(1, 2, 3, 0);
    }
    kernel void read_tinted(read_only image2d_t frame, global uchar4 *copy) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        copy[at.y * get_global_size(0) + at.x] = convert_uchar4(read_imageui(frame, at)) + (uchar4)(1, 2, 3, 0);
    }
    kernel void write_back(global const uchar4 *copy, write_only image2d_t frame) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(frame, at, convert_uint4(copy[at.y * get_global_size(0) + at.x]));
    }";

/// Vulkan and OpenCL take turns on a 4K frame, as a buffer and then as an image.
#[derive(Parser)]
struct Options {
    /// How often the frame goes over and back.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

fn main() -> Result<()> {
    let Options { rounds } = Options::parse();
    let device = Device::filter()
        .feature(Feature::ExternalMemory)
        .feature(Feature::ExternalSemaphores)
        .best()?;
    let gpu =
        Gpu::open(device.uuid().context("the device has no UUID, by which Vulkan would know it")?)?;
    let queue = Queue::on(&device)?;
    let program = queue.build(SOURCE)?;
    println!("{WIDTH} × {HEIGHT} pixels on {device}");

    let (frame, tint) = (Frame::buffer(&gpu)?, program.kernel("tint_buffer")?);
    // SAFETY: the memory is on this device, and has that many pixels. `take_turns` lets one API use
    // it at a time, and Vulkan fills it first.
    let shared = unsafe { queue.buffer().import(MemoryHandle::OpaqueFd(frame.export()?), PIXELS) }?;
    take_turns("buffer", &queue, &frame, shared, rounds, |pixels: &Buffer<[u8; 4]>| {
        // SAFETY: each work-item touches its own pixel.
        unsafe { queue.launch(&tint, [WIDTH, HEIGHT], (pixels,)) }
    })?;

    // Not every device has kernels that both read and write one image.
    let (read, write) = (program.kernel("read_tinted")?, program.kernel("write_back")?);
    let (frame, copy) = (Frame::image(&gpu)?, queue.zeros::<[u8; 4]>(PIXELS)?);
    let image = queue.image(Format::RGBA_UINT8, [WIDTH, HEIGHT]);
    // SAFETY: as for the buffer, and Vulkan's image has this format and size.
    let shared =
        unsafe { image.import(MemoryHandle::OpaqueFd(frame.export()?), Pitch::default()) }?;
    take_turns("image", &queue, &frame, shared, rounds, |pixels: &Image<[u8; 4]>| {
        // SAFETY: each work-item touches its own pixel.
        unsafe {
            queue.launch(&read, [WIDTH, HEIGHT], (pixels, &copy))?;
            queue.launch(&write, [WIDTH, HEIGHT], (&copy, pixels))
        }
    })
}

/// Hands `frame` over and back `rounds` times, with `tint` as OpenCL's work, and checks the result.
fn take_turns<R: Resource>(
    name: &str,
    queue: &Queue,
    frame: &Frame<'_>,
    mut shared: Shared<R>,
    rounds: u32,
    tint: impl Fn(&R) -> cl_hl::Result<()>,
) -> Result<()> {
    let [painted, tinted] = [frame.gpu.semaphore()?, frame.gpu.semaphore()?];
    let import = |semaphore| -> Result<Semaphore> {
        let handle = SemaphoreHandle::OpaqueFd(frame.gpu.export_semaphore(semaphore)?);
        // SAFETY: it is a binary semaphore of this device. Below, each signal is followed by one wait.
        Ok(unsafe { queue.import_semaphore(handle) }?)
    };
    let (painted_in_opencl, tinted_in_opencl) = (import(painted)?, import(tinted)?);
    let mut opencl_turn = || {
        queue.wait_for(&painted_in_opencl)?;
        let pixels = queue.acquire(&mut shared)?;
        tint(&pixels)?;
        pixels.start_release()?;
        queue.signal(&tinted_in_opencl)
    };

    // The first round fills the frame, and is not timed.
    frame.gpu.submit(None, frame.fill()?, Some(painted))?;
    opencl_turn()?;
    queue.finish()?;
    let (paint, start) = (frame.paint_top()?, Instant::now());
    for _ in 0..rounds {
        frame.gpu.submit(Some(tinted), paint, Some(painted))?;
        opencl_turn()?;
    }
    queue.finish()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3 / f64::from(rounds);

    for (index, pixel) in frame.read_after(tinted)?.into_iter().enumerate() {
        // The top has been tinted once since it was last painted, and the rest in every round.
        let tints = if index < frame::TOP_PIXELS { 1 } else { rounds.wrapping_add(1) as u8 };
        let mut expected = frame::first_pixel(index);
        (1..=3)
            .zip(&mut expected)
            .for_each(|(step, channel)| *channel = channel.wrapping_add(tints.wrapping_mul(step)));
        ensure!(pixel == expected, "pixel {index} of the {name} is {pixel:?}, not {expected:?}");
    }
    println!("As {name:>6}: {milliseconds:.3} ms for a round, and every pixel is right");
    Ok(())
}
