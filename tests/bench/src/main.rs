//! Times cl-hl beside `ocl`, `opencl3`, cl-core, raw calls, Boost.Compute and PyOpenCL, on the device that
//! `CL_HL_DEVICE` names or else the best. Every result is checked. It prints Markdown tables.

mod algorithms;
mod applications;
mod arrays;
mod keyed;
mod launches;
mod pool;
mod processes;
mod rig;
mod small;
mod threads;
mod timing;
mod transfers;
mod verbs;
mod views;
mod waits;

use clap::{Parser, ValueEnum};
use rig::Rig;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    Applications,
    Transfers,
    Views,
    Launches,
    Threads,
    Small,
    Waits,
    Verbs,
    Processes,
    Builds,
    Pool,
    Keyed,
    Algorithms,
    Arrays,
}

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// The sections to run; all if none is given.
    sections: Vec<Section>,
    /// The largest transfer in MiB, and the longest input of an algorithm in Mi elements.
    #[arg(long)]
    max: Option<usize>,
    /// Act as one of the processes that another run times.
    #[arg(long, hide = true, num_args = 2..)]
    child: Option<Vec<String>>,
    /// Act as one of the applications.
    #[arg(long, hide = true, num_args = 4)]
    application: Option<Vec<String>>,
}

fn main() -> Result {
    let options = Options::parse();
    if let Some(args) = options.child {
        return processes::child(&args);
    }
    if let Some(args) = options.application {
        return applications::child(&args);
    }
    let device = cl_hl::Device::best()?;
    println!(
        "Device: {device}, driver {}; {} host cores",
        device.driver_version(),
        std::thread::available_parallelism()?
    );
    let rig = Rig::new(&device)?;
    let is_gpu = device.kind() >= cl_hl::DeviceKind::IntegratedGpu;
    for section in
        if options.sections.is_empty() { Section::value_variants() } else { &options.sections }
    {
        match section {
            Section::Transfers => transfers::run(&rig, options.max.unwrap_or(1024) << 20),
            Section::Applications => applications::run(options.max.unwrap_or(1024) << 20),
            Section::Views => views::run(&rig, options.max.unwrap_or(1024) << 20),
            Section::Launches => launches::run(&rig),
            Section::Threads => threads::run(&rig, is_gpu),
            Section::Small => small::run(&rig),
            Section::Waits => waits::run(&rig),
            Section::Verbs => verbs::run(&rig),
            Section::Processes => processes::whole(),
            Section::Builds => processes::builds(),
            Section::Arrays => {
                arrays::run(&rig.hl, options.max.unwrap_or(if is_gpu { 64 } else { 16 }) << 20)
            }
            Section::Pool => pool::run(),
            Section::Keyed => {
                keyed::run(&rig.hl, options.max.unwrap_or(if is_gpu { 64 } else { 4 }) << 20)
            }
            Section::Algorithms => {
                algorithms::run(&rig.hl, options.max.unwrap_or(if is_gpu { 256 } else { 16 }) << 20)
            }
        }?;
    }
    Ok(())
}
