//! From the device to the host.

use super::path::{Path, Verb};
use super::{DeviceRegion, Sink};
use crate::error::same_length;
use crate::order::{InPlace, Interruption, Label, TrackedEvent, Use};
use crate::pool::retry_after_trim;
use crate::staging::{HostBlock, LARGE_BLOCK, pages};
use crate::{AsView, Error, Pod, Queue, Result};
use smallvec::SmallVec;

/// A region, and a sink of its size.
pub type Read<'a> = (DeviceRegion<'a>, Sink<'a>);

fn bytes_of(reads: &[Read<'_>]) -> usize {
    reads.iter().map(|(region, _)| region.bytes()).sum()
}

/// The memory of a download that failed, which the driver may still write.
struct Unfinished<T: Pod>(#[expect(dead_code, reason = "it owns the memory")] Vec<T>);

// SAFETY: a `Pod` is plain bytes, and they are only ever freed.
unsafe impl<T: Pod> Send for Unfinished<T> {}

/// # Reading and writing
impl Queue {
    /// Waits for the commands on `buffer`, and copies it to `into`, which has the same length.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if the lengths differ, and [`Error::Access`] if the buffer's flags
    /// forbid the host to read it.
    #[doc(alias = "clEnqueueReadBuffer")]
    pub fn read<T: Pod>(&self, buffer: &impl AsView<Element = T>, into: &mut [T]) -> Result<()> {
        let view = buffer.view();
        same_length(view.len(), into.len())?;
        let Some(region) = DeviceRegion::of(view.span, self)? else { return Ok(()) };
        self.read_region(&region, Sink::of(into))
    }

    /// Waits for the commands on `buffer`, and copies it to a new `Vec`.
    ///
    /// # Errors
    /// [`Error::Access`] if the buffer's flags forbid the host to read it.
    pub fn download<T: Pod>(&self, buffer: &impl AsView<Element = T>) -> Result<Vec<T>> {
        let view = buffer.view();
        self.download_region(DeviceRegion::of(view.span, self)?, view.len())
    }

    /// `region` has the bytes of `len` elements without gaps, or is `None` if they have none.
    pub(crate) fn download_region<T: Pod>(
        &self,
        region: Option<DeviceRegion<'_>>,
        len: usize,
    ) -> Result<Vec<T>> {
        let mut data = retry_after_trim(|| pages::with_capacity::<T>(len))?;
        if let Some(region) = region {
            region.memory.check_host_access(false)?;
            let path = self.path(Verb::Download, region.bytes(), Some(data.as_ptr().cast()));
            if path == Path::IntoResult {
                pages::fault_in_while_quick(&mut data);
            }
            let start = data.as_mut_ptr().cast::<u8>();
            if path != Path::IntoResult {
                self.read_region(
                    &region,
                    Sink::fresh(&mut data.spare_capacity_mut()[..len], region.size),
                )?;
            } else if let Err(error) = self.even_amid_foreign_work(&[region.memory.read()], || {
                // SAFETY: `data` has room for the region. It is untouched until the command has
                // ended, and the timeline keeps it if that is not known.
                let event = unsafe { self.start_read(&region, start) }?;
                self.order().wait(&event, None)
            }) {
                self.timeline().keep_until_ended(Unfinished(data), 0);
                return Err(error);
            }
        }
        // SAFETY: the read succeeded, so it wrote every byte, and any bytes make a `Pod`.
        unsafe { data.set_len(len) };
        Ok(data)
    }

    /// `sink` has `region`'s size.
    pub(crate) fn read_region(&self, region: &DeviceRegion<'_>, sink: Sink<'_>) -> Result<()> {
        region.memory.check_host_access(false)?;
        if !region.overhangs() {
            return self.read_regions(&[(*region, sink)]);
        }
        let part = |(at, size)| (region.part(at, size), sink.part(at, size));
        self.read_regions(&region.ends().map(part).collect::<Vec<_>>())
    }

    /// Makes `reads` as one step.
    pub(crate) fn read_regions(&self, reads: &[Read<'_>]) -> Result<()> {
        let uses: SmallVec<_, 2> = reads.iter().map(|(region, _)| region.memory.read()).collect();
        let wait = |event: &TrackedEvent| self.order().wait(event, None);
        let through_heap = || {
            let mut block = retry_after_trim(|| HostBlock::on_heap(bytes_of(reads)))?;
            self.start_reads(reads, &mut block).map(|()| block)
        };
        self.even_amid_foreign_work(&uses, || match reads {
            // This is one command, so it needs no reservation.
            [only] if self.read_path(only) == Path::Bounce => self.bounce(reads, wait),
            _ => {
                let queued = self.order().run_transfer(
                    self.timeline(),
                    &uses,
                    |step| self.read_in_place(step, reads),
                    through_heap,
                )?;
                queued.map_or(Ok(()), |mut block| deliver(reads, &mut block, wait))
            }
        })
    }

    /// Runs `read`, which ends before it returns. If it is within one `with_raw` and needs memory
    /// of another that waits for this thread, it goes ahead of the rest of that one's work.
    fn even_amid_foreign_work(
        &self,
        uses: &[Use<'_>],
        read: impl Fn() -> Result<()>,
    ) -> Result<()> {
        match read() {
            Err(Error::Deadlock { .. }) => {
                let _step = self.order().reserve_amid_foreign(uses)?;
                read()
            }
            outcome => outcome,
        }
    }

    fn read_path(&self, (region, sink): &Read<'_>) -> Path {
        self.path(Verb::Read, region.bytes(), sink.direct().map(|(start, _)| start.cast_const()))
    }

    fn read_in_place(
        &self,
        step: &InPlace<'_>,
        mut reads: &[Read<'_>],
    ) -> Result<(), Interruption> {
        while let [first, ..] = reads {
            // Small reads that follow one another share a block, and so a wait.
            let mut bytes = 0;
            let fits = |read: &&Read<'_>| {
                bytes += read.0.bytes();
                bytes <= LARGE_BLOCK && self.read_path(read) == Path::Bounce
            };
            let count = reads.iter().take_while(fits).count();
            match count {
                0 => self.read_large(step, first)?,
                _ => self.bounce(&reads[..count], |event| step.wait(event))?,
            }
            reads = &reads[count.max(1)..];
        }
        Ok(())
    }

    fn read_large(&self, step: &InPlace<'_>, read: &Read<'_>) -> Result<(), Interruption> {
        let (region, sink) = read;
        if self.read_path(read) == Path::Staged
            && let Some(mut chunks) = self.chunks_for(region.bytes(), false)
        {
            return self.read_staged(step, region, sink, &mut chunks);
        }
        self.fault_in(sink, region.bytes());
        let (start, pitch) = sink.direct().expect("pieces fit a block, and are bounced");
        let (label, uses) = (Label::Bytes("read", region.bytes()), [region.memory.read()]);
        // SAFETY: the call blocks, and `sink` has the region's size.
        self.submit_blocking(step, label, &uses, |queue, events| unsafe {
            region.read(queue, true, start, pitch, events)
        })
    }

    /// Touches the pages of a large `sink` of `bytes` in new memory, on several threads.
    pub(super) fn fault_in(&self, sink: &Sink<'_>, bytes: usize) {
        let staging = &self.context().0.staging;
        if sink.is_fresh && staging.threads > 1 && bytes >= 2 * pages::HUGE_PAGE {
            // SAFETY: each page is touched once, and nothing has started to arrive in the sink.
            staging.fault_in(bytes, |at| unsafe { sink.scatter(at, &[0]) });
        }
    }

    /// Makes `reads`, which fit a large block, through one block.
    fn bounce<E: From<Error>>(
        &self,
        reads: &[Read<'_>],
        wait: impl FnOnce(&TrackedEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        let bytes = bytes_of(reads);
        let mut lease = self.context().0.staging.lease(self.timeline(), bytes, 1, usize::MAX);
        let block = match lease.first_mut() {
            Some(block) => block,
            None => &mut retry_after_trim(|| HostBlock::on_heap(bytes))?,
        };
        self.start_reads(reads, block)?;
        deliver(reads, block, wait)
    }

    /// Queues `reads` into `block`, one behind the other.
    fn start_reads(&self, reads: &[Read<'_>], block: &mut HostBlock) -> Result<()> {
        let mut at = 0;
        for (region, _) in reads {
            self.read_into_block(region, block, at)?;
            at += region.bytes();
        }
        Ok(())
    }

    /// Queues a read of `region` to offset `at` of `block`, which only this queue is using.
    pub(super) fn read_into_block(
        &self,
        region: &DeviceRegion<'_>,
        block: &mut HostBlock,
        at: usize,
    ) -> Result<()> {
        assert!(at + region.bytes() <= block.len());
        // Out of order, each waits for the one before, so that the last event stands for them all.
        let ordered =
            block.last_use().filter(|_| !self.is_in_order()).map(|last| self.after_tracked([last]));
        // SAFETY: the region fits, and the block is neither read, reused nor freed before the
        // command has ended.
        let event = unsafe {
            ordered.as_ref().unwrap_or(self).start_read(region, block.start().wrapping_add(at))
        }?;
        block.use_until(event);
        Ok(())
    }

    /// # Safety
    /// `start` has room for the region's bytes, which nothing else touches until the command has ended.
    pub(super) unsafe fn start_read(
        &self,
        region: &DeviceRegion<'_>,
        start: *mut u8,
    ) -> Result<TrackedEvent> {
        let (label, uses) = (Label::Bytes("read", region.bytes()), [region.memory.read()]);
        // SAFETY: by the contract.
        self.submit_tracked(label, &uses, |queue, events| unsafe {
            region.read(queue, false, start, region.packed(), events)
        })
    }
}

/// Has `wait` wait for `reads`, which were queued into `block`, and copies them to their sinks.
fn deliver<E>(
    reads: &[Read<'_>],
    block: &mut HostBlock,
    wait: impl FnOnce(&TrackedEvent) -> Result<(), E>,
) -> Result<(), E> {
    block.reclaim(wait)?;
    let mut start = block.start();
    for (region, sink) in reads {
        // SAFETY: the read that filled these bytes succeeded, no command uses the block now, and
        // only this thread has the sinks.
        unsafe { sink.scatter(0, std::slice::from_raw_parts(start, region.bytes())) };
        start = start.wrapping_add(region.bytes());
    }
    Ok(())
}
