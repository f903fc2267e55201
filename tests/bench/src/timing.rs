//! Timing contenders in turns, and printing rows.

use crate::Result;
use std::time::{Duration, Instant};

/// The contenders whose best time a ratio is taken against. `raw` and `whole buffers` count only
/// without a peer.
const PEERS: [&str; 4] = ["ocl", "opencl3", "Boost.Compute", "PyOpenCL"];

pub type Contender<'a> = (&'static str, &'a mut dyn FnMut() -> Result);

/// A table, whose first column of times is cl-hl's.
pub struct Table(&'static [&'static str]);

impl Table {
    pub fn new(title: &str, columns: &'static [&'static str]) -> Self {
        println!(
            "\n| {title} | {} | Speed-up |\n|---|{}",
            columns.join(" | "),
            "--:|".repeat(columns.len() + 1)
        );
        Self(columns)
    }

    /// Times `contenders`, each of which does `count` operations, and prints the time of one.
    pub fn race(&self, work: &str, count: usize, contenders: &mut [Contender<'_>]) -> Result {
        let times = medians(contenders)?;
        self.row(
            work,
            &contenders
                .iter()
                .zip(times)
                .map(|((name, _), time)| (*name, time / count as f64))
                .collect::<Vec<_>>(),
        );
        Ok(())
    }

    /// Prints times in seconds.
    pub fn row(&self, work: &str, times: &[(&str, f64)]) {
        let of =
            |wanted: &str| times.iter().find(|(name, _)| *name == wanted).map(|(_, time)| *time);
        let rival =
            PEERS.into_iter().filter_map(of).reduce(f64::min).or(of("raw")).or(of("whole buffers"));
        let cells: Vec<_> =
            self.0.iter().map(|column| of(column).map_or(String::new(), seconds)).collect();
        println!(
            "| {work} | {} | {} |",
            cells.join(" | "),
            rival.map_or(String::new(), |rival| format!("{:.2}×", rival / times[0].1))
        );
    }
}

pub fn seconds(time: f64) -> String {
    let (value, unit) = [(time, "s"), (time * 1e3, "ms"), (time * 1e6, "µs")]
        .into_iter()
        .find(|(value, _)| *value >= 1.0)
        .unwrap_or((time * 1e9, "ns"));
    format!("{value:.*} {unit}", 2 - (value.max(1.0).log10() as usize).min(2))
}

pub fn size(bytes: usize) -> String {
    let exact = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(bits, _)| bytes.trailing_zeros() >= *bits);
    exact.map_or(format!("{bytes} B"), |(bits, unit)| format!("{} {unit}", bytes >> bits))
}

pub fn time(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// Repeats `work` for as long as cl-hl may need to build a kernel for it in the background.
pub fn warm_up(mut work: impl FnMut() -> Result) -> Result {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(1500) {
        work()?;
    }
    Ok(())
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Each contender's median seconds. They take turns, so that a change in the machine's load falls on
/// all. Within a turn the first run does not count: a GPU pays for a switch between contexts.
pub fn medians(contenders: &mut [Contender<'_>]) -> Result<Vec<f64>> {
    const TURN: Duration = Duration::from_millis(3);
    let (mut times, start) = (vec![Vec::new(); contenders.len()], Instant::now());
    for round in 0.. {
        if round >= 31 || (round >= 3 && start.elapsed() > Duration::from_millis(1500)) {
            break;
        }
        for ((_, work), times) in contenders.iter_mut().zip(&mut times) {
            let first = time(&mut **work)?;
            if first > 0.5 {
                times.push(first);
                continue;
            }
            let turn = Instant::now();
            times.push(time(&mut **work)?);
            while turn.elapsed() < TURN {
                times.push(time(&mut **work)?);
            }
        }
    }
    Ok(times.into_iter().map(median).collect())
}

pub fn random<T: bytemuck::Pod>(len: usize) -> Vec<T> {
    let mut data = vec![T::zeroed(); len];
    fastrand::fill(bytemuck::cast_slice_mut(&mut data));
    data
}

pub fn check(is_right: bool) -> Result {
    if is_right { Ok(()) } else { Err("a contender gave a wrong result".into()) }
}
