//! Moving many small ranges of one buffer with a kernel, in place of a command for each.

use crate::memory::{Allocation, Span};
use crate::shortcut::{COMMAND_COST, Shortcut};
use crate::transfer::CHEAP_COPY;
use crate::{DeviceKind, Kernel, MemFlags, ProgramBuilder, Queue, Result, View, WorkSize};

/// Fewer ranges are quicker as commands.
const LEAST_RANGES: usize = 32;
/// The most that is taken for the ranges' copy on the device.
const MAX_BYTES: usize = 64 << 20;

/// Ranges of one buffer, and memory in which they lie one behind the other.
pub struct PackedRanges<'a> {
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

impl<'a> PackedRanges<'a> {
    /// `None` if `spans` are to be moved by commands: they do not suit the kernel, or it is not built.
    pub fn new(
        queue: &'a Queue,
        spans: impl ExactSizeIterator<Item = Span<'a>> + Clone,
    ) -> Option<Self> {
        let first = spans.clone().next().filter(|_| spans.len() >= LEAST_RANGES)?;
        let (buffer, bytes) = (first.memory, spans.clone().map(|span| span.bytes).sum());
        let is_suitable = bytes <= MAX_BYTES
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
    pub fn pack(&self) -> Result<()> {
        self.copy(self.buffer, &self.scratch, &self.ranges)
    }

    /// Copies the places, which have all been written, to the buffer's ranges.
    pub fn unpack(&self) -> Result<()> {
        let table = Vec::from_iter(self.ranges.iter().map(|&[to, from, len]| [from, to, len]));
        self.copy(&self.scratch, self.buffer, &table)
    }

    fn copy(&self, from: &Allocation, to: &Allocation, table: &[[u64; 3]]) -> Result<()> {
        let device = self.queue.device();
        let size = match device.kind() {
            // It is always the same, since PoCL compiles for each local size, and 3.1 can abort when
            // a global size grows.
            DeviceKind::Cpu => WorkSize::new(device.compute_units().max(1) as usize).local(1),
            _ => {
                let lanes = self.kernel.limits(device)?.max_work_group_size.min(64);
                WorkSize::new(table.len() * lanes).local(lanes)
            }
        };
        let [from, to] = [from, to].map(|memory| View::<u8>::new(memory.span(), memory.bytes));
        let args = (&from, &to, &self.queue.upload(table.as_flattened())?, table.len() as u64);
        // SAFETY: each range is within both buffers, and no two overlap in either.
        unsafe { self.queue.launch(&self.kernel, size, args) }
    }
}

/// The kernel, if it is built. Without it, the ranges take that many `commands`.
fn kernel_for(queue: &Queue, commands: usize) -> Option<Kernel> {
    let context = queue.context();
    let shortcut = context.keep("cl-hl ranges", || Ok(Shortcut::<Kernel>::default())).ok()?;
    shortcut.note_loss(context, COMMAND_COST * u32::try_from(commands).ok()?, || {
        |context| {
            ProgramBuilder::new()
                .source(include_str!("ranges.cl"))
                .build(context)?
                .kernel("copy_ranges")
        }
    });
    shortcut.get().cloned()
}
