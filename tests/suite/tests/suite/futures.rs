//! Events and owned transfers as futures.

use crate::support::*;
use std::time::Duration;

async fn round_trip(queue: &Queue) -> Result<Vec<u32>> {
    let (spin, buffer) = (kernel(queue, SPIN), queue.zeros::<u32>(4)?);
    let mut host =
        queue.write_owned(&buffer.slice(..2)?, vec![9, 41, 0, 9].part(1..3))?.await?.whole;
    queue
        // SAFETY: the kernel touches two elements.
        .record(|queue| unsafe {
            queue.launch(&spin, 1, (&buffer, if is_simulated() { 9u32 } else { 60_000 }))
        })?
        .1
        .await?;
    host = queue.read_owned(&buffer.slice(..1)?, host.part(3..))?.await?.whole;
    Ok(host)
}

#[test]
fn futures_run_on_tokio_and_on_a_minimal_executor() -> Test {
    let queue = queue();
    assert_eq!(pollster::block_on(round_trip(&queue))?, [9, 41, 0, 42]);
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    assert_eq!(
        runtime.block_on(runtime.spawn(async move { round_trip(&queue).await }))??,
        [9, 41, 0, 42]
    );
    Ok(())
}

#[test]
fn a_pending_future_leaves_its_executor_free_and_resolves_on_failure_too() -> Test {
    needs!(threads);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    for succeeds in [true, false] {
        let queue = queue();
        let buffer = queue.upload(&[5u8; 3])?;
        // SAFETY: nothing is dropped before it is set.
        let gate = unsafe { queue.context().user_event() }?;
        let mut transfer = queue.after(gate.event()).read_owned(&buffer, vec![0; 3])?;
        transfer = transfer
            .wait_timeout(Duration::from_millis(2))
            .unwrap_err()
            .host
            .into_host()
            .unwrap_err();
        runtime.spawn(async move {
            tokio::time::sleep(Duration::from_millis(20)).await;
            if succeeds { gate.complete() } else { gate.fail() }
        });
        let outcome = runtime
            .block_on(async { tokio::time::timeout(Duration::from_secs(30), transfer).await })?;
        assert_eq!(outcome.ok(), succeeds.then(|| vec![5; 3]));
    }
    Ok(())
}

#[test]
fn a_refused_transfer_gives_its_memory_back() -> Test {
    let queue = queue();
    let buffer = queue.zeros::<u8>(2)?;
    assert_eq!(queue.write_owned(&buffer, vec![1, 2, 3]).unwrap_err().host, [1, 2, 3]);
    refused(queue.read_owned(&buffer, vec![1, 2, 3].part(2..4)), &["2..4"]);
    assert!(queue.read_owned(&buffer.slice(..0)?, Vec::new())?.wait()?.is_empty());
    Ok(())
}

#[test]
fn a_transfer_may_be_dropped_or_forgotten_in_flight() -> Test {
    needs!(threads);
    let queue = queue();
    let (first, second) = (queue.zeros::<u8>(1 << 20)?, queue.zeros::<u8>(8)?);
    // SAFETY: no OpenCL object is dropped before it is set.
    let gate = unsafe { queue.context().user_event() }?;
    let gated = queue.after(gate.event());
    drop(gated.write_owned(&first, vec![1; 1 << 20])?);
    drop(gated.read_owned(&first, vec![0; 1 << 20])?);
    std::mem::forget(gated.write_owned(&second, vec![2; 8])?);
    // Had the memory been freed, these would take its place.
    let squatters = [vec![9u8; 1 << 20], vec![9; 1 << 20]];
    gate.complete()?;
    assert!(
        queue.download(&first)? == [1; 1 << 20]
            && queue.download(&second)? == [2; 8]
            && squatters.concat() == [9; 2 << 20]
    );
    Ok(())
}

#[test]
fn two_contexts_exchange_halos_through_reused_host_memory() -> Test {
    const HALF: usize = 32;
    let devices = Device::filter().all()?;
    let queues = [Queue::on(&devices[0])?, Queue::on(&devices[devices.len() - 1])?];
    let source = "kernel void step(global const uint *x, global uint *y) { size_t i = get_global_id(0) + 1; y[i] = x[i - 1] + 3 * x[i] + x[i + 1]; }";
    let mut model = random::<u32>(2 * HALF + 2, 1);
    let kernels = queues.each_ref().map(|queue| kernel(queue, source));
    let mut halves = [0, 1].map(|side| {
        [0, 1].map(|_| queues[side].upload(&model[side * HALF..][..HALF + 2]).unwrap())
    });
    let mut halos = queues.each_ref().map(|queue| Some(queue.pinned::<u32>(1).unwrap()));
    pollster::block_on(async {
        for _ in 0..10 {
            let mut leaving = Vec::new();
            for (side, edge) in [(0, HALF), (1, 1)] {
                // SAFETY: each work-item writes its own element, and reads its neighbours.
                unsafe {
                    queues[side].launch(
                        &kernels[side],
                        HALF,
                        (&halves[side][0], &halves[side][1]),
                    )?
                };
                halves[side].swap(0, 1);
                leaving.push(queues[side].read_owned(
                    &halves[side][0].slice(edge..=edge)?,
                    halos[side].take().unwrap(),
                )?);
            }
            for (transfer, (side, ghost)) in leaving.into_iter().zip([(1, 0), (0, HALF + 1)]) {
                halos[side] = Some(
                    queues[side]
                        .write_owned(&halves[side][0].slice(ghost..=ghost)?, transfer.await?)?
                        .await?,
                );
            }
            let inner: Vec<_> = model
                .windows(3)
                .map(|x| x[0].wrapping_add(x[1].wrapping_mul(3)).wrapping_add(x[2]))
                .collect();
            model[1..=2 * HALF].copy_from_slice(&inner);
        }
        Ok::<(), Error>(())
    })?;
    for side in 0..2 {
        same(&queues[side].download(&halves[side][0])?, &model[side * HALF..][..HALF + 2]);
    }
    Ok(())
}
