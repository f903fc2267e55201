//! Many ranges in one call.
//!
//! A command costs as much as moving tens of kilobytes. So ranges that lie close together are read
//! as one, and ranges that follow one another are written as one.

use super::{Area, Source};
use crate::error::same_length;
use crate::memory::Span;
use crate::order::Label;
use crate::{Pod, Queue, Result, View};

/// A read goes over a gap of up to this many bytes rather than start a new command.
const GAP: usize = 16 << 10;
/// Ranges above this gain nothing from being joined.
const SMALL: usize = 64 << 10;
/// The most bytes that are read for one wait.
const ROUND: usize = 4 << 20;

impl Queue {
    /// Writes each slice to its view, in the order given. Nothing is written unless every length
    /// matches.
    pub fn write_many<'a, 'b, T: Pod>(
        &self,
        writes: impl IntoIterator<Item = (View<'a, T>, &'b [T])>,
    ) -> Result<()> {
        let writes = self.checked(writes, true, |data| bytemuck::cast_slice::<T, u8>(data))?;
        for run in writes.chunk_by(|(a, _), (b, _)| {
            a.shares_memory(b) && a.range().end == b.offset && a.bytes.max(b.bytes) <= SMALL
        }) {
            let (first, last) = (run[0].0, run[run.len() - 1].0);
            let Some(area) = Area::of(first.part(0, last.range().end - first.offset), self)? else {
                continue;
            };
            match run {
                [(_, data)] => self.write_area(&area, &Source::of(data)),
                _ => self.write_area(
                    &area,
                    &Source::Pieces(
                        &run.iter()
                            .map(|(span, data)| (span.offset - first.offset, *data))
                            .collect::<Vec<_>>(),
                    ),
                ),
            }?;
        }
        Ok(())
    }

    /// Reads each view into its slice. Small ones share one wait for every 4 MiB that is moved.
    ///
    /// ```
    /// # let queue = cl_hl::Queue::new()?;
    /// let buffer = queue.upload(&[1, 2, 3, 4, 5])?;
    /// let (mut head, mut tail) = ([0; 1], [0; 2]);
    /// queue.read_many([(buffer.slice(..1)?, &mut head[..]), (buffer.slice(3..)?, &mut tail[..])])?;
    /// assert_eq!((head, tail), ([1], [4, 5]));
    /// # Ok::<(), cl_hl::Error>(())
    /// ```
    pub fn read_many<'a, 'b, T: Pod>(
        &self,
        reads: impl IntoIterator<Item = (View<'a, T>, &'b mut [T])>,
    ) -> Result<()> {
        let mut reads =
            self.checked(reads, false, |into| bytemuck::cast_slice_mut::<T, u8>(into))?;
        for (span, into) in reads.extract_if(.., |(span, _)| span.bytes > SMALL) {
            self.read(&View::<u8>::new(span, span.bytes), into)?;
        }
        reads.sort_by_key(|(span, _)| (std::ptr::from_ref(span.memory), span.offset));
        let mut rest = &mut reads[..];
        while !rest.is_empty() {
            let done = self.read_round(rest)?;
            rest = &mut rest[done..];
        }
        Ok(())
    }

    /// Checks every pair, and gives those that are not empty as bytes.
    fn checked<'a, T: Pod, H: AsRef<[T]>, B>(
        &self,
        pairs: impl IntoIterator<Item = (View<'a, T>, H)>,
        writes: bool,
        as_bytes: impl Fn(H) -> B,
    ) -> Result<Vec<(Span<'a>, B)>> {
        let mut checked = Vec::new();
        for (view, host) in pairs {
            let len = host.as_ref().len();
            if writes { same_length(len, view.len()) } else { same_length(view.len(), len) }?;
            view.span.memory.check_host_access(writes)?;
            if view.span.mem_for(self)?.is_some() {
                checked.push((view.span, as_bytes(host)));
            }
        }
        Ok(checked)
    }

    /// Reads as many of the sorted `reads` as one block holds, and tells how many.
    fn read_round(&self, reads: &mut [(Span<'_>, &mut [u8])]) -> Result<usize> {
        // What each command reads and where in the block it lands; and where each range does.
        let (mut commands, mut places) = (Vec::<(Span<'_>, usize)>::new(), Vec::new());
        let mut filled = 0;
        for (span, _) in reads.iter() {
            let near = commands.last().is_some_and(|(last, _)| {
                last.shares_memory(span) && span.offset <= last.range().end + GAP
            });
            if filled + GAP + span.bytes > ROUND {
                break;
            }
            if !near {
                commands.push((*span, filled));
            }
            if let Some((last, at)) = commands.last_mut() {
                last.bytes = last.bytes.max(span.range().end - last.offset);
                places.push(*at + span.offset - last.offset);
                filled = *at + last.bytes;
            }
        }

        let mut lease = self.lease_whole(filled)?;
        let block = lease.first();
        self.reclaim(block)?;
        for (span, at) in commands {
            let Some(area) = Area::of(span, self)? else { continue };
            // On a queue out of order, each waits for the last, so that the last covers them all.
            let ordered = block
                .busy
                .clone()
                .filter(|_| !self.is_in_order())
                .map(|mark| self.after(&crate::Event::new(self.context(), mark)));
            let start = block.start().wrapping_add(at);
            // SAFETY: the block has `filled` bytes, and is busy until its last command has ended.
            let read = |queue: &_, events: cl_core::Events<'_>| unsafe {
                area.read(queue, false, start, area.packed(), events)
            };
            block.busy = Some(ordered.as_ref().unwrap_or(self).submit_marked(
                Label::Bytes("read", span.bytes),
                &[span.memory.read()],
                read,
            )?);
        }
        self.reclaim(block)?;
        // SAFETY: the reads succeeded, and together they filled these bytes.
        let arrived = unsafe { std::slice::from_raw_parts(block.start(), filled) };
        reads
            .iter_mut()
            .zip(&places)
            .for_each(|((_, into), &at)| into.copy_from_slice(&arrived[at..at + into.len()]));
        Ok(places.len())
    }
}
