//! Whatever the queues, commands on a buffer equal a sequential model on the host.

use crate::support::*;
use proptest::prelude::*;
use std::sync::Mutex;

const MIX: &str = "kernel void mix(global const uint *from, global uint *to, uint delay) {
    size_t i = get_global_id(0);
    uint v = i;
    for (uint k = 0; k < (i == 0 ? delay : 0); k++) v = v * v + k;
    to[i] = to[i] * 3 + from[i] + (v == 0xdeadbeef && i == 0);
}";

/// Two queues in order and, where the device has them, one out of order; for each device.
fn queues(devices: &[Device], staging: bool) -> Vec<Queue> {
    let context = Context::builder(devices)
        .staging(staging)
        .copy_threads(2)
        .waiting(if staging { Waiting::Sleep } else { Waiting::Driver })
        .build()
        .unwrap();
    let of_device = |device: &Device| {
        let unordered = device
            .supports(Feature::OutOfOrderQueues)
            .then(|| context.queue_builder(device).out_of_order().build());
        [context.queue(device), context.queue(device)]
            .into_iter()
            .chain(unordered)
            .map(Result::unwrap)
    };
    devices.iter().flat_map(of_device).collect()
}

/// A buffer and what it must hold. Its lock orders the threads' calls, but never the device's work.
type Modelled = Mutex<(Buffer<u32>, Vec<u32>)>;

fn step(
    rng: &mut fastrand::Rng,
    queues: &[Queue],
    mix: &Kernel,
    buffers: &[Modelled],
) -> Result<()> {
    let queue = &queues[rng.usize(..queues.len())];
    let (first, second) = (rng.usize(..buffers.len() - 1), rng.usize(1..buffers.len()));
    let mut locked =
        [first.min(second - 1), second.max(first + 1)].map(|index| buffers[index].lock().unwrap());
    rng.shuffle(&mut locked);
    let [target, source] = &mut locked;
    let ((buffer, model), (other, other_model)) = (&mut **target, &**source);
    let most = model.len().min(other_model.len());
    let len = if rng.bool() { most } else { rng.usize(..=most) };
    let mut place = |whole: usize| {
        let start = rng.usize(..=whole - len) & if rng.bool() { !127 } else { !0 };
        start..start + len
    };
    let (to, from) = (place(model.len()), place(other_model.len()));
    // The simulator would take minutes over the algorithms.
    let has_algo = queue.device().name() != "Oclgrind Simulator";
    match rng.u8(..13) {
        0 => {
            let data = random(len, rng.u64(..));
            queue.write(&buffer.slice(to.clone())?, &data)?;
            model[to].copy_from_slice(&data);
        }
        1 => {
            let value = rng.u32(..);
            // A long run from one queue ends the tracking, which then has to start again.
            (0..if rng.u8(..8) == 0 { 70 } else { 1 })
                .try_for_each(|_| queue.fill(&buffer.slice(to.clone())?, value))?;
            model[to].fill(value);
        }
        2 => {
            queue.copy(&other.slice(from.clone())?, &buffer.slice(to.clone())?)?;
            model[to].copy_from_slice(&other_model[from]);
        }
        3..=5 => {
            let delay = if is_simulated() { 0 } else { rng.u32(..50_000) };
            // SAFETY: each work-item touches its own elements.
            unsafe {
                queue.launch(
                    mix,
                    mix_size(len),
                    (&other.slice(from.clone())?, &buffer.slice(to.clone())?, delay),
                )?
            };
            model[to]
                .iter_mut()
                .zip(&other_model[from])
                .for_each(|(to, from)| *to = to.wrapping_mul(3).wrapping_add(*from));
        }
        6 => same(&queue.download(&buffer.slice(to.clone())?)?, &model[to]),
        7 => {
            let mut mapped = queue.map_mut(buffer, to.clone())?;
            same(&mapped, &model[to.clone()]);
            mapped.reverse();
            model[to].reverse();
        }
        8 => {
            let data = random(len, rng.u64(..));
            model[to.clone()].copy_from_slice(&data);
            drop(queue.write_owned(&buffer.slice(to)?, data)?);
        }
        9 if has_algo => {
            algo::sort(queue, &buffer.slice(to.clone())?)?;
            model[to].sort();
        }
        10 if has_algo => {
            algo::inclusive_scan(queue, &buffer.slice(to.clone())?)?;
            (to.start + 1..to.end).for_each(|at| model[at] = model[at].wrapping_add(model[at - 1]));
        }
        11 => {
            // Many small views of one buffer, which can run beside each other.
            for start in (0..model.len().min(other_model.len()) - 32).step_by(32).take(20) {
                let (queue, part) = (&queues[rng.usize(..queues.len())], start..start + 32);
                let args = (other.slice(part.clone())?, buffer.slice(part.clone())?, 100u32);
                // SAFETY: each work-item touches its own elements.
                unsafe { queue.launch(mix, mix_size(32), args)? };
                part.for_each(|at| {
                    model[at] = model[at].wrapping_mul(3).wrapping_add(other_model[at])
                });
            }
        }
        _ => {
            // The old block goes to the pool with commands in flight, and may come straight back.
            *buffer = queue.zeros(0)?;
            *model = vec![0; if is_simulated() { 300 } else { [300, 300, 20_000][rng.usize(..3)] }];
            *buffer = queue.zeros(model.len())?;
        }
    }
    Ok(())
}

/// One local size for every length, since PoCL compiles a kernel again for each.
fn mix_size(len: usize) -> WorkSize {
    WorkSize::new(len).local(1)
}

fn check(devices: &[Device], threads: u64, cases: u32) {
    let sets = [false, true]
        .map(|staging| queues(devices, staging))
        .map(|queues| (kernel(&queues[0], MIX), queues));
    proptest!(seeded(cases), |(seed in any::<u64>().no_shrink(), set in 0..2usize)| {
        let (mix, queues) = &sets[set];
        let buffers: Vec<Modelled> = (0..4).map(|index| random(300, index)).map(|data| Mutex::new((queues[0].upload(&data).unwrap(), data))).collect();
        let run = |thread: u64| {
            let mut rng = fastrand::Rng::with_seed(seed ^ thread);
            (0..100).for_each(|_| step(&mut rng, queues, mix, &buffers).unwrap());
        };
        std::thread::scope(|scope| {
            (1..threads).for_each(|thread| drop(scope.spawn(move || run(thread))));
            run(0);
        });
        for (buffer, model) in buffers.into_iter().map(|modelled| modelled.into_inner().unwrap()) {
            same(&queues[1].download(&buffer).unwrap(), &model);
        }
    });
}

#[test]
fn random_commands_on_several_queues_equal_the_model() {
    check(&[Device::best().unwrap()], 1, if is_simulated() { 6 } else { 30 });
}

#[test]
fn random_commands_from_several_threads_equal_the_model() -> Test {
    needs!(threads);
    check(&[Device::best()?], 4, 10);
    Ok(())
}

#[test]
fn random_commands_on_several_devices_equal_the_model() -> Test {
    let checks = child(|| Ok(Device::all().map(|devices| check(&devices[..2], 3, 10))?));
    needs!(several_devices);
    checks.run(&[three_devices()]);
    Ok(())
}

#[test]
fn threads_launch_one_kernel_over_growing_ranges_on_the_basic_device() -> Test {
    let checks = child(|| {
        let queue = queue();
        let mix = kernel(&queue, MIX);
        let grow = |first: usize| {
            let (queue, ones) = (queue.sibling()?, queue.upload(&[1u32; 400])?);
            (first..400).step_by(4).try_for_each(|len| {
                let to = queue.zeros::<u32>(len)?;
                // SAFETY: each work-item touches its own elements.
                unsafe { queue.launch(&mix, mix_size(len), (&ones, &to, 500_000u32)) }?;
                queue.download(&to).map(|found| same(&found, &vec![1; len]))
            })
        };
        std::thread::scope(|scope| {
            (1..=4).for_each(|first| drop(scope.spawn(move || grow(first).unwrap())));
        });
        Ok(())
    });
    needs!(driver_is("PoCL"), "a device that runs launches in the calling thread");
    checks.run(&[("POCL_DEVICES", "basic")]);
    Ok(())
}

#[test]
fn a_transfer_in_chunks_is_one_command_to_other_threads() -> Test {
    needs!(threads);
    let queue = staged_queue();
    let buffer = queue.zeros::<u8>(40 << 20)?;
    std::thread::scope(|scope| {
        for value in 1..=3 {
            let (queue, buffer) = (queue.sibling()?, &buffer);
            scope.spawn(move || {
                for _ in 0..4 {
                    if value == 3 {
                        queue.fill(buffer, value)
                    } else {
                        queue.write(buffer, &vec![value; buffer.len()])
                    }
                    .unwrap();
                    let seen = queue.download(buffer).unwrap();
                    assert!(seen.iter().all(|&byte| byte == seen[0]), "a read saw half a write");
                }
            });
        }
        Ok(())
    })
}

#[test]
fn readers_on_two_queues_do_not_wait_for_each_other() -> Test {
    needs!(threads);
    let queue = queue();
    let (other, source, target) =
        (queue.sibling()?, queue.upload(&[1u8; 8])?, queue.zeros::<u8>(8)?);
    // SAFETY: nothing is dropped before it is set.
    let gate = unsafe { queue.context().user_event() }?;
    queue.after(gate.event()).copy(&source, &target)?;
    let read = other
        .read_owned(&source, vec![0; 8])?
        .wait_timeout(std::time::Duration::from_secs(5))
        .map_err(Error::from);
    other.fill(&source, 2)?;
    gate.complete()?;
    assert_eq!([read?, other.download(&target)?], [[1; 8]; 2]);
    Ok(())
}
