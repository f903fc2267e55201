//! Threads that share the copying of one chunk. They never call a driver.
//!
//! A transfer hands out a chunk every 100 µs or so, which is about what waking a thread costs. So
//! the threads spin between chunks, and park once the work has stopped coming.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

const SPIN: Duration = Duration::from_micros(250);

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    count: usize,
    next: AtomicUsize,
}

impl Job<'_> {
    fn take_part(&self) {
        std::iter::repeat_with(|| self.next.fetch_add(1, Relaxed))
            .take_while(|&index| index < self.count)
            .for_each(self.work);
    }
}

#[derive(Default)]
struct Board {
    /// Null, or a job that lives until `inside` has been seen at zero after it was taken down.
    job: AtomicPtr<Job<'static>>,
    inside: AtomicUsize,
    /// Changes with each job.
    round: AtomicUsize,
    wanted: AtomicUsize,
    closed: AtomicBool,
    threads: OnceLock<Vec<Thread>>,
}

impl Board {
    /// Each thread wakes two more, so that the caller pays for few wake-ups. The caller is 0.
    fn wake_after(&self, member: usize) {
        let threads = self.threads.get().map_or(&[][..], Vec::as_slice);
        threads
            .iter()
            .take(self.wanted.load(SeqCst))
            .skip(2 * member)
            .take(2)
            .for_each(Thread::unpark);
    }

    fn serve(&self, member: usize) {
        let (mut seen, mut worked) = (0, Instant::now());
        while !self.closed.load(SeqCst) {
            let round = self.round.load(SeqCst);
            if round != seen && member <= self.wanted.load(SeqCst) {
                self.wake_after(member);
                let _inside = Inside::enter(self);
                // SAFETY: `run` takes the job down and then waits for `inside`, which was raised
                // before this load.
                if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                    job.take_part();
                }
                (seen, worked) = (round, Instant::now());
            } else if worked.elapsed() < SPIN {
                (0..16).for_each(|_| std::hint::spin_loop());
            } else {
                thread::park();
            }
        }
    }
}

struct Inside<'a>(&'a Board);

impl<'a> Inside<'a> {
    fn enter(board: &'a Board) -> Self {
        board.inside.fetch_add(1, SeqCst);
        Self(board)
    }
}

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            // Part of the copy is missing, and the transfer would be called a success.
            std::process::abort();
        }
        self.0.inside.fetch_sub(1, SeqCst);
    }
}

/// Takes the job down, even if the caller's share of it panics.
struct Posted<'a>(&'a Board);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.job.store(std::ptr::null_mut(), SeqCst);
        let mut spins = 0u32;
        while self.0.inside.load(SeqCst) > 0 {
            spins = spins.saturating_add(1);
            if spins < 4096 { std::hint::spin_loop() } else { thread::yield_now() }
        }
    }
}

pub struct Team {
    board: Arc<Board>,
    threads: Vec<JoinHandle<()>>,
}

impl Team {
    /// Up to `helpers` threads; fewer if the system refuses some.
    pub fn start(helpers: usize) -> Self {
        let board = Arc::new(Board::default());
        let spawn = |member| {
            let board = board.clone();
            thread::Builder::new().name("cl-hl copy".into()).spawn(move || board.serve(member)).ok()
        };
        let threads: Vec<_> = (1..=helpers).map_while(spawn).collect();
        board
            .threads
            .get_or_init(|| threads.iter().map(|handle| handle.thread().clone()).collect());
        Self { board, threads }
    }

    /// Calls `work` once for each index below `count`, here and on the threads, and returns when
    /// all are done. No thread has to take part, so it never waits for one to wake.
    pub fn run(&mut self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let (board, job) = (&*self.board, Job { work, count, next: AtomicUsize::new(0) });
        let _posted = Posted(board);
        board.job.store((&raw const job).cast_mut().cast(), SeqCst);
        board.wanted.store(count.saturating_sub(1), SeqCst);
        board.round.fetch_add(1, SeqCst);
        board.wake_after(0);
        job.take_part();
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.board.closed.store(true, SeqCst);
        self.threads.iter().for_each(|handle| handle.thread().unpark());
        self.threads.drain(..).for_each(|handle| drop(handle.join()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_is_done_once_before_run_returns() {
        let mut team = Team::start(5);
        for count in (0..2000).map(|round| round % 37) {
            let done: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
            team.run(count, &|index| _ = done[index].fetch_add(1, Relaxed));
            assert!(done.iter().all(|times| times.load(Relaxed) == 1));
        }
    }
}
