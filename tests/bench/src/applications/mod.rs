//! Programs that are shaped like applications, each in a new process. A time runs from after the
//! build to the last result, so it has every cost of a first transfer, and none of a driver's start.

mod libraries;

use crate::processes::{in_turns, run_child};
use crate::timing::{Table, check, random, time};
use crate::{Result, rig};
use libraries::{Library, Ours, WithOcl, WithOpencl3};

const LIBRARIES: &[&str] = &["cl-hl", "ocl", "opencl3"];
const FILE_MEGABYTES: [usize; 7] = [1, 5, 12, 24, 50, 130, 400];

pub fn run(most_bytes: usize) -> Result {
    let (table, place) =
        (Table::new("Application", LIBRARIES), rig::place_of(&cl_hl::Device::best()?)?);
    let files = FILE_MEGABYTES.into_iter().filter(|size| size * 1_000_000 <= most_bytes);
    let tools = files.map(|size| {
        (format!("A tool: {size} MB up, a kernel, and down into a new `Vec`"), size.to_string())
    });
    let others = [
        ("A video filter: 300 frames of 1080p up, filtered and down", "video"),
        ("A search: 5,000 round trips of 256 B", "search"),
        ("A solver: 1,000 steps on 1 Mi points, checked at every tenth", "solver"),
        ("A server: 1,000 requests of 20–400 KB, a thread each, four at once", "server"),
    ];
    for (title, name) in tools.chain(others.map(|(title, name)| (title.into(), name.into()))) {
        let [times] = in_turns(LIBRARIES, 5, |library| {
            let args = [&name, library, &place[0].to_string(), &place[1].to_string()];
            Ok([run_child(|command| command.arg("--application").args(args))?[1]])
        })?;
        table.row(&title, &times);
    }
    Ok(())
}

pub fn child(args: &[String]) -> Result {
    let [name, library, platform, device] = args else { return Err("four arguments".into()) };
    let application = match &**library {
        "cl-hl" => application::<Ours>,
        "ocl" => application::<WithOcl>,
        _ => application::<WithOpencl3>,
    };
    println!("{}", application(name, [platform.parse()?, device.parse()?])?);
    Ok(())
}

fn application<L: Library>(name: &str, place: [usize; 2]) -> Result<f64> {
    match name {
        "video" => video(&L::start(place, "soften")?),
        "search" => search(&L::start(place, "mix_in")?),
        "solver" => solver(&L::start(place, "relax")?),
        "server" => server(&L::start(place, "mix_in")?),
        megabytes => tool(&L::start(place, "mix_in")?, megabytes.parse::<usize>()? * 250_000),
    }
}

/// What the kernel `mix_in` makes of `x`.
fn mixed(x: u32, n: u32) -> u32 {
    x.wrapping_mul(2_654_435_761).wrapping_add(n)
}

/// Checks every `step`th element of what `mix` gave.
fn check_mix(output: &[u32], input: &[u32], step: usize) -> Result {
    check(output.iter().step_by(step).copied().eq(input.iter().step_by(step).map(|&x| mixed(x, 7))))
}

fn mix<L: Library>(library: &L, input: &[u32]) -> Result<Vec<u32>> {
    let x = library.upload(input)?;
    library.launch(input.len(), &x, &x, 7)?;
    library.download(&x, input.len())
}

fn tool<L: Library>(library: &L, len: usize) -> Result<f64> {
    let (input, mut output) = (random(len), Vec::new());
    let taken = time(|| mix(library, &input).map(|result| output = result))?;
    check_mix(&output, &input, 1).map(|()| taken)
}

fn video<L: Library>(library: &L) -> Result<f64> {
    const PIXELS: usize = 1920 * 1080;
    // As from a decoder, which has a few frames in turn.
    let (frames, mut output) = ([(); 4].map(|()| random::<u32>(PIXELS)), random(PIXELS));
    let taken = time(|| {
        let (mut x, y) = (library.uninit(PIXELS)?, library.uninit(PIXELS)?);
        frames.iter().cycle().take(300).try_for_each(|frame| {
            library.write(&mut x, frame)?;
            library.launch(PIXELS, &y, &x, 0)?;
            library.read(&y, &mut output)
        })
    })?;
    let (last, output): (&[u8], &[u8]) =
        (bytemuck::cast_slice(&frames[3]), bytemuck::cast_slice(&output));
    check((4..4 * PIXELS).all(|i| output[i] == last[i].midpoint(last[i - 4]))).map(|()| taken)
}

/// Each round's candidates follow from the best score of the one before.
fn search<L: Library>(library: &L) -> Result<f64> {
    const ROUNDS: u32 = 5000;
    let near = |best: u32| -> [u32; 64] { std::array::from_fn(|i| best ^ 1 << (i % 32)) };
    let (mut scores, mut best) = ([0; 64], 1);
    let taken = time(|| {
        let (mut x, y) = (library.uninit(64)?, library.uninit(64)?);
        (0..ROUNDS).try_for_each(|round| {
            let candidates = near(best);
            library.write(&mut x, &candidates)?;
            library.launch(64, &y, &x, round)?;
            library.read(&y, &mut scores).map(|()| best = scores.into_iter().fold(0, u32::max))
        })
    })?;
    let on_host = |best, round| near(best).into_iter().map(|x| mixed(x, round)).fold(0, u32::max);
    check(best == (0..ROUNDS).fold(1, on_host)).map(|()| taken)
}

fn solver<L: Library>(library: &L) -> Result<f64> {
    const POINTS: usize = 1 << 20;
    const STEPS: usize = 1000;
    let (start, mut probe) = (random::<u32>(POINTS), [0]);
    let taken = time(|| {
        let (mut x, mut y) = (library.upload(&start)?, library.uninit(POINTS)?);
        for step in 1..=STEPS {
            library.launch(POINTS, &y, &x, POINTS as u32)?;
            std::mem::swap(&mut x, &mut y);
            if step % 10 == 0 {
                library.read(&x, &mut probe)?;
            }
        }
        Ok(())
    })?;
    // Only the points this near the first can have reached it.
    let mut near = [&start[POINTS - STEPS..], &start[..=STEPS]].concat();
    for _ in 0..STEPS {
        near = near.array_windows().map(|&[left, _, right]| left.midpoint(right)).collect();
    }
    check(near == probe).map(|()| taken)
}

fn server<L: Library>(library: &L) -> Result<f64> {
    let (data, mut lengths) = (random::<u32>(100_000), fastrand::Rng::with_seed(1));
    time(|| {
        std::thread::scope(|scope| {
            let mut running = std::collections::VecDeque::new();
            for _ in 0..1000 {
                let (own, request) =
                    (library.for_thread()?, &data[..lengths.usize(5..=100) * 1000]);
                let answer =
                    move || mix(&own, request).and_then(|output| check_mix(&output, request, 999));
                running.push_back(scope.spawn(move || answer().map_err(|error| error.to_string())));
                if running.len() == 4 {
                    running
                        .pop_front()
                        .map_or(Ok(()), |oldest| oldest.join().expect("no panic"))?;
                }
            }
            Ok(running.into_iter().try_for_each(|thread| thread.join().expect("no panic"))?)
        })
    })
}
