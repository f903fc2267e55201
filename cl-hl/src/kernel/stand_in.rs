//! What a kernel is given in place of a view that is not a whole, aligned buffer.

use super::Shared;
use super::arg::{Data, Value};
use crate::memory::{Allocation, Span};
use crate::order::{Label, Use};
use crate::shortcut::COMMAND_COST;
use crate::{Error, MemFlags, Queue, Result};
use cl_core::Mem;
use smallvec::SmallVec;
use std::time::Duration;

pub enum StandIn<'a> {
    /// The sub-buffer that the user keeps for the view.
    Kept(&'a Mem),
    SubBuffer(Mem),
    /// For a view that is not aligned. It is copied in, and back if it is written.
    Scratch(Box<Allocation>),
}

impl StandIn<'_> {
    pub fn mem(&self) -> Option<&Mem> {
        match self {
            Self::Kept(mem) => Some(mem),
            Self::SubBuffer(mem) => Some(mem),
            Self::Scratch(scratch) => scratch.mem(),
        }
    }
}

/// A view that one or more of a launch's arguments are.
struct ViewArgument<'a> {
    view: Span<'a>,
    writes: bool,
    /// `None` if the kernel can be given the buffer itself, or an address within it.
    stand_in: Option<StandIn<'a>>,
}

/// The different views among one launch's arguments.
pub struct StandIns<'a> {
    queue: &'a Queue,
    views: SmallVec<ViewArgument<'a>, 4>,
}

/// Each argument that is a view with some bytes: its index, and its sub-buffer if one is kept.
fn buffers<'a>(
    values: &'a [Value<'a>],
) -> impl Iterator<Item = (usize, Span<'a>, Option<&'a Mem>)> {
    values.iter().enumerate().filter_map(|(index, value)| match value.data {
        Data::Buffer(span, kept) if span.bytes > 0 => Some((index, span, kept)),
        _ => None,
    })
}

fn is_same(a: &Span<'_>, b: &Span<'_>) -> bool {
    a.shares_memory(b) && a.range() == b.range()
}

impl<'a> StandIns<'a> {
    /// Makes one stand-in for each different view that needs one, as none does if the launch
    /// `is_twin`. Different views may overlap only if none of them is written.
    pub fn new(
        queue: &'a Queue,
        kernel: &Shared,
        values: &'a [Value<'a>],
        is_twin: bool,
    ) -> Result<Self> {
        let mut all = Self { queue, views: SmallVec::new() };
        for (index, view, kept) in buffers(values) {
            let (mut writes, mut alignment) = (false, 1);
            for (other, span, _) in buffers(values).filter(|(_, span, _)| span.overlaps(&view)) {
                if is_same(&span, &view) {
                    writes |= kernel.writes(other, &span);
                    alignment = alignment.max(kernel.params[other].alignment);
                } else if kernel.writes(other, &span) {
                    let (view, span) = (view.range(), span.range());
                    return Err(kernel.refuse(index, format!("has the bytes {view:?} of a buffer, which overlap the {span:?} that argument {other} may write; pass one view for both, or copy one first")));
                }
            }
            if all.views.iter().any(|known| is_same(&known.view, &view)) {
                continue;
            }
            if is_twin {
                all.views.push(ViewArgument { view, writes, stand_in: None });
                continue;
            }
            // The whole buffer can stand for its start, which saves making a sub-buffer. Not where
            // sizes matter: for `constant` memory, or to a tool that checks bounds.
            let may_pass_whole = view.offset == 0
                && buffers(values)
                    .all(|(other, span, _)| other == index || !span.shares_memory(&view))
                && !kernel.params[index].may_be_constant()
                && queue.context().0.pool.is_on();
            let stand_in = all.choose(view, kept, alignment, may_pass_whole)?;
            all.views.push(ViewArgument { view, writes, stand_in });
        }
        Ok(all)
    }

    /// The stand-in for `view`, to which the kernel's parameters want `alignment`.
    fn choose(
        &self,
        view: Span<'a>,
        kept: Option<&'a Mem>,
        alignment: usize,
        may_pass_whole: bool,
    ) -> Result<Option<StandIn<'a>>> {
        let (queue, memory) = (self.queue, view.memory);
        let is_aligned = memory.alignment >= alignment;
        let parent =
            memory.mem().filter(|_| is_aligned && view.is_aligned() && memory.has_sub_buffers());
        // Only a sub-buffer lets commands on the rest of the buffer run meanwhile.
        let may_overlap = parent.is_some() && queue.order().allows_overlap(queue.timeline());
        Ok(match (kept, parent) {
            _ if memory.svm.is_some() && view.offset.is_multiple_of(alignment) => None,
            _ if memory.svm.is_none() && is_aligned && view.is_whole() => None,
            (Some(kept), _) if is_aligned => Some(StandIn::Kept(kept)),
            _ if is_aligned && may_pass_whole && !may_overlap => None,
            (_, Some(parent)) => {
                Some(StandIn::SubBuffer(parent.create_sub_buffer(MemFlags::empty(), view.range())?))
            }
            (_, None) => Some(StandIn::Scratch(Box::new(queue.allocate(view.bytes)?))),
        })
    }

    pub fn of(&self, view: &Span<'_>) -> Option<&StandIn<'a>> {
        self.views.iter().find(|known| is_same(&known.view, view))?.stand_in.as_ref()
    }

    fn scratches(&self) -> impl Iterator<Item = (&ViewArgument<'a>, Span<'_>)> {
        self.views.iter().filter_map(|argument| match &argument.stand_in {
            Some(StandIn::Scratch(scratch)) => Some((argument, scratch.span())),
            _ => None,
        })
    }

    /// About the time that the copies to scratch memory and back take.
    pub fn copying_time(&self) -> Duration {
        let bytes_per_nanosecond = if self.queue.device().quirks().behind_bus { 500 } else { 10 };
        let time = |(argument, scratch): (&ViewArgument<'_>, Span<'_>)| {
            let copy =
                COMMAND_COST + Duration::from_nanos(scratch.bytes as u64 / bytes_per_nanosecond);
            if argument.writes { 2 * copy } else { copy }
        };
        self.scratches().map(time).sum()
    }

    /// What the launch does with the views' buffers, and with the scratch memory.
    pub fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        let may_overlap = self.queue.order().allows_overlap(self.queue.timeline());
        let views = self.views.iter().map(move |ViewArgument { view, writes, stand_in }| {
            let whole = Use::new(&view.memory.usage, *writes);
            match stand_in {
                Some(StandIn::Kept(_) | StandIn::SubBuffer(_)) if may_overlap => {
                    whole.of_sub_buffer(view.range())
                }
                _ => whole,
            }
        });
        views.chain(self.scratches().map(|(_, scratch)| scratch.memory.written()))
    }

    /// Runs `launch`, which has `uses`, between the copies to scratch memory and back, as one step.
    pub fn around(&self, uses: &[Use<'_>], launch: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.scratches().next().is_none() {
            return launch();
        }
        let _step = self.queue.order().reserve(uses)?;
        self.scratches().try_for_each(|(argument, scratch)| self.copy(argument.view, scratch))?;
        launch()?;
        let mut written = self.scratches().filter(|(argument, _)| argument.writes);
        let copied_back =
            written.try_for_each(|(argument, scratch)| self.copy(scratch, argument.view));
        // The kernel is queued, so this must not look like a lack of memory that a retry could mend.
        copied_back
            .map_err(|error| Error::system("copy a kernel's results back to its view", error))
    }

    fn copy(&self, from: Span<'_>, to: Span<'_>) -> Result<()> {
        let (Some(source), Some(target)) = (from.memory.mem(), to.memory.mem()) else {
            return Ok(());
        };
        let uses = [from.memory.read(), to.memory.written()];
        self.queue.submit(Label::Bytes("copy view", from.bytes), &uses, |queue, events| {
            queue.enqueue_copy_buffer(source, target, from.offset, to.offset, from.bytes, events)
        })
    }
}

impl Drop for StandIns<'_> {
    fn drop(&mut self) {
        for argument in &mut self.views {
            if let Some(StandIn::SubBuffer(mem)) = argument.stand_in.take() {
                self.queue.order().releases.release(mem);
            }
        }
    }
}
