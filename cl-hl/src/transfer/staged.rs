//! Transfers in chunks through reused pinned memory: while the bus moves one chunk, several
//! threads copy the next. One thread alone copies far slower than the bus moves.

use super::block::Block;
use super::pages::HUGE_PAGE;
use super::pinned::PinnedRanges;
use super::team::Team;
use super::{Area, Sink, Source, bypass};
use crate::context::Settings;
use crate::order::{Label, Schedule};
use crate::sync::lock;
use crate::{Queue, Result};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The sizes of blocks.
const SMALL: usize = 256 << 10;
const LARGE: usize = 4 << 20;
/// The large blocks of one transfer.
const DEPTH: usize = 4;
/// The most blocks of each size in a context.
const MOST: usize = 16;
/// Below this, a staged write is no faster than the direct call.
const STAGED_WRITE: usize = 512 << 10;
/// Up to this, the extra copy costs less than polling saves, even without a bus.
const POLLED_READ: usize = 64 << 10;
/// Large blocks are pinned once this much has gone direct. Pinning costs as much as moving it.
const WORTH_PINNING: usize = 32 << 20;

/// A transfer is cut into this many chunks, if they then have a size between this and `LARGE`.
const CHUNKS: usize = 8;
const LEAST_CHUNK: usize = 1 << 20;
/// The least that is worth handing to another thread.
const LEAST_SHARE: usize = 64 << 10;

/// A context's pinned memory and copying threads. Both start on first need.
pub struct Staging {
    small: Shelf,
    large: Shelf,
    unstaged: AtomicUsize,
    threads: usize,
    team: Mutex<Option<Team>>,
    pub(super) pinned_ranges: Arc<PinnedRanges>,
    pub(super) pinning_queue: Mutex<Option<cl_core::CommandQueue>>,
}

/// Blocks of one size that no transfer has at the moment.
#[derive(Default)]
struct Shelf {
    idle: Mutex<VecDeque<Block>>,
    made: AtomicUsize,
}

/// The blocks of one transfer.
pub struct Lease<'a> {
    blocks: SmallVec<[Block; DEPTH]>,
    /// Where the blocks go back to, unless they are this transfer's own.
    shelf: Option<&'a Shelf>,
    schedule: &'a Schedule,
    chunk: usize,
}

impl Lease<'_> {
    pub fn first(&mut self) -> &mut Block {
        &mut self.blocks[0]
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(shelf) = self.shelf {
            lock(&shelf.idle).extend(self.blocks.drain(..));
        }
        // A transfer that failed can leave a command behind.
        for block in self.blocks.drain(..) {
            if let Some(mark) = block.busy.clone() {
                self.schedule.lock().keep_until(&mark, Box::new(block));
            }
        }
    }
}

impl Staging {
    pub fn new(settings: &Settings) -> Self {
        Self {
            small: Shelf::default(),
            large: Shelf::default(),
            unstaged: AtomicUsize::new(0),
            threads: settings.copy_threads,
            team: Mutex::new(None),
            pinned_ranges: Arc::default(),
            pinning_queue: Mutex::new(None),
        }
    }

    /// Cuts `0..bytes` into parts of at least `least`, and has the threads `work` on them.
    fn share(&self, bytes: usize, least: usize, work: impl Fn(Range<usize>) + Sync) {
        if self.threads == 1 || bytes <= SMALL {
            return work(0..bytes);
        }
        let part = bytes.div_ceil(self.threads).max(least).next_multiple_of(4096);
        let mut team = lock(&self.team);
        team.get_or_insert_with(|| Team::start(self.threads - 1))
            .run(bytes.div_ceil(part), &|index| work(index * part..bytes.min((index + 1) * part)));
    }
}

impl Queue {
    /// Blocks for staging `bytes`, if that pays. `direct` is the host memory, if the driver could
    /// use it as it is.
    pub(super) fn lease(
        &self,
        bytes: usize,
        direct: Option<*const u8>,
        writes: bool,
    ) -> Option<Lease<'_>> {
        let (staging, settings) = (&self.context().0.staging, &self.context().0.settings);
        let may_pin = match direct {
            None => true,
            // The wait for a block can poll, and the direct call's cannot.
            Some(_) if !writes && bytes <= POLLED_READ && self.schedule().polls() => true,
            Some(_) if !settings.staging || (writes && bytes < STAGED_WRITE) => return None,
            Some(_) if bytes <= SMALL => true,
            Some(start)
                if staging.threads == 1 && bytes > LARGE
                    || staging.pinned_ranges.contains(start) =>
            {
                return None;
            }
            Some(_) => {
                staging.unstaged.load(Relaxed) >= WORTH_PINNING
                    || staging.unstaged.fetch_add(bytes, Relaxed) + bytes >= WORTH_PINNING
            }
        };
        self.lease_blocks(bytes, (bytes / CHUNKS).clamp(LEAST_CHUNK, LARGE) & !4095, may_pin)
    }

    fn lease_blocks(&self, bytes: usize, chunk: usize, may_pin: bool) -> Option<Lease<'_>> {
        let staging = &self.context().0.staging;
        let (shelf, size) =
            if bytes <= SMALL { (&staging.small, SMALL) } else { (&staging.large, LARGE) };
        let wanted = bytes.div_ceil(chunk).min(DEPTH);
        let mut lease =
            Lease { blocks: SmallVec::new(), shelf: Some(shelf), schedule: self.schedule(), chunk };

        let mut idle = lock(&shelf.idle);
        for _ in 0..idle.len() {
            let Some(mut block) = idle.pop_front() else { break };
            // Waiting for this queue's own commands costs nothing that the direct call would not.
            let usable = |block: &mut Block| {
                block
                    .busy
                    .as_ref()
                    .is_some_and(|mark| mark.is_on(self.lane()) && self.is_in_order())
                    || block.is_free()
            };
            if lease.blocks.len() < wanted && usable(&mut block) {
                lease.blocks.push(block)
            } else {
                idle.push_back(block)
            }
        }
        drop(idle);
        while may_pin
            && lease.blocks.len() < wanted
            && shelf
                .made
                .fetch_update(Relaxed, Relaxed, |made| (made < MOST).then_some(made + 1))
                .is_ok()
        {
            // Without pinned memory the direct call still works.
            match Block::for_transfers(self, size) {
                Ok(block) => lease.blocks.push(block),
                Err(_) => {
                    shelf.made.fetch_sub(1, Relaxed);
                    break;
                }
            }
        }
        (lease.blocks.len() >= wanted.min(2)).then_some(lease)
    }

    /// One block for all of `bytes`, so that the transfer is a single command.
    pub(super) fn lease_on_heap(&self, bytes: usize) -> Result<Lease<'_>> {
        Ok(Lease {
            blocks: smallvec::smallvec![Block::on_heap(bytes)?],
            shelf: None,
            schedule: self.schedule(),
            chunk: bytes,
        })
    }

    /// One block for all of `bytes`, pinned if one is at hand.
    pub(super) fn lease_whole(&self, bytes: usize) -> Result<Lease<'_>> {
        let may_wait = !self.schedule().lock().has_unset_user_event();
        let shelved =
            if may_wait && bytes <= LARGE { self.lease_blocks(bytes, bytes, true) } else { None };
        shelved.map_or_else(|| self.lease_on_heap(bytes), Ok)
    }

    /// Waits until no command uses `block`.
    pub(super) fn reclaim(&self, block: &mut Block) -> Result<()> {
        block.busy.as_ref().map_or(Ok(()), |mark| self.schedule().wait(mark, None))?;
        block.busy = None;
        Ok(())
    }

    /// Returns once the last chunk is queued.
    pub(super) fn write_staged(
        &self,
        area: &Area<'_>,
        source: &Source<'_>,
        mut lease: Lease<'_>,
    ) -> Result<()> {
        let (staging, depth) = (&self.context().0.staging, lease.blocks.len());
        for (index, (tile, range)) in area.tiles(lease.chunk).enumerate() {
            let block = &mut lease.blocks[index % depth];
            self.reclaim(block)?;
            let free = &*block;
            // SAFETY: a tile fits a block, no command uses this one, and the parts are apart.
            staging.share(range.len(), LEAST_SHARE, |part| unsafe {
                source.gather(range.start + part.start..range.start + part.end, free, part.start)
            });
            // SAFETY: the block holds the tile, and is busy until the command has ended.
            let mark = self.submit_marked(
                Label::Bytes("write", range.len()),
                &[area.memory.written()],
                |queue, events| unsafe {
                    tile.write(queue, false, free.start(), tile.packed(), events)
                },
            )?;
            block.busy.insert(mark).flush()?;
        }
        Ok(())
    }

    pub(super) fn read_staged(
        &self,
        area: &Area<'_>,
        sink: &Sink<'_>,
        mut lease: Lease<'_>,
    ) -> Result<()> {
        let (staging, depth) = (&self.context().0.staging, lease.blocks.len());
        let mut unasked = area.tiles(lease.chunk);
        let mut ask = |block: &mut Block| -> Result<()> {
            let Some((tile, range)) = unasked.next() else { return Ok(()) };
            self.reclaim(block)?;
            // SAFETY: a tile fits a block, which is busy until the command has ended.
            let mark = self.submit_marked(
                Label::Bytes("read", range.len()),
                &[area.memory.read()],
                |queue, events| unsafe {
                    tile.read(queue, false, block.start(), tile.packed(), events)
                },
            )?;
            block.busy.insert(mark).flush()
        };
        lease.blocks.iter_mut().try_for_each(&mut ask)?;
        if sink.is_fresh && staging.threads > 1 && area.bytes() >= 2 * HUGE_PAGE {
            // Threads that fault on one huge page each clear one of their own, so each gets whole ones.
            staging.share(area.bytes(), HUGE_PAGE, |part| {
                // SAFETY: the parts are apart, and the chunks have not started to arrive in the sink.
                part.step_by(4096).for_each(|at| unsafe { sink.scatter(at, &[0]) })
            });
        }
        for (index, (_, range)) in area.tiles(lease.chunk).enumerate() {
            let block = &mut lease.blocks[index % depth];
            self.reclaim(block)?;
            // SAFETY: the read that filled these bytes succeeded, and no command uses the block now.
            let arrived = unsafe { std::slice::from_raw_parts(block.start(), range.len()) };
            // A longer transfer pushes the block out of the caches by itself.
            let lets_go = block.is_pinned() && (SMALL + 1..CHUNKS * LARGE).contains(&area.bytes());
            staging.share(range.len(), LEAST_SHARE, |part| {
                // SAFETY: the parts are apart.
                unsafe { sink.scatter(range.start + part.start, &arrived[part.clone()]) };
                if lets_go {
                    bypass::let_go(&arrived[part]);
                }
            });
            ask(block)?;
        }
        Ok(())
    }
}
