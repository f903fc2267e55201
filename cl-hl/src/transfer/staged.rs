//! Transfers in chunks through reused pinned memory: while the bus moves one chunk, several
//! threads copy the next. One thread alone copies far slower than the bus moves.

use super::{DeviceRegion, Sink, Source};
use crate::order::{InPlace, Interruption, TrackedEvent};
use crate::staging::{HostBlock, LARGE_BLOCK, Lease, SMALL_BLOCK, nontemporal};
use crate::{Queue, Result};

/// The most chunks that are under way at once.
const DEPTH: usize = 8;
/// A transfer is cut into this many chunks, if they then have a size between this and a block's.
const CHUNKS: usize = 8;
const LEAST_CHUNK: usize = 1 << 20;
/// The least that is worth handing to another thread.
const LEAST_SHARE: usize = 32 << 10;

/// The blocks of one transfer, and the size of its chunks.
pub struct Chunks<'a> {
    blocks: Lease<'a>,
    size: usize,
}

impl Queue {
    /// Blocks for staging `bytes`, if enough are at hand. Unless `must_stage`, new ones are pinned
    /// only in a program that has moved enough for that to pay.
    pub(super) fn chunks_for(&self, bytes: usize, must_stage: bool) -> Option<Chunks<'_>> {
        let staging = &self.context().0.staging;
        let size = (bytes / CHUNKS).clamp(LEAST_CHUNK, LARGE_BLOCK) & !4095;
        let wanted = bytes.div_ceil(size).min(DEPTH);
        // With one block, copying and the bus would take turns.
        let least = wanted.min(2);
        let most = match staging.blocks_worth_pinning(bytes) {
            _ if must_stage => usize::MAX,
            paying if paying < least => 0,
            paying => paying,
        };
        let blocks = staging.lease(self.timeline(), bytes, wanted, most);
        (blocks.len() >= least).then_some(Chunks { blocks, size })
    }

    /// Returns once the last chunk is queued.
    pub(super) fn write_staged(
        &self,
        step: &InPlace<'_>,
        region: &DeviceRegion<'_>,
        source: &Source<'_>,
        Chunks { blocks, size }: &mut Chunks<'_>,
    ) -> Result<(), Interruption> {
        let (staging, depth) = (&self.context().0.staging, blocks.len());
        for (index, (tile, range)) in region.tiles(*size).enumerate() {
            let block = &mut blocks[index % depth];
            block.reclaim(|event| step.wait(event))?;
            let free = &*block;
            // SAFETY: no command uses the block, and the parts are apart.
            staging.share(range.len(), LEAST_SHARE, |part| unsafe {
                source.gather(range.start + part.start..range.start + part.end, free, part.start)
            });
            self.write_from_block(&tile, block)?;
        }
        Ok(())
    }

    pub(super) fn read_staged(
        &self,
        step: &InPlace<'_>,
        region: &DeviceRegion<'_>,
        sink: &Sink<'_>,
        Chunks { blocks, size }: &mut Chunks<'_>,
    ) -> Result<(), Interruption> {
        let (staging, depth) = (&self.context().0.staging, blocks.len());
        let mut unasked = region.tiles(*size);
        let mut ask_for_next = |block: &mut HostBlock| -> Result<()> {
            let Some((tile, _)) = unasked.next() else { return Ok(()) };
            self.read_into_block(&tile, block, 0)?;
            block.last_use().map_or(Ok(()), TrackedEvent::flush)
        };
        blocks.iter_mut().try_for_each(&mut ask_for_next)?;
        self.fault_in(sink, region.bytes());
        let fills_caches = region.bytes() >= CHUNKS * LARGE_BLOCK;
        for (index, (_, range)) in region.tiles(*size).enumerate() {
            let block = &mut blocks[index % depth];
            block.reclaim(|event| step.wait(event))?;
            // SAFETY: the read that filled these bytes succeeded, and no command uses the block now.
            let arrived = unsafe { std::slice::from_raw_parts(block.start(), range.len()) };
            staging.share(range.len(), LEAST_SHARE, |part| {
                let (at, bytes) = (range.start + part.start, &arrived[part]);
                // SAFETY: the parts are apart.
                unsafe {
                    if fills_caches { sink.stream(at, bytes) } else { sink.scatter(at, bytes) }
                };
                // A longer transfer pushes the block out of the caches by itself, and for a shorter
                // one the hint costs more than it saves.
                if !fills_caches && region.bytes() > SMALL_BLOCK {
                    nontemporal::demote(bytes);
                }
            });
            ask_for_next(block)?;
        }
        Ok(())
    }
}
