//! Keeps dropped buffers for reuse, since making one costs up to ten launches.

use crate::order::{Lane, Slot, State};
use cl_core::Mem;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A driver spends memory on each buffer, however small.
const MAX_BLOCKS: usize = 4096;
/// How many blocks of a size are tried from each end, before a new one is made.
const TRIES: usize = 4;

/// What a context's pool holds, and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The most bytes that it keeps. Buffers above a quarter of this are exact, and never kept.
    pub cap: usize,
    /// The bytes that it keeps now.
    pub idle_bytes: usize,
    /// The blocks that it keeps now.
    pub idle_blocks: usize,
    /// The buffers that it has supplied.
    pub hits: u64,
    /// The buffers that it was asked for, and could not supply.
    pub misses: u64,
}

pub struct Pool {
    /// By size, and then by when they came.
    blocks: BTreeMap<(usize, u64), (Mem, Slot)>,
    sizes_by_age: BTreeMap<u64, usize>,
    clock: u64,
    misses_since_return: u64,
    stats: PoolStats,
}

/// The size of the block that serves `bytes`, if a pool of `cap` keeps such blocks. There are 16
/// sizes between powers of two, so a block wastes less than a 17th of itself.
pub fn block_size(bytes: usize, cap: usize) -> Option<usize> {
    (1..=cap / 4)
        .contains(&bytes)
        .then(|| bytes.next_multiple_of(1 << bytes.ilog2().saturating_sub(4)))
}

impl Pool {
    pub fn new(cap: usize) -> Self {
        Self {
            blocks: BTreeMap::new(),
            sizes_by_age: BTreeMap::new(),
            clock: 0,
            misses_since_return: 0,
            stats: PoolStats { cap, ..PoolStats::default() },
        }
    }

    pub fn stats(&self) -> PoolStats {
        PoolStats { idle_blocks: self.blocks.len(), ..self.stats }
    }

    /// Whether a buffer of `bytes` should do without the pool, in a program that is making very
    /// many and dropping none. Some still go through it, in case that changes.
    pub fn is_passed_over(&mut self, bytes: usize) -> bool {
        const RUN: u64 = 256;
        let has_block = |size| self.blocks.range((size, 0)..=(size, u64::MAX)).next().is_some();
        let passed = self.misses_since_return > RUN
            && !self.misses_since_return.is_multiple_of(16 * RUN)
            && !block_size(bytes, self.stats.cap).is_some_and(has_block);
        self.misses_since_return += u64::from(passed);
        passed
    }

    fn remove(&mut self, size: usize, age: u64) -> Option<(Mem, Slot)> {
        self.sizes_by_age.remove(&age);
        self.stats.idle_bytes -= size;
        self.blocks.remove(&(size, age))
    }
}

impl State {
    /// A block of `size` that commands on `lane` may overwrite.
    pub fn take_block(&mut self, size: usize, lane: &Arc<Lane>) -> Option<(Mem, Slot)> {
        // The newest is likeliest to be this queue's own, and the oldest to be finished with.
        let same_size = || {
            self.pool
                .blocks
                .range((size, 0)..=(size, u64::MAX))
                .map(|(&(_, age), &(_, slot))| (age, slot))
        };
        let candidates: SmallVec<[_; 2 * TRIES]> =
            same_size().rev().take(TRIES).chain(same_size().take(TRIES)).collect();
        let found = candidates.into_iter().find(|&(_, slot)| self.try_reuse(slot, lane));
        *if found.is_some() { &mut self.pool.stats.hits } else { &mut self.pool.stats.misses } += 1;
        self.pool.misses_since_return += u64::from(found.is_none());
        self.pool.remove(size, found?.0)
    }

    /// Keeps a block, and gives those that must go to make room.
    pub fn put_block(&mut self, size: usize, mem: Mem, slot: Slot) -> SmallVec<[Mem; 2]> {
        let pool = &mut self.pool;
        pool.clock += 1;
        pool.misses_since_return = 0;
        pool.blocks.insert((size, pool.clock), (mem, slot));
        pool.sizes_by_age.insert(pool.clock, size);
        pool.stats.idle_bytes += size;
        let cap = pool.stats.cap;
        self.evict(cap)
    }

    /// Takes out the oldest blocks until at most `bytes` are left.
    pub fn evict(&mut self, bytes: usize) -> SmallVec<[Mem; 2]> {
        let mut evicted = SmallVec::new();
        while (self.pool.stats.idle_bytes > bytes || self.pool.blocks.len() > MAX_BLOCKS)
            && let Some((age, size)) = self.pool.sizes_by_age.pop_first()
            && let Some((mem, slot)) = self.pool.remove(size, age)
        {
            self.free_slot(slot);
            evicted.push(mem);
        }
        evicted
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_holds_its_buffer_and_wastes_under_six_percent() {
        for bytes in
            (1..5000).chain((12..28).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]))
        {
            let block = super::block_size(bytes, 1 << 30).unwrap();
            assert!(block >= bytes && (block - bytes) * 100 < block * 6, "{bytes} in {block}");
        }
        assert_eq!(super::block_size((1 << 28) + 1, 1 << 30), None);
        assert_eq!(super::block_size(1, 0), None);
    }
}
