//! A thread waits only for what its own call depends on.

use crate::support::*;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Long enough for another thread to reach its wait.
const MOMENT: Duration = Duration::from_millis(100);

/// Stands for a kernel that runs until this is dropped: cl-hl knows only that a command is busy.
pub struct Stall(cl_core::Event);

impl Stall {
    pub fn new(queue: &Queue, resource: &dyn Resource) -> Result<Self> {
        // SAFETY: the queue is alive. The drivers that the tests run on allow releases before the
        // event is set, though the specification does not promise that.
        queue.with_raw([resource], |raw, _| unsafe {
            let stall = Self(queue.context().as_core().create_user_event()?);
            let lent = cl_core::CommandQueue::retain_raw(raw)?;
            lent.enqueue_barrier(cl_core::Events::after([&stall.0]))?;
            Ok(stall)
        })?
    }

    /// Runs `work` on another thread, and fails unless it returns while this stall lasts.
    #[track_caller]
    fn outlasts<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let (send, receive) = mpsc::channel();
            scope.spawn(move || send.send(work()));
            let result = receive.recv_timeout(Duration::from_secs(10));
            drop(self);
            result.expect("the call waited for work that it does not depend on")
        })
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        self.0.set_user_status(ExecutionStatus::COMPLETE).unwrap();
    }
}

/// A plain queue, and one that has pinned its blocks, as on a GPU in use.
fn both_kinds() -> Result<[Queue; 2]> {
    let staged = staged_queue();
    staged.download(&staged.zeros::<u8>(40 << 20)?)?;
    Ok([queue(), staged])
}

#[test]
fn a_waiting_transfer_keeps_its_place_and_holds_up_no_other_thread() -> Test {
    needs!(threads);
    type Transfer = fn(&Queue, &Buffer<u8>) -> Result<Vec<u8>>;
    let download: Transfer = |queue, buffer| queue.download(buffer);
    let read: Transfer = |queue, buffer| {
        let mut host = vec![0; buffer.len()];
        queue.read(buffer, &mut host).map(|()| host)
    };
    let read_many: Transfer = |queue, buffer| {
        let (mut host, half) = (vec![0; buffer.len()], buffer.len() / 2);
        let (start, end) = host.split_at_mut(half);
        queue.read_many([(buffer.slice(half..)?, end), (buffer.slice(..half)?, start)])?;
        Ok(host)
    };
    let write: Transfer = |queue, buffer| {
        let host = vec![1; buffer.len()];
        queue.write(buffer, &host).map(|()| host)
    };
    for queue in both_kinds()? {
        for (transfer, len) in [download, read, read_many, write]
            .into_iter()
            .flat_map(|transfer| [1000, 300_000, 24 << 20].map(|len| (transfer, len)))
        {
            let (other, buffer) = (queue.sibling()?, queue.upload(&vec![1u8; len])?);
            let stall = Stall::new(&queue, &buffer)?;
            thread::scope(|scope| -> Test {
                let waiting = scope.spawn(|| transfer(&queue, &buffer));
                thread::sleep(MOMENT);
                stall.outlasts(|| other.write_owned(&buffer, vec![2; len]))?.wait()?;
                let seen = waiting.join().unwrap()?;
                assert!(seen.iter().all(|byte| *byte == seen[0]), "a read saw half a write");
                Ok(())
            })?;
            assert_eq!(
                other.download(&buffer.slice(..1)?)?,
                other.download(&buffer.slice(len - 1..)?)?
            );
        }
    }
    Ok(())
}

#[test]
fn a_compaction_that_waits_for_its_count_holds_up_no_writer() -> Test {
    needs!(threads);
    let queue = queue();
    let (other, items, flags) =
        (queue.sibling()?, queue.upload(&[7u32; 9])?, queue.zeros::<u8>(9)?);
    cl_hl::algo::compact(&queue, &items, &flags)?;
    let stall = Stall::new(&queue, &flags)?;
    thread::scope(|scope| -> Test {
        let waiting = scope.spawn(|| cl_hl::algo::compact(&queue, &items, &flags));
        thread::sleep(3 * MOMENT);
        stall.outlasts(|| other.fill(&flags, 1))?;
        let kept = queue.download(&waiting.join().unwrap()?)?;
        assert!(kept.is_empty() || kept == [7; 9]);
        Ok(())
    })
}

#[test]
fn foreign_work_on_an_out_of_order_queue_comes_before_the_next_command() -> Test {
    needs!(threads);
    needs!(Feature::OutOfOrderQueues);
    let other = queue();
    let queue = other.context().queue_builder(other.device()).out_of_order().build()?;
    let x = queue.zeros::<u8>(4)?;
    // SAFETY: as in `Stall::new`, and the buffer is alive.
    let stall = queue.with_raw([&x], |raw, [x]| unsafe {
        let stall = Stall(queue.context().as_core().create_user_event()?);
        let (lent, x) = (cl_core::CommandQueue::retain_raw(raw)?, cl_core::Mem::retain_raw(x.mem)?);
        lent.enqueue_fill_buffer(&x, &[1u8], 0, 4, cl_core::Events::after([&stall.0]))?;
        Ok::<_, Error>(stall)
    })??;
    queue.fill(&x.slice(2..)?, 2)?;
    queue.flush()?;
    thread::sleep(MOMENT);
    drop(stall);
    queue.finish()?;
    assert_eq!(other.download(&x)?, [1, 1, 2, 2]);
    Ok(())
}

#[test]
fn a_command_behind_a_barrier_counts_as_waiting_for_its_user_event() -> Test {
    needs!(threads);
    let queue = queue();
    needs!(Feature::OutOfOrderQueues);
    let loose = queue.context().queue_builder(queue.device()).out_of_order().build()?;
    let (a, b) = (queue.zeros::<u8>(4)?, queue.zeros::<u8>(4)?);
    queue.finish()?;
    // SAFETY: no program is built or dropped.
    let gate = unsafe { queue.context().user_event() }?;
    loose.after(gate.event()).barrier()?;
    loose.fill(&a, 1)?;
    let other = queue.sibling()?;
    other.copy(&a, &b)?;
    // This would wait for ever if the copy did not count as waiting for the gate.
    drop(other);
    gate.complete()?;
    same(&queue.download(&b)?, &[1; 4]);
    Ok(())
}

#[test]
fn dropping_the_user_event_of_a_barrier_fails_its_queue() -> Test {
    needs!(threads);
    needs!(Feature::OutOfOrderQueues);
    needs!(!driver_is("Intel"), "a driver that survives a failed barrier");
    let queue = queue();
    let loose = queue.context().queue_builder(queue.device()).out_of_order().build()?;
    // SAFETY: no program is built or dropped.
    let gate = unsafe { queue.context().user_event() }?;
    loose.after(gate.event()).barrier()?;
    drop(gate);
    assert!(loose.finish().is_err());
    Ok(())
}

#[test]
fn finishing_within_with_raw_waits_for_the_foreign_commands() -> Test {
    needs!(threads);
    let queue = queue();
    let buffer = queue.zeros::<u8>(4)?;
    queue.with_raw([&buffer], |raw, _| -> Test {
        queue.finish()?;
        // SAFETY: as in `Stall::new`.
        let _stall = unsafe {
            let stall = Stall(queue.context().as_core().create_user_event()?);
            let lent = cl_core::CommandQueue::retain_raw(raw)?;
            lent.enqueue_barrier(cl_core::Events::after([&stall.0])).map(|()| stall)?
        };
        assert_eq!(queue.finish_timeout(MOMENT), Err(Error::Timeout(MOMENT)));
        Ok(())
    })?
}

#[test]
fn a_read_that_is_taken_over_still_comes_first() {
    with_test_driver(|| {
        needs!(threads);
        let (queue, len) = (queue(), 600_000);
        let buffer = queue.upload(&vec![1u8; len])?;
        let stall = Stall::new(&queue, &buffer)?;
        // The reader has its place in the order once it enqueues something.
        let (send, has_begun) = mpsc::channel();
        test_driver::intercept(move |call| {
            let _ = call.name.starts_with("clEnqueue").then(|| send.send(()));
            None
        });
        thread::scope(|scope| -> Test {
            let mut host = vec![0; len];
            let reader = scope.spawn(|| queue.read(&buffer, &mut host).map(|()| host));
            has_begun.recv()?;
            stall.outlasts(|| queue.fill(&buffer, 2))?;
            same(&reader.join().unwrap()?, &vec![1; len]);
            Ok(())
        })?;
        same(&queue.download(&buffer)?, &vec![2; len]);
        Ok(())
    });
}

#[test]
fn a_user_event_is_made_while_another_thread_waits_in_a_read() -> Test {
    needs!(threads);
    for queue in both_kinds()? {
        let buffer = queue.upload(&vec![1u8; 1 << 20])?;
        let stall = Stall::new(&queue, &buffer)?;
        thread::scope(|scope| -> Test {
            let mut host = vec![0; buffer.len()];
            let reader = scope.spawn(|| queue.read(&buffer, &mut host).map(|()| host));
            thread::sleep(MOMENT);
            // SAFETY: no command waits for it.
            let gate = stall.outlasts(|| unsafe { queue.context().user_event() })?;
            same(&reader.join().unwrap()?, &vec![1; buffer.len()]);
            Ok(gate.complete()?)
        })?;
    }
    Ok(())
}

#[test]
fn commands_are_queued_while_other_threads_wait_for_a_running_kernel() -> Test {
    needs!(threads);
    needs!(driver_is("rusticl"), "a driver that locks a running command");
    let queue = queue();
    let (other, x, y) = (queue.sibling()?, queue.zeros::<u32>(1)?, queue.zeros::<u32>(1)?);
    let source = "kernel void slow(global uint *x) {
        uint v = get_global_id(0);
        for (uint i = 0; i < 60000; i++) v = v * v + i;
        if (v == 1) *x = v;
    }";
    let slow = kernel(&queue, source);
    // SAFETY: work-items that write at all write the same value to the one element.
    let ((), launched) = queue.record(|queue| unsafe { queue.launch(&slow, 100_000, (&x,)) })?;
    queue.flush()?;
    thread::scope(|scope| -> Test {
        scope.spawn(|| queue.finish());
        scope.spawn(|| queue.download(&x));
        thread::sleep(MOMENT);
        queue.fill(&x, 1)?;
        let copy_often =
            || (0..100).try_for_each(|_| other.record(|other| other.copy(&x, &y)).map(drop));
        // Later versions block in an enqueue whose wait list has a running command.
        let takes_waits = queue.device().driver_version().starts_with("22.");
        takes_waits.then(copy_often).transpose()?;
        assert!(!launched.is_complete()?, "the commands waited for the kernel");
        copy_often()?;
        Ok(())
    })?;
    assert_eq!(other.download(&y)?, [1]);
    Ok(())
}

#[test]
fn threads_share_an_out_of_order_queue() -> Test {
    needs!(threads);
    needs!(Feature::OutOfOrderQueues);
    let first = queue();
    let queue = first.context().queue_builder(first.device()).out_of_order().build()?;
    let (spin, shared) = (kernel(&queue, SPIN), queue.zeros::<u32>(2)?);
    let work = || -> Result<()> {
        let (own, mut host) = (queue.zeros::<u32>(30_000)?, vec![0; 30_000]);
        for round in 1..=300 {
            for x in [&own, &shared] {
                // SAFETY: the kernel touches two elements.
                unsafe { queue.launch(&spin, 1, (x, 10u32))? };
            }
            match round % 4 {
                0 => queue.finish()?,
                1 => queue.marker()?.wait()?,
                2 => assert_eq!(queue.download(&own.slice(..1)?)?, [round]),
                _ => queue.read(&own, &mut host).and_then(|()| queue.write(&own, &host))?,
            }
        }
        Ok(())
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| work().unwrap()))));
    assert_eq!(queue.download(&shared)?[0], 1200);
    Ok(())
}

#[test]
fn threads_finish_an_out_of_order_queue_while_others_launch() -> Test {
    needs!(threads);
    needs!(Feature::OutOfOrderQueues);
    let first = queue();
    let queue = first.context().queue_builder(first.device()).out_of_order().build()?;
    let (spin, rounds) = (kernel(&queue, SPIN), if driver_is("Intel") { 20_000 } else { 300 });
    let work = || -> Result<Vec<u32>> {
        let own = queue.zeros::<u32>(2)?;
        for _ in 0..rounds {
            // SAFETY: the kernel touches two elements.
            unsafe { queue.launch(&spin, 1, (&own, 1u32)) }?;
            queue.finish()?;
        }
        queue.download(&own.slice(..1)?)
    };
    thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(work(), Ok(vec![rounds])))))
    });
    Ok(())
}

#[test]
fn launches_on_disjoint_views_do_not_wait_for_each_other() -> Test {
    needs!(threads);
    needs!(!driver_is("PoCL 7"), "sub-buffers");
    let queue = queue();
    let (other, spin) = (queue.sibling()?, kernel(&queue, SPIN));
    let part = queue.device().base_alignment() / 4;
    let buffer = queue.zeros::<u32>(2 * part)?;
    let (first, second) = (buffer.slice(..part)?, buffer.slice(part..)?);
    let (first, second) = (first.sub_buffer()?, second.sub_buffer()?);
    let stall = Stall::new(&other, &other.zeros::<u8>(1)?)?;
    // SAFETY: the kernel touches two elements.
    stall.outlasts(|| unsafe {
        other.launch(&spin, 1, (&first, 0u32))?;
        queue.launch(&spin, 1, (&second, 0u32))?;
        queue.finish()
    })?;
    let all = queue.download(&buffer)?;
    assert_eq!([all[0], all[part]], [1, 1]);
    Ok(())
}

#[test]
fn dropping_an_adopted_queue_waits_for_our_work_alone() -> Test {
    needs!(threads);
    let host = queue();
    let (adopted, buffer) = (Queue::from_core(host.as_core().clone())?, host.zeros::<u8>(1 << 20)?);
    let ((), ours) = adopted.record(|adopted| adopted.fill(&buffer, 1))?;
    Stall::new(&host, &host.zeros::<u8>(1)?)?.outlasts(|| drop(adopted));
    assert_eq!(ours.as_core().status()?, ExecutionStatus::COMPLETE);
    Ok(())
}

#[test]
fn a_task_awaits_the_end_of_its_queue() -> Test {
    needs!(threads);
    let queue = queue();
    let (other, buffer) = (queue.sibling()?, queue.zeros::<u8>(4)?);
    let stall = Stall::new(&queue, &buffer)?;
    let ((), filled) = queue.record(|queue| queue.fill(&buffer, 1))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    // The stall ends only if the closing task leaves the executor free.
    runtime.spawn(async move {
        tokio::time::sleep(MOMENT).await;
        drop(stall);
    });
    runtime.block_on(queue.close())?;
    assert_eq!(filled.as_core().status()?, ExecutionStatus::COMPLETE);
    assert_eq!(other.download(&buffer)?, [1; 4]);
    Ok(())
}

#[test]
fn a_queue_that_was_given_up_is_dropped_at_once_and_keeps_its_order() -> Test {
    needs!(threads);
    let other = queue();
    let (queue, follower) = (other.sibling()?, other.sibling()?);
    let (buffer, copy) = (other.zeros::<u8>(4)?, other.zeros::<u8>(4)?);
    let stall = Stall::new(&queue, &buffer)?;
    queue.write(&buffer, &[1; 4])?;
    follower.copy(&buffer, &copy)?;
    assert_eq!(queue.finish_timeout(MOMENT), Err(Error::Timeout(MOMENT)));
    stall.outlasts(|| drop((follower, queue)));
    assert_eq!(other.download(&copy)?, [1; 4]);
    Ok(())
}
