//! Sum, scan and sort beside Boost.Compute, which runs in `boost-peer`, next to this program.

use crate::Result;
use crate::timing::{Table, check, median, random, time};
use cl_hl::Queue;
use cl_hl::algo::{self, Number};
use std::process::Command;

const LENGTHS: [usize; 7] = [1000, 30_011, 1_000_003, 5_000_011, 16 << 20, 64 << 20, 256 << 20];

pub fn run(queue: &Queue, most: usize) -> Result {
    let table = Table::new("Algorithm", &["cl-hl", "Boost.Compute"]);
    let lengths: Vec<_> = LENGTHS.into_iter().filter(|&len| len <= most).collect();
    let unit = |len| {
        random::<u32>(len).into_iter().map(|bits| (bits >> 8) as f32 / (1 << 24) as f32).collect()
    };
    of_type(queue, &table, &lengths, random::<u32>, |data, sum| {
        data.iter().fold(0u32, |a, b| a.wrapping_add(*b)) == sum
    })?;
    of_type(queue, &table, &lengths, unit, |data, sum: f32| {
        (data.iter().map(|&x| f64::from(x)).sum::<f64>() / f64::from(sum) - 1.0).abs() < 1e-4
    })?;
    of_type(queue, &table, &lengths, random::<u64>, |data, sum| {
        data.iter().fold(0u64, |a, b| a.wrapping_add(*b)) == sum
    })
}

fn of_type<T: Number + PartialOrd>(
    queue: &Queue,
    table: &Table,
    lengths: &[usize],
    make: fn(usize) -> Vec<T>,
    is_total: fn(&[T], T) -> bool,
) -> Result {
    let name = std::any::type_name::<T>();
    let mut peer = Command::new(std::env::current_exe()?.with_file_name("boost-peer"));
    let output = peer
        .args([queue.device().name(), name])
        .args(lengths.iter().map(usize::to_string))
        .output()
        .map_err(|error| format!("{peer:?}: {error}"))?;
    check(output.status.success())
        .map_err(|_| format!("boost-peer: {}", String::from_utf8_lossy(&output.stderr)))?;
    let theirs = String::from_utf8(output.stdout)?
        .split_whitespace()
        .map(str::parse)
        .collect::<std::result::Result<Vec<f64>, _>>()?;

    for (&len, theirs) in lengths.iter().zip(theirs.chunks(3)) {
        let data = make(len);
        let (input, work) = (queue.upload(&data)?, queue.zeros(len)?);
        // As in the peer: the first run does not count, and the input is put back outside the timing.
        let timed = |run: &dyn Fn() -> cl_hl::Result<()>| -> Result<f64> {
            let mut times = Vec::new();
            while times.len() < 4 || (times[1..].iter().sum::<f64>() < 0.2 && times.len() < 200) {
                queue.copy(&input, &work).and_then(|()| queue.finish())?;
                times.push(time(|| Ok(run().and_then(|()| queue.finish())?))?);
            }
            Ok(median(times.split_off(1)))
        };
        let summing = timed(&|| algo::sum(queue, &input).map(drop))?;
        let scanning = timed(&|| algo::inclusive_scan(queue, &work))?;
        check(
            is_total(&data, algo::sum(queue, &input)?)
                && is_total(&data, queue.download(&work.slice(len - 1..)?)?[0]),
        )?;
        let sorting = timed(&|| algo::sort(queue, &work))?;
        let sorted = queue.download(&work)?;
        check(sorted.is_sorted() && is_total(&sorted, algo::sum(queue, &input)?))?;
        for ((verb, ours), theirs) in
            ["Sum", "Scan", "Sort"].iter().zip([summing, scanning, sorting]).zip(theirs)
        {
            table.row(
                &format!("{verb} {len} `{name}`"),
                &[("cl-hl", ours), ("Boost.Compute", *theirs)],
            );
        }
    }
    Ok(())
}
