//! What only a new process shows: its whole run, and its first and second build.

use crate::Result;
use crate::rig::{self, Opencl3, SOURCE};
use crate::timing::{Table, check, median, time};
use opencl3::kernel::{ExecuteKernel, Kernel};
use std::path::{Path, PathBuf};
use std::process::Command;

const LEN: usize = 1 << 18;

/// Starts a process that runs `add` of the source at `path` with `library`. Gives its whole time,
/// and its time from the build to the result.
fn start(library: &str, path: &Path, len: usize) -> Result<[f64; 2]> {
    let place = rig::place_of(&cl_hl::Device::best()?)?;
    run_child(|command| {
        let numbers = [len, place[0], place[1]].map(|number| number.to_string());
        command
            .args(["--child", library])
            .arg(path)
            .args(numbers)
            .env("CL_HL_CACHE_DIR", path.with_file_name("cache"))
    })
}

/// Runs this program again, as `prepare` has it. Gives its whole time, and the time that it printed.
pub fn run_child(prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<[f64; 2]> {
    let mut command = Command::new(std::env::current_exe()?);
    prepare(&mut command).stderr(std::process::Stdio::inherit());
    let mut printed = String::new();
    let whole = time(|| {
        let output = command.output()?;
        printed = String::from_utf8(output.stdout)?;
        check(output.status.success())
    })?;
    Ok([whole, printed.trim().parse()?])
}

pub fn child(args: &[String]) -> Result {
    let [library, path, len, platform, device] = args else { return Err("five arguments".into()) };
    let (source, len, place) = (
        std::fs::read_to_string(path)?,
        len.parse::<usize>()?,
        [platform.parse()?, device.parse()?],
    );
    let (mut data, n) = (vec![3u32; len], len as u32);
    // SAFETY: each work-item touches its own element.
    let taken = unsafe {
        match &**library {
            "cl-hl" => {
                let queue = cl_hl::Queue::new()?;
                time(|| {
                    let (add, x) = (queue.build(&source)?.kernel("add")?, queue.upload(&data)?);
                    queue.launch(&add, len, (&x, &x, 2u32, n))?;
                    Ok(queue.read(&x, &mut data)?)
                })
            }
            "ocl" => {
                let queue = rig::ocl_queue(place)?;
                time(|| {
                    let program = ocl::Program::builder().src(&source).build(&queue.context())?;
                    let x = ocl::Buffer::builder()
                        .queue(queue.clone())
                        .len(len)
                        .copy_host_slice(&data)
                        .build()?;
                    ocl::Kernel::builder()
                        .program(&program)
                        .name("add")
                        .queue(queue.clone())
                        .global_work_size(len)
                        .arg(&x)
                        .arg(&x)
                        .arg(2u32)
                        .arg(n)
                        .build()?
                        .enq()?;
                    Ok(x.read(&mut data).enq()?)
                })
            }
            _ => {
                let cl3 = Opencl3::new(place)?;
                time(|| {
                    let (add, x) =
                        (Kernel::create(&cl3.build(&source)?, "add")?, cl3.upload(&data)?);
                    ExecuteKernel::new(&add)
                        .set_arg(&x)
                        .set_arg(&x)
                        .set_arg(&2u32)
                        .set_arg(&n)
                        .set_global_work_size(len)
                        .enqueue_nd_range(&cl3.queue)?;
                    cl3.read(&x, 0, &mut data)
                })
            }
        }
    }?;
    println!("{taken}");
    check(data.iter().all(|&word| word == 9))
}

/// The median of each library's `N` figures, over `rounds` in which they take turns.
pub fn in_turns<const N: usize>(
    libraries: &[&'static str],
    rounds: usize,
    run: impl Fn(&str) -> Result<[f64; N]>,
) -> Result<[Vec<(&'static str, f64)>; N]> {
    let runs = (0..rounds)
        .flat_map(|_| libraries)
        .map(|library| run(library))
        .collect::<Result<Vec<_>>>()?;
    let of = |figure: usize, index: usize| {
        median(runs.iter().skip(index).step_by(libraries.len()).map(|run| run[figure]).collect())
    };
    Ok(std::array::from_fn(|figure| {
        libraries.iter().enumerate().map(|(index, library)| (*library, of(figure, index))).collect()
    }))
}

pub fn whole() -> Result {
    let (table, folder) =
        (Table::new("Process", &["cl-hl", "ocl", "opencl3"]), tempfile::tempdir()?);
    let path = folder.path().join("source.cl");
    std::fs::write(&path, SOURCE)?;
    let [whole, _] =
        in_turns(&["cl-hl", "ocl", "opencl3"], 11, |library| start(library, &path, LEN))?;
    table.row("Upload 1 MiB, launch and download", &whole);
    Ok(())
}

/// How the source of a timed build is written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Typedef,
    ComputedInclude,
}

/// Writes a source of 20 kernels that no cache has seen, the drivers' own included.
fn write_new_source(folder: &Path, style: Style) -> Result<PathBuf> {
    let salt = fastrand::u32(..1 << 24);
    let word = if style == Style::Typedef { "word" } else { "uint" };
    let mut source = format!(
        "typedef uint word;
        kernel void add(global {word} *y, global const uint *x, uint a, uint n) {{
            size_t i = get_global_id(0);
            if (i < n && n != {salt} + 99) y[i] += a * x[i];
        }}\n"
    );
    for k in 1..20 {
        source += &format!(
            "kernel void k{k}(global float *y, uint n) {{
                float v = y[get_global_id(0)];
                for (uint i = 0; i < n; i++) v = sin(v) * {k} + pow(v, {salt}.5f);
                y[get_global_id(0)] = v;
            }}\n"
        );
    }
    if style == Style::ComputedInclude {
        std::fs::write(folder.join("kernels.h"), source)?;
        source = format!(
            "#define TEXT(x) #x\n#define STR(x) TEXT(x)\n#include STR({}/kernels.h)\n\
             #ifdef HOST\n#include <stdexcept>\n#endif\n",
            folder.display()
        );
    }
    let path = folder.join("source.cl");
    std::fs::write(&path, source)?;
    Ok(path)
}

pub fn builds() -> Result {
    let table = Table::new("Build of 20 kernels, up to the first result", &["cl-hl", "ocl"]);
    for (style, suffix) in [
        (Style::Plain, ""),
        (Style::Typedef, ", with a typedef"),
        (Style::ComputedInclude, ", with a computed include"),
    ] {
        let [first, second] = in_turns(&["cl-hl", "ocl"], 5, |library| {
            let folder = tempfile::tempdir()?;
            let path = write_new_source(folder.path(), style)?;
            Ok([start(library, &path, 64)?[1], start(library, &path, 64)?[1]])
        })?;
        table.row(&format!("First process{suffix}"), &first);
        table.row(&format!("Second process{suffix}"), &second);
    }
    Ok(())
}
