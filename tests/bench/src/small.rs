//! Many small arrays, and many small transfers.

use crate::timing::{Table, check, medians, random, warm_up};
use crate::{Result, Rig};

const COUNT: usize = 2000;
const BYTES: usize = 256;

pub fn run(rig: &Rig) -> Result {
    let table = Table::new("Small work", &["cl-hl", "ocl", "opencl3"]);
    arrays(rig, &table)?;
    [512, 100_003].into_iter().try_for_each(|stride| ranges(rig, &table, stride))
}

fn arrays(rig: &Rig, table: &Table) -> Result {
    let Rig { hl, cl3, .. } = rig;
    let all: Vec<Vec<u8>> = (0..1_450_000).map(|_| random(fastrand::usize(200..=400))).collect();
    let (arrays, mut back) = (&all[..145_000], vec![0; all[7].len()]);
    let mut is_whole = |read: &dyn Fn(&mut [u8]) -> Result| {
        read(&mut back).and_then(|()| check(back == arrays[7]))
    };
    let is_whole = std::cell::RefCell::new(&mut is_whole);
    let packed = |arrays: &[Vec<u8>]| {
        let packed = hl.upload_packed(arrays)?;
        is_whole.borrow_mut()(&|into| Ok(hl.read(&packed.item(7)?, into)?))
    };
    // Copying at creation is the peers' fastest way, but NVIDIA then puts the upload off until a
    // buffer is used. So they are timed with a write as well.
    let times = medians(&mut [
        ("packed", &mut || packed(arrays)),
        ("plain", &mut || {
            let buffers =
                arrays.iter().map(|array| hl.upload(array)).collect::<cl_hl::Result<Vec<_>>>()?;
            is_whole.borrow_mut()(&|into| Ok(hl.read(&buffers[7], into)?))
        }),
        ("ocl", &mut || {
            let buffers = arrays
                .iter()
                .map(|array| rig.ocl_buffer(array.len()).copy_host_slice(array).build())
                .collect::<ocl::Result<Vec<_>>>()?;
            is_whole.borrow_mut()(&|into| Ok(buffers[7].read(into).enq()?))
        }),
        ("opencl3", &mut || {
            let buffers =
                arrays.iter().map(|array| cl3.upload(array)).collect::<Result<Vec<_>>>()?;
            is_whole.borrow_mut()(&|into| cl3.read(&buffers[7], 0, into))
        }),
        ("ocl, written", &mut || {
            let write = |array: &Vec<u8>| {
                rig.ocl_buffer(array.len())
                    .build()
                    .and_then(|buffer| buffer.write(array).enq().map(|()| buffer))
            };
            let buffers = arrays.iter().map(write).collect::<ocl::Result<Vec<_>>>()?;
            is_whole.borrow_mut()(&|into| Ok(buffers[7].read(into).enq()?))
        }),
        ("opencl3, written", &mut || {
            let write = |array: &Vec<u8>| {
                cl3.buffer(array.len())
                    .and_then(|mut buffer| cl3.write(&mut buffer, 0, array).map(|()| buffer))
            };
            let buffers = arrays.iter().map(write).collect::<Result<Vec<_>>>()?;
            is_whole.borrow_mut()(&|into| cl3.read(&buffers[7], 0, into))
        }),
    ])?;
    // Timed apart, since it slows whatever comes next.
    let ten_times = medians(&mut [("cl-hl", &mut || packed(&all))])?[0];
    table.row(
        "145,000 small arrays up and freed, `Packed`; the peers write each",
        &[("cl-hl", times[0]), ("ocl", times[4]), ("opencl3", times[5])],
    );
    table.row(
        "The same; the peers copy at creation",
        &[("cl-hl", times[0]), ("ocl", times[2]), ("opencl3", times[3])],
    );
    table.row(
        "The same, with one `upload` each",
        &[("cl-hl", times[1]), ("ocl", times[2]), ("opencl3", times[3])],
    );
    table.row("1,450,000 of them, `Packed`", &[("cl-hl", ten_times)]);
    check(hl.download_packed(&hl.upload_packed(arrays)?)? == arrays)
}

fn ranges(rig: &Rig, table: &Table, stride: usize) -> Result {
    let (Rig { hl, cl3, .. }, data, len) = (rig, random::<u8>(COUNT * BYTES), COUNT * stride);
    let (ours, theirs, mut thirds) =
        (hl.zeros::<u8>(len)?, rig.ocl_buffer::<u8>(len).build()?, cl3.buffer::<u8>(len)?);
    let starts = || (0..len).step_by(stride);
    let writes = || starts().zip(data.chunks(BYTES));
    let write_many = || {
        let views = starts().flat_map(|at| ours.slice(at..at + BYTES));
        Ok(hl.write_many(views.zip(data.chunks(BYTES))).and_then(|()| hl.finish())?)
    };
    warm_up(write_many)?;
    let times = medians(&mut [
        ("batched", &mut { write_many }),
        ("plain", &mut || {
            Ok(writes()
                .try_for_each(|(at, part)| hl.write(&ours.slice(at..at + BYTES)?, part))
                .and_then(|()| hl.finish())?)
        }),
        ("ocl", &mut || {
            Ok(writes()
                .try_for_each(|(at, part)| theirs.write(part).offset(at).enq())
                .and_then(|()| rig.ocl.finish())?)
        }),
        ("opencl3", &mut || {
            writes()
                .try_for_each(|(at, part)| cl3.write(&mut thirds, at, part))
                .and_then(|()| Ok(cl3.queue.finish()?))
        }),
    ])?;
    for (way, time) in [("one by one", times[1]), ("batched", times[0])] {
        let all = [("cl-hl", time), ("ocl", times[2]), ("opencl3", times[3])];
        table.row(&format!("2,000 writes of 256 B, {stride} B apart, {way}"), &all);
    }
    let [mut a, mut b, mut c] = [(); 3].map(|()| vec![0; data.len()]);
    table.race(
        &format!("2,000 reads of 256 B, {stride} B apart, batched"),
        1,
        &mut [
            ("cl-hl", &mut || {
                Ok(hl.read_many(
                    starts().flat_map(|at| ours.slice(at..at + BYTES)).zip(a.chunks_mut(BYTES)),
                )?)
            }),
            ("ocl", &mut || {
                Ok(starts()
                    .zip(b.chunks_mut(BYTES))
                    .try_for_each(|(at, part)| theirs.read(part).offset(at).enq())?)
            }),
            ("opencl3", &mut || {
                starts()
                    .zip(c.chunks_mut(BYTES))
                    .try_for_each(|(at, part)| cl3.read(&thirds, at, part))
            }),
        ],
    )?;
    check([a, b, c].iter().all(|back| *back == data))
}
