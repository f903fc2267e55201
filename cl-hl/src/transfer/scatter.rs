//! Moving many small ranges of one buffer with a kernel, in place of a command for each.

use super::path::CHEAP_COPY;
use crate::memory::{Allocation, Span};
use crate::shortcut::{COMMAND_COST, Shortcut};
use crate::{DeviceKind, Kernel, MemFlags, ProgramBuilder, Queue, Result, View};
use std::sync::Arc;

/// Fewer ranges are quicker as commands.
const LEAST_RANGES: usize = 32;
/// The most that is taken for the ranges' copy on the device.
const MAX_BYTES: usize = 64 << 20;

/// Ranges of one buffer, and memory in which they lie one behind the other.
pub struct Gathered<'a> {
    queue: &'a Queue,
    kernel: Kernel,
    buffer: &'a Allocation,
    scratch: Allocation,
    /// Each range's start in the buffer, its start in `scratch`, and its length.
    ranges: Vec<[u64; 3]>,
}

fn are_disjoint<'a>(spans: impl Iterator<Item = Span<'a>>) -> bool {
    let mut ranges = Vec::from_iter(spans.map(|span| span.range()));
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.array_windows().all(|[before, after]| before.end <= after.start)
}

impl<'a> Gathered<'a> {
    /// `None` if `spans` are to be moved by commands: they do not suit the kernel, or it is not built.
    pub fn new(
        queue: &'a Queue,
        spans: impl ExactSizeIterator<Item = Span<'a>> + Clone,
    ) -> Option<Self> {
        let first = spans.clone().next().filter(|_| spans.len() >= LEAST_RANGES)?;
        let (buffer, bytes) = (first.memory, spans.clone().map(|span| span.bytes).sum());
        let is_suitable = bytes <= MAX_BYTES
            && queue.device().quirks().compiler.builds_in_background
            && !buffer.flags.intersects(MemFlags::READ_ONLY | MemFlags::WRITE_ONLY)
            && spans.clone().all(|span| span.shares_memory(&first) && span.bytes <= CHEAP_COPY)
            && are_disjoint(spans.clone());
        let kernel = is_suitable.then(|| kernel_for(queue, spans.len()))??;
        let mut end = 0;
        let ranges = spans.map(|span| {
            end += span.bytes;
            [span.offset, end - span.bytes, span.bytes].map(|number| number as u64)
        });
        // Commands need no memory on the device, so a lack of it is no error here.
        Some(Self {
            queue,
            kernel,
            buffer,
            scratch: queue.allocate(bytes).ok()?,
            ranges: ranges.collect(),
        })
    }

    /// The place of the bytes at `offset` within range number `index`.
    pub fn place(&self, index: usize, offset: usize, bytes: usize) -> Span<'_> {
        self.scratch.span().part(self.ranges[index][1] as usize + offset, bytes)
    }

    /// Copies the buffer's ranges to their places.
    pub fn gather(&self) -> Result<()> {
        self.copy(self.buffer, &self.scratch, &self.ranges)
    }

    /// Copies the places, which have all been written, to the buffer's ranges.
    pub fn scatter(&self) -> Result<()> {
        let table = Vec::from_iter(self.ranges.iter().map(|&[to, from, len]| [from, to, len]));
        self.copy(&self.scratch, self.buffer, &table)
    }

    fn copy(&self, from: &Allocation, to: &Allocation, table: &[[u64; 3]]) -> Result<()> {
        let lanes: u32 = if self.queue.device().kind() == DeviceKind::Cpu { 1 } else { 64 };
        let [from, to] = [from, to].map(|memory| View::<u8>::new(memory.span(), memory.bytes));
        let args = (&from, &to, &self.queue.upload(table.as_flattened())?, lanes);
        // SAFETY: each range is within both buffers, and no two overlap in either.
        unsafe { self.queue.launch(&self.kernel, table.len() * lanes as usize, args) }
    }
}

/// The kernel, if it is built. Otherwise this notes the cost of as many `commands`.
fn kernel_for(queue: &Queue, commands: usize) -> Option<Kernel> {
    let context = queue.context();
    let shortcut = context.keep("cl-hl ranges", || Ok(Arc::<Shortcut<Kernel>>::default())).ok()?;
    // A build may release objects, which is forbidden while a user event is unset.
    if shortcut.get().is_none() && !queue.order().has_unset_user_event() {
        shortcut.note_loss(COMMAND_COST * u32::try_from(commands).ok()?, || {
            let (context, recipe) =
                (context.clone(), ProgramBuilder::new().source(include_str!("scatter.cl")));
            move || recipe.build(&context)?.kernel("copy_ranges")
        });
    }
    shortcut.get().cloned()
}
