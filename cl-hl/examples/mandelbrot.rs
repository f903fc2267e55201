//! Renders the Mandelbrot set on every device at once. Its bands differ widely in cost.

use anyhow::{Context, Result};
use cl_hl::device_pool::Builder;
use cl_hl::{Buffer, Device, Feature, Kernel, ProgramBuilder, Queue};
use clap::{Parser, value_parser};
use indicatif::ProgressBar;
use std::path::PathBuf;
use std::time::Instant;

/// The rows of one job.
const BAND: usize = 8;

#[derive(Parser)]
struct Options {
    /// The picture's width in pixels. It is three quarters as high.
    #[arg(long, default_value_t = 1600, value_parser = value_parser!(u32).range(2..=65536))]
    width: u32,
    /// The most steps for one pixel.
    #[arg(long, default_value_t = 2000)]
    limit: u32,
    /// The PNG to write.
    #[arg(short, long, default_value = "mandelbrot.png")]
    output: PathBuf,
}

/// What each worker makes once.
struct Painter {
    kernel: Kernel,
    /// Three numbers of the device's best float type.
    view: Buffer<u8>,
    pixels: Buffer<u8>,
}

impl Painter {
    fn new(queue: &Queue, width: usize) -> cl_hl::Result<Self> {
        let view = [-2.2, -1.2, 3.2 / width as f64];
        let (real, view) = match queue.device().supports(Feature::Fp64) {
            true => ("double", queue.upload(bytemuck::bytes_of(&view))?),
            false => {
                ("float", queue.upload(bytemuck::bytes_of(&view.map(|number| number as f32)))?)
            }
        };
        let program = ProgramBuilder::new()
            .source(include_str!("mandelbrot.cl"))
            .define("REAL", real)
            .build(queue.context())?;
        Ok(Self { kernel: program.kernel("band")?, view, pixels: queue.zeros(3 * width * BAND)? })
    }
}

fn main() -> Result<()> {
    let Options { width, limit, output } = Options::parse();
    let mut picture = image::RgbImage::new(width, width * 3 / 4);
    let (width, bar) =
        (width as usize, ProgressBar::new(u64::from(picture.height()).div_ceil(BAND as u64)));
    let shown = bar.clone();
    let pool = Builder::new(&Device::filter().all()?)
        .on_progress(move |progress| shown.set_position(progress.finished));
    let pool = pool.build(move |queue| Painter::new(queue, width))?;

    let start = Instant::now();
    pool.scope(|scope| {
        let bands = scope.map_unordered(
            picture.chunks_mut(3 * width * BAND).zip((0u32..).step_by(BAND)),
            |worker, (band, top)| {
                let Painter { kernel, view, pixels } = worker.state();
                // SAFETY: each work-item writes its own pixel, and `view` has its three numbers.
                unsafe {
                    worker.queue().launch(kernel, [width, BAND], (pixels, view, top, limit))?
                };
                worker.queue().read(&pixels.slice(..band.len())?, band)
            },
        );
        bands.into_iter().try_for_each(|(_, outcome)| outcome)
    })?;
    bar.finish_and_clear();

    println!("{:.2} s", start.elapsed().as_secs_f64());
    for stats in pool.stats() {
        let share = 100.0 * stats.jobs as f64 / bar.length().unwrap_or(1) as f64;
        let retired = stats.retired.map_or(String::new(), |cause| format!(", retired: {cause}"));
        println!(
            "{share:5.1}% of the bands, busy {:.2} s: {}{retired}",
            stats.busy.as_secs_f64(),
            stats.device
        );
    }
    picture
        .save_with_format(&output, image::ImageFormat::Png)
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}
