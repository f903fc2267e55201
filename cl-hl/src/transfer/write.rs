//! From the host to the device.

use super::path::{Path, Verb};
use super::{DeviceRegion, Source};
use crate::error::same_length;
use crate::order::{InPlace, Interruption, Label, TrackedEvent};
use crate::pool::retry_after_trim;
use crate::staging::{HostBlock, Room, SMALL_BLOCK};
use crate::{AsView, Error, Pod, Queue, Result};
use smallvec::SmallVec;

/// A region, and a source of its size.
pub type Write<'a> = (DeviceRegion<'a>, Source<'a>);

/// A new block with the bytes that `source` has for `region`.
fn copy_to_heap(region: &DeviceRegion<'_>, source: &Source<'_>) -> Result<HostBlock> {
    let block = retry_after_trim(|| HostBlock::on_heap(region.bytes()))?;
    // SAFETY: the block is new.
    unsafe { source.gather(0..region.bytes(), &block, 0) };
    Ok(block)
}

/// # Reading and writing
impl Queue {
    /// Copies `data` into `buffer`, which has the same length. `data` is free again on return.
    /// Up to 64 KiB are queued without waiting for earlier commands.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the lengths differ, and [`Error::Access`] if the buffer's flags
    /// forbid the host to write it.
    #[doc(alias = "clEnqueueWriteBuffer")]
    pub fn write<T: Pod>(&self, buffer: &impl AsView<Element = T>, data: &[T]) -> Result<()> {
        let view = buffer.view();
        same_length(data.len(), view.len())?;
        let Some(region) = DeviceRegion::of(view.span, self)? else { return Ok(()) };
        self.write_region(&region, &Source::of(data))
    }

    /// `source` has `region`'s size.
    pub(crate) fn write_region(
        &self,
        region: &DeviceRegion<'_>,
        source: &Source<'_>,
    ) -> Result<()> {
        region.memory.check_host_access(true)?;
        if region.overhangs() {
            let part = |(at, size)| (region.part(at, size), source.part(at, size));
            return self.write_regions(&region.ends().map(part).collect::<Vec<_>>());
        }
        // A write through the ring is one command, so it needs no reservation.
        if self.write_path(region, source) == Path::Ring
            && self.write_through_ring(region, source, |event| self.order().wait(event, None))?
        {
            return Ok(());
        }
        self.write_regions(&[(*region, *source)])
    }

    /// Makes `writes`, in the order given, as one step.
    pub(crate) fn write_regions(&self, writes: &[Write<'_>]) -> Result<()> {
        let uses: SmallVec<_, 2> =
            writes.iter().map(|(region, _)| region.memory.written()).collect();
        let in_place = |step: &InPlace<'_>| {
            writes.iter().try_for_each(|(region, source)| self.write_in_place(step, region, source))
        };
        // The outer error means that nothing was queued, so that the writes can go on in place.
        let through_heap = || {
            let copies = writes.iter().map(|(region, source)| copy_to_heap(region, source));
            let mut blocks = copies.collect::<Result<Vec<_>>>()?;
            let mut all = writes.iter().zip(&mut blocks);
            Ok(all.try_for_each(|((region, _), block)| self.write_from_block(region, block)))
        };
        self.order().run_transfer(self.timeline(), &uses, in_place, through_heap)?.unwrap_or(Ok(()))
    }

    #[inline]
    fn write_path(&self, region: &DeviceRegion<'_>, source: &Source<'_>) -> Path {
        self.path(Verb::Write, region.bytes(), source.direct().map(|(start, _)| start))
    }

    fn write_in_place(
        &self,
        step: &InPlace<'_>,
        region: &DeviceRegion<'_>,
        source: &Source<'_>,
    ) -> Result<(), Interruption> {
        let (path, direct) = (self.write_path(region, source), source.direct());
        if path == Path::Ring
            && self.write_through_ring(region, source, |event| step.wait(event))?
        {
            return Ok(());
        }
        if path == Path::Staged
            && let Some(mut chunks) = self.chunks_for(region.bytes(), direct.is_none())
        {
            return self.write_staged(step, region, source, &mut chunks);
        }
        let Some((start, pitch)) = direct else {
            return Ok(self.write_from_block(region, &mut copy_to_heap(region, source)?)?);
        };
        let (label, uses) = (Label::Bytes("write", region.bytes()), [region.memory.written()]);
        // SAFETY: the call blocks, and `source` has the region's size.
        self.submit_blocking(step, label, &uses, |queue, events| unsafe {
            region.write(queue, true, start, pitch, events)
        })
    }

    /// Queues a write of the bytes that `block` starts with.
    pub(super) fn write_from_block(
        &self,
        region: &DeviceRegion<'_>,
        block: &mut HostBlock,
    ) -> Result<()> {
        assert!(region.bytes() <= block.len());
        let (label, uses) = (Label::Bytes("write", region.bytes()), [region.memory.written()]);
        // SAFETY: the block has the region's bytes, and is neither reused nor freed before the
        // command has ended.
        let event = self.submit_tracked(label, &uses, |queue, events| unsafe {
            region.write(queue, false, block.start(), region.packed(), events)
        })?;
        block.use_until(event).flush()
    }

    /// False if the write must take another path. If the ring is full, `wait` waits for room.
    #[inline]
    fn write_through_ring<E: From<Error>>(
        &self,
        region: &DeviceRegion<'_>,
        source: &Source<'_>,
        wait: impl Fn(&TrackedEvent) -> Result<(), E>,
    ) -> Result<bool, E> {
        let (timeline, bytes) = (self.timeline(), region.bytes());
        let slice = loop {
            match self.ring().take(timeline, bytes) {
                Room::Free(slice) => break slice,
                Room::Busy { number, may_grow } if self.make_room(number, may_grow, &wait)? => {}
                Room::Busy { .. } => return Ok(false),
            }
        };
        // SAFETY: this part of the block is this write's alone.
        unsafe { source.gather(0..bytes, slice.block(), slice.offset) };
        let start = slice.block().start().wrapping_add(slice.offset);
        // A write to an idle queue is often waited for, and its own event is the quickest way.
        let wants_event = self.order().polls() && timeline.is_idle();
        let (label, uses) = (Label::Bytes("write", bytes), [region.memory.written()]);
        // SAFETY: the ring keeps these bytes as they are until the command has ended.
        self.submit_with(label, &uses, wants_event, |queue, events| unsafe {
            region.write(queue, false, start, region.packed(), events)
        })?;
        Ok(true)
    }

    /// Frees the ring's oldest segment, which commands up to `number` use, or adds one. False if
    /// that would take a wait that might never end.
    #[cold]
    fn make_room<E: From<Error>>(
        &self,
        number: u64,
        may_grow: bool,
        wait: impl Fn(&TrackedEvent) -> Result<(), E>,
    ) -> Result<bool, E> {
        let (order, timeline) = (self.order(), self.timeline());
        if !timeline.has_ended(number) {
            // Each segment gets a marker behind it, so that it can be waited for alone.
            order.fence(timeline)?.flush()?;
            order.refresh(timeline, number);
            if timeline.has_ended(number) {
                return Ok(true);
            }
        }
        if may_grow {
            let staging = &self.context().0.staging;
            self.ring().grow(retry_after_trim(|| staging.new_block(self.device(), SMALL_BLOCK))?);
            return Ok(true);
        }
        order
            .event_behind(timeline, number)?
            .map_or(Ok(false), |oldest| wait(&oldest).map(|()| true))
    }
}
