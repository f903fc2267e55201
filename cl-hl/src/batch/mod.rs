//! Many ranges in one call.
//!
//! A command costs as much as moving tens of kilobytes. So ranges that lie close together are read
//! as one, and ranges that follow one another are written as one. Many that remain go
//! through `ranges`.

mod ranges;

use crate::error::same_length;
use crate::memory::Span;
use crate::staging::LARGE_BLOCK;
use crate::transfer::{CHEAP_COPY, DeviceRegion, Read, Sink, Source};
use crate::{Error, Pod, Queue, Result, View};
use ranges::PackedRanges;

/// A read goes over a gap of up to this many bytes rather than start a new command.
const GAP: usize = 16 << 10;

/// Ranges that one command moves: all of their bytes, and each slice with its offset in those.
struct Run<'a, S> {
    span: Span<'a>,
    pieces: Vec<(usize, S)>,
}

/// Joins each small range to the run of small ones before it, if `may_join` that run and the range.
fn runs<'a, S>(
    ranges: Vec<(Span<'a>, S)>,
    may_join: impl Fn(&Span<'_>, &Span<'_>) -> bool,
) -> Vec<Run<'a, S>> {
    let (mut runs, mut last_was_small) = (Vec::<Run<'a, S>>::new(), false);
    for (span, slice) in ranges {
        let is_small = span.bytes <= CHEAP_COPY;
        match runs
            .last_mut()
            .filter(|run| is_small && last_was_small && run.span.shares_memory(&span))
        {
            Some(run) if may_join(&run.span, &span) => {
                run.span.bytes = run.span.bytes.max(span.range().end - run.span.offset);
                run.pieces.push((span.offset - run.span.offset, slice));
            }
            _ => runs.push(Run { span, pieces: vec![(0, slice)] }),
        }
        last_was_small = is_small;
    }
    runs
}

/// The pieces of each of `runs`, with their places in `packed`.
fn in_places<'a, S: AsRef<[u8]>>(
    packed: &'a PackedRanges<'_>,
    runs: impl Iterator<Item = impl IntoIterator<Item = (usize, S)>>,
) -> Vec<(Span<'a>, S)> {
    let mut all = Vec::new();
    for (index, pieces) in runs.enumerate() {
        let placed = |(offset, slice): (usize, S)| {
            (packed.place(index, offset, slice.as_ref().len()), slice)
        };
        all.extend(pieces.into_iter().map(placed));
    }
    all
}

/// # Many small transfers
impl Queue {
    /// Writes each slice to its view, in the order given. Nothing is written unless every length
    /// matches.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`], or [`Error::Access`] if flags forbid the host to write a buffer.
    pub fn write_many<'a, 'b, T: Pod>(
        &self,
        writes: impl IntoIterator<Item = (View<'a, T>, &'b [T])>,
    ) -> Result<()> {
        let writes = self.checked(writes, true, |data| bytemuck::cast_slice::<T, u8>(data))?;
        self.write_ranges(writes)
    }

    fn write_ranges(&self, writes: Vec<(Span<'_>, &[u8])>) -> Result<()> {
        let runs = runs(writes, |run, next| run.range().end == next.offset);
        if let Some(packed) = PackedRanges::new(self, runs.iter().map(|run| run.span)) {
            self.write_ranges(in_places(
                &packed,
                runs.iter().map(|run| run.pieces.iter().copied()),
            ))?;
            return packed.unpack();
        }
        let mut writes = Vec::with_capacity(runs.len());
        for Run { span, pieces } in &runs {
            let source = if let [(_, data)] = pieces[..] {
                Source::of(data)
            } else {
                Source::Pieces(pieces)
            };
            writes.extend(DeviceRegion::of(*span, self)?.map(|region| (region, source)));
        }
        self.write_regions(&writes)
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
    ///
    /// # Errors
    /// [`Error::LengthMismatch`], or [`Error::Access`] if flags forbid the host to read a buffer.
    pub fn read_many<'a, 'b, T: Pod>(
        &self,
        reads: impl IntoIterator<Item = (View<'a, T>, &'b mut [T])>,
    ) -> Result<()> {
        self.read_ranges(
            self.checked(reads, false, |into| bytemuck::cast_slice_mut::<T, u8>(into))?,
        )
    }

    fn read_ranges(&self, mut reads: Vec<(Span<'_>, &mut [u8])>) -> Result<()> {
        reads.sort_by_key(|(span, _)| {
            (span.bytes > CHEAP_COPY, std::ptr::from_ref(span.memory), span.offset)
        });
        let is_near = |run: &Span<'_>, next: &Span<'_>| {
            next.offset <= run.range().end + GAP && next.range().end - run.offset <= LARGE_BLOCK
        };
        let runs = runs(reads, is_near);
        if let Some(packed) = PackedRanges::new(self, runs.iter().map(|run| run.span)) {
            match packed.pack() {
                // Unlike a launch, a read can go ahead of another thread's `with_raw`.
                Err(Error::Deadlock { .. }) => {}
                outcome => {
                    outcome?;
                    return self
                        .read_ranges(in_places(&packed, runs.into_iter().map(|run| run.pieces)));
                }
            }
        }
        let mut commands = Vec::<Read<'_>>::new();
        for Run { span, mut pieces } in runs {
            let sink = match pieces.len() {
                1 => Sink::of(pieces.remove(0).1),
                _ => Sink::pieces(pieces),
            };
            commands.extend(DeviceRegion::of(span, self)?.map(|region| (region, sink)));
        }
        self.read_regions(&commands)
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
}
