//! From and to ordinary memory. A write includes a finish, so that the data has arrived.

use crate::timing::{Table, check, random, size};
use crate::{Result, Rig};
use cl_core::Events;
use std::hint::black_box;

const SIZES: [usize; 18] = [
    4,
    1001,
    7001,
    16_411,
    30_011,
    50_021,
    64 << 10,
    150_001,
    400_009,
    1 << 20,
    2_500_003,
    4 << 20,
    9_999_991,
    16 << 20,
    70_000_027,
    256 << 20,
    600_000_001,
    1 << 30,
];
const COLUMNS: &[&str] = &["cl-hl", "cl-core", "ocl", "opencl3"];

pub fn run(rig: &Rig, most: usize) -> Result {
    let Rig { hl, core, ocl, cl3, .. } = rig;
    let (table, all) = (Table::new("Transfer", COLUMNS), random::<u8>(most + SIZES.len()));
    // A program that transfers much has its staging memory pinned early on.
    hl.download(&hl.zeros::<u8>(64 << 20)?)?;
    for (index, len) in SIZES.into_iter().enumerate().filter(|(_, len)| *len <= most) {
        let data = &all[index..][..len];
        let (ours, plain) = (
            hl.zeros::<u8>(len)?,
            hl.context().as_core().create_buffer(cl_hl::MemFlags::READ_WRITE, len)?,
        );
        let (theirs, mut thirds) = (rig.ocl_buffer::<u8>(len).build()?, cl3.buffer::<u8>(len)?);
        table.race(
            &format!("Upload {}", size(len)),
            1,
            &mut [
                ("cl-hl", &mut || Ok(hl.write(&ours, data).and_then(|()| hl.finish())?)),
                ("cl-core", &mut || {
                    Ok(core
                        .write_buffer(&plain, 0, data, Events::none())
                        .and_then(|()| core.finish())?)
                }),
                ("ocl", &mut || Ok(theirs.write(data).enq().and_then(|()| ocl.finish())?)),
                ("opencl3", &mut || {
                    cl3.write(&mut thirds, 0, data).and_then(|()| Ok(cl3.queue.finish()?))
                }),
            ],
        )?;

        let [mut a, mut b, mut c, mut d] = [(); 4].map(|()| vec![1; len]);
        table.race(
            &format!("Download {}", size(len)),
            1,
            &mut [
                ("cl-hl", &mut || Ok(hl.read(&ours, &mut a)?)),
                ("cl-core", &mut || Ok(core.read_buffer(&plain, 0, &mut b, Events::none())?)),
                ("ocl", &mut || Ok(theirs.read(&mut c).enq()?)),
                ("opencl3", &mut || cl3.read(&thirds, 0, &mut d)),
            ],
        )?;
        check([a, b, c, d].iter().all(|back| back == data))?;

        if [1001, 4 << 20, 256 << 20].contains(&len) {
            let into_new = |read: &dyn Fn(&mut [u8]) -> Result| read(black_box(&mut vec![0; len]));
            table.race(
                &format!("Download {} into a new `Vec`", size(len)),
                1,
                &mut [
                    ("cl-hl", &mut || Ok(hl.download(&ours).map(black_box).map(drop)?)),
                    ("ocl", &mut || into_new(&|into| Ok(theirs.read(into).enq()?))),
                    ("opencl3", &mut || into_new(&|into| cl3.read(&thirds, 0, into))),
                ],
            )?;
            check(hl.download(&ours)? == data)?;
        }
    }
    Ok(())
}
