//! cl-core's safe calls, with seeded random arguments and drop orders.

mod arguments;
mod calls;
mod objects;

use crate::support::{child, needs, note_skip, test_name, with_test_driver};
use calls::CALLS;
use cl_core::*;
use objects::{Objects, Target};
use std::collections::BTreeMap;
use std::time::Duration;
use test_driver::lax;

/// For each kind of call, how often it failed and how often it succeeded.
type Tally = BTreeMap<&'static str, [usize; 2]>;

/// Makes random calls, and then drops what is left in a random order.
fn run(target: Target, devices: &[Device], seed: u64, tally: &mut Tally) {
    let mut objects = Objects::new(target, devices, seed);
    let weighted: Vec<_> =
        CALLS.iter().flat_map(|call| std::iter::repeat_n(call, call.weight)).collect();
    for step in 0..1500 {
        let call = objects.random.one_of(&weighted);
        if let Some(outcome) = (call.make)(&mut objects) {
            tally.entry(call.name).or_default()[usize::from(outcome.is_ok())] += 1;
        }
        assert_eq!(
            lax::take_broken_rules(),
            [""; 0],
            "in {}, step {step} of seed {seed}",
            call.name
        );
    }
    objects.drop_all();
    assert_eq!(lax::take_broken_rules(), [""; 0], "in the drops of seed {seed}");
}

fn lax_devices() -> Result<Vec<Device>> {
    lax::start();
    Platform::all()?[0].devices(DeviceType::ALL)
}

#[test]
fn none_breaks_a_rule_of_a_driver_that_validates_nothing() {
    with_test_driver(|| {
        needs!(sys::api()?.clGetHostTimer.is_some(), "a library of OpenCL 3.0");
        let (devices, mut tally) = (lax_devices()?, Tally::new());
        for seed in 0..300 {
            run(Target::Lax, &devices, seed, &mut tally);
            assert_eq!((test_driver::live_handles(), test_driver::faults_seen()), (vec![], vec![]));
        }
        // Each kind of call often got through to the driver, and each that can be wrong often did not.
        for call in CALLS {
            let [failed, succeeded] = tally.get(call.name).copied().unwrap_or_default();
            assert!(
                succeeded >= 20 && (failed >= 20 || !call.can_be_wrong),
                "{}: {tally:?}",
                call.name
            );
        }
        Ok(())
    });
}

#[test]
fn none_crashes_the_real_driver() {
    child(|| {
        let device = crate::support::Device::best()?.as_core().clone();
        let mut tally = Tally::new();
        for seed in 0..8 {
            run(Target::Real, std::slice::from_ref(&device), seed, &mut tally);
        }
        let succeeded = tally.values().filter(|[_, succeeded]| *succeeded > 0).count();
        assert!(succeeded >= 25, "{tally:?}");
        Ok(())
    })
    .run(&[]);
}

#[test]
fn the_lax_driver_records_raw_calls_that_break_its_rules() {
    with_test_driver(|| {
        let (devices, api) = (lax_devices()?, sys::api()?);
        let context = Context::create(&devices[..1], None)?;
        let queue = context.create_command_queue(&devices[0], QueueProperties::empty())?;
        let buffer = context.create_buffer(MemFlags::READ_WRITE, 64)?;
        let sampler =
            context.create_sampler(false, AddressingMode::NONE, FilterMode::NEAREST)?.into_raw();
        let (mem, none) = (buffer.as_raw(), std::ptr::null_mut());
        // SAFETY: the lax driver only looks handles up, and runs no command.
        let statuses = unsafe {
            let copy = |from, to| {
                api.clEnqueueCopyBuffer.unwrap()(
                    queue.as_raw(),
                    mem,
                    mem,
                    from,
                    to,
                    8,
                    0,
                    none,
                    none,
                )
            };
            let copies = [copy(0, 8), copy(0, 57), copy(0, 7)];
            drop((buffer, queue, context));
            (copies, api.clReleaseSampler.unwrap()(sampler))
        };
        assert_eq!(statuses, ([sys::CL_SUCCESS; 3], sys::CL_SUCCESS));
        let expected = [
            "clEnqueueCopyBuffer: a byte is out of bounds",
            "clEnqueueCopyBuffer: the source and the target overlap",
            "clReleaseSampler: an object, or one that it points to, is freed",
        ];
        assert_eq!(lax::take_broken_rules(), expected);
        Ok(())
    });
}

#[test]
fn threads_never_reach_a_program_while_it_is_built() {
    with_test_driver(|| {
        let devices = lax_devices()?;
        let context = Context::create(&devices[..1], None)?;
        let programs = [
            context.create_program_with_source(&["a"])?,
            context.create_program_with_source(&["b"])?,
        ];
        let work = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut succeeded = [0; 5];
            for _ in 0..600 {
                let [one, other] = [(); 2].map(|()| &programs[random.usize(..2)]);
                let choice = random.usize(..succeeded.len());
                succeeded[choice] += usize::from(match choice {
                    0 => one.build(&[], "").is_ok(),
                    1 => one.compile(&[], "", &[("h", other)]).is_ok(),
                    2 => context.link_program(&[], "", &[one.clone(), other.clone()]).is_ok(),
                    3 => one.info(info::CL_PROGRAM_KERNEL_NAMES).is_ok(),
                    _ => one
                        .create_kernel("run")
                        .inspect(|_| std::thread::sleep(Duration::from_micros(50)))
                        .is_ok(),
                });
            }
            succeeded
        };
        let succeeded = std::thread::scope(|scope| {
            [1, 2, 3, 4]
                .map(|seed| scope.spawn(move || work(seed)))
                .map(|thread| thread.join().unwrap())
        });
        assert_eq!(lax::take_broken_rules(), [""; 0]);
        assert!(
            (0..5).all(|call| succeeded.iter().any(|counts| counts[call] > 0)),
            "{succeeded:?}"
        );
        Ok(())
    });
}
