//! Filling with an element of any size.

use crate::memory::Span;
use crate::order::Label;
use crate::{AsView, Pod, Queue, Result};
use cl_core::Mem;

/// The widest pattern that OpenCL takes.
const MAX_PATTERN: usize = 128;
/// Below this, the extra commands for ragged ends cost more than a wide pattern saves.
const WORTH_WIDENING: usize = 256 << 10;
/// From here, copies beat a pattern that is wider than the driver likes.
const WORTH_COPYING: usize = 64 << 20;
/// What a fill by copies starts from.
const SEED: usize = 64 << 10;

/// # Copying and filling
impl Queue {
    /// Sets every element of `buffer` to `value`.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias("clEnqueueFillBuffer", "clEnqueueSVMMemFill"))]
    pub fn fill<T: Pod>(&self, buffer: &impl AsView<Element = T>, value: T) -> Result<()> {
        self.fill_bytes(buffer.view().span, bytemuck::bytes_of(&value))
    }

    /// Repeats `element` over `span`, which is a whole number of them.
    pub(crate) fn fill_bytes(&self, span: Span<'_>, element: &[u8]) -> Result<()> {
        let Some(mem) = span.mem_for(self)? else { return Ok(()) };
        let repeats = |&period: &usize| {
            element.len().is_multiple_of(period)
                && element[period..] == element[..element.len() - period]
        };
        let period = (0..=MAX_PATTERN.ilog2()).map(|bit| 1 << bit).find(repeats);
        let quirks = self.device().quirks();
        let is_quick = |period| period <= quirks.fill_width || span.bytes < WORTH_COPYING;
        match period.filter(|&period| {
            span.offset.is_multiple_of(period)
                && is_quick(period)
                && span.range().end < quirks.fill_reach
        }) {
            Some(period) => self.fill_by_pattern(span, mem, &element[..period]),
            None => self.fill_by_copies(span, mem, element),
        }
    }

    fn fill_by_pattern(&self, span: Span<'_>, mem: &Mem, period: &[u8]) -> Result<()> {
        let quirks = self.device().quirks();
        let widens =
            span.bytes >= WORTH_WIDENING && !(quirks.sets_bytes_quickly && period.len() == 1);
        let widest = if widens { quirks.fill_width.max(period.len()) } else { period.len() };
        let mut pattern = [0; MAX_PATTERN];
        pattern[..widest]
            .chunks_exact_mut(period.len())
            .for_each(|chunk| chunk.copy_from_slice(period));
        let (start, end) = (span.offset, span.range().end);
        let cuts = [start, start.next_multiple_of(widest), end - end % widest, end];
        let uses = [span.memory.written()];
        let parts = cuts.array_windows().flat_map(|&[from, to]| {
            let offsets = (from..to).step_by(quirks.longest_fill);
            offsets.map(move |offset| (offset, quirks.longest_fill.min(to - offset)))
        });
        let _step = (parts.clone().count() > 1).then(|| self.order().reserve(&uses)).transpose()?;
        for (offset, size) in parts {
            let pattern = &pattern[..1 << (offset | size | widest).trailing_zeros()];
            self.submit_with(
                Label::Bytes("fill", size),
                &uses,
                quirks.fill_needs_event,
                |queue, events| queue.enqueue_fill_buffer(mem, pattern, offset, size, events),
            )?;
        }
        Ok(())
    }

    /// Copies a few elements in, and then doubles what is there.
    fn fill_by_copies(&self, span: Span<'_>, mem: &Mem, element: &[u8]) -> Result<()> {
        let seed = self.upload(&element.repeat((SEED.min(span.bytes) / element.len()).max(1)))?;
        let uses = [seed.memory.read(), span.memory.written()];
        let _step = self.order().reserve(&uses)?;
        let mut done = 0;
        while done < span.bytes {
            let (source, offset, ready) = match seed.memory.mem() {
                Some(seed_mem) if done == 0 => (seed_mem, 0, seed.len()),
                _ => (mem, span.offset, done),
            };
            let size = ready.min(span.bytes - done);
            self.submit(Label::Bytes("fill", size), &uses, |queue, events| {
                queue.enqueue_copy_buffer(source, mem, offset, span.offset + done, size, events)
            })?;
            done += size;
        }
        Ok(())
    }
}
