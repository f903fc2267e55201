//! The host's side of a transfer, seen as one run of packed bytes.

use super::region::packed;
use crate::staging::{HostBlock, nontemporal};
use crate::{Layout, Pod, Result};
use cl_core::Pitch;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A box of bytes within host memory.
#[derive(Clone, Copy)]
pub struct HostBox {
    size: [usize; 3],
    pitch: Pitch,
}

impl HostBox {
    fn solid(size: [usize; 3]) -> Self {
        Self { size, pitch: packed(size) }
    }

    /// The first byte and the shape of a box of `size` elements in a slice of `len`.
    fn locate<T>(layout: Layout, size: [usize; 3], len: usize) -> Result<Option<(usize, Self)>> {
        Ok(layout.locate::<T>(size, len)?.map(|(start, pitch)| {
            (start, Self { size: [size[0] * size_of::<T>(), size[1], size[2]], pitch })
        }))
    }

    /// The offset and the shape of the box of `size` at `at` within it.
    fn part(&self, at: [usize; 3], size: [usize; 3]) -> (usize, Self) {
        assert!((0..3).all(|axis| at[axis] + size[axis] <= self.size[axis]));
        (at[0] + at[1] * self.pitch.row + at[2] * self.pitch.slice, Self { size, ..*self })
    }

    /// Gives `run` each unbroken part of the packed bytes `range`: its offset in memory, its
    /// offset within `range`, and its length.
    #[inline]
    fn runs(&self, range: Range<usize>, mut run: impl FnMut(usize, usize, usize)) {
        let [width, height, depth] = self.size;
        assert!(range.end <= width * height * depth, "a transfer's two sides have one size");
        if self.pitch == packed(self.size) {
            return run(range.start, 0, range.len());
        }
        let mut at = range.start;
        while at < range.end {
            let (x, row) = (at % width, at / width);
            let len = (width - x).min(range.end - at);
            run(
                x + row % height * self.pitch.row + row / height * self.pitch.slice,
                at - range.start,
                len,
            );
            at += len;
        }
    }
}

/// What a write takes its bytes from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Boxed(&'a [u8], HostBox),
    /// Slices that follow one another, each with the offset at which it starts.
    Pieces(&'a [(usize, &'a [u8])]),
}

impl<'a> Source<'a> {
    /// `data` is not empty.
    #[inline]
    pub fn of<T: Pod>(data: &'a [T]) -> Self {
        Self::solid(data, [size_of_val(data), 1, 1])
    }

    /// `data` is a packed box of `size`.
    #[inline]
    pub fn solid<T: Pod>(data: &'a [T], size: [usize; 3]) -> Self {
        Self::Boxed(bytemuck::cast_slice(data), HostBox::solid(size))
    }

    /// A box of `size` elements in `data`, unless it is empty.
    pub fn boxed<T: Pod>(data: &'a [T], layout: Layout, size: [usize; 3]) -> Result<Option<Self>> {
        Ok(HostBox::locate::<T>(layout, size, data.len())?
            .map(|(start, shape)| Self::Boxed(&bytemuck::cast_slice(data)[start..], shape)))
    }

    /// The box of `size` at `at` within it.
    pub fn part(&self, at: [usize; 3], size: [usize; 3]) -> Self {
        let Self::Boxed(bytes, shape) = self else { unreachable!("pieces are one row") };
        let (start, shape) = shape.part(at, size);
        Self::Boxed(&bytes[start..], shape)
    }

    /// Its start and pitch, if a driver can read it as it is.
    pub fn direct(&self) -> Option<(*const u8, Pitch)> {
        match self {
            Self::Boxed(bytes, shape) => Some((bytes.as_ptr(), shape.pitch)),
            Self::Pieces(_) => None,
        }
    }

    /// Copies the packed bytes `range` to offset `at` of `block`.
    ///
    /// # Safety
    /// Nothing else uses that part of the block meanwhile.
    #[inline]
    pub unsafe fn gather(&self, range: Range<usize>, block: &HostBlock, at: usize) {
        let total = range.len();
        // SAFETY: each part lies within `range`, and so within that part of the block.
        let copy = |part: &[u8], within: usize| unsafe { block.copy_in(at + within, part, total) };
        match self {
            Self::Boxed(bytes, shape) => {
                shape.runs(range, |from, at, len| copy(&bytes[from..from + len], at))
            }
            Self::Pieces(pieces) => {
                let first =
                    pieces.partition_point(|(start, piece)| start + piece.len() <= range.start);
                for (start, piece) in
                    pieces[first..].iter().take_while(|(start, _)| *start < range.end)
                {
                    let from = range.start.max(*start);
                    copy(
                        &piece[from - start..piece.len().min(range.end - start)],
                        from - range.start,
                    );
                }
            }
        }
    }
}

enum Target {
    Boxed(*mut u8, HostBox),
    /// Slices, each with the offset of its first byte within the read. They may leave gaps there,
    /// or overlap.
    Pieces(Vec<(usize, *mut [u8])>),
}

/// Where a read puts its bytes.
pub struct Sink<'a> {
    target: Target,
    /// Its pages have never been touched.
    pub is_fresh: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it is a `&mut` of plain bytes, and `scatter`'s callers keep to separate ranges.
unsafe impl Sync for Sink<'_> {}

impl<'a> Sink<'a> {
    #[inline]
    fn new<T>(start: *mut T, shape: HostBox) -> Self {
        Self { target: Target::Boxed(start.cast(), shape), is_fresh: false, borrow: PhantomData }
    }

    /// Slices, each with the offset of its first byte within the read.
    pub fn pieces(pieces: Vec<(usize, &'a mut [u8])>) -> Self {
        let pieces = pieces.into_iter().map(|(at, piece)| (at, std::ptr::from_mut(piece)));
        Self { target: Target::Pieces(pieces.collect()), is_fresh: false, borrow: PhantomData }
    }

    #[inline]
    pub fn of<T: Pod>(into: &'a mut [T]) -> Self {
        Self::solid(into, [size_of_val(into), 1, 1])
    }

    /// `into` is a packed box of `size`.
    #[inline]
    pub fn solid<T: Pod>(into: &'a mut [T], size: [usize; 3]) -> Self {
        assert_eq!(size_of_val(into), size.iter().product::<usize>());
        Self::new(into.as_mut_ptr(), HostBox::solid(size))
    }

    /// Like [`solid`](Self::solid), for new memory.
    pub fn fresh<T: Pod>(into: &'a mut [MaybeUninit<T>], size: [usize; 3]) -> Self {
        assert_eq!(size_of_val(into), size.iter().product::<usize>());
        Self { is_fresh: true, ..Self::new(into.as_mut_ptr(), HostBox::solid(size)) }
    }

    /// A box of `size` elements in `into`, unless it is empty.
    pub fn boxed<T: Pod>(
        into: &'a mut [T],
        layout: Layout,
        size: [usize; 3],
    ) -> Result<Option<Self>> {
        Ok(HostBox::locate::<T>(layout, size, into.len())?
            .map(|(start, shape)| Self::new(into.as_mut_ptr().wrapping_byte_add(start), shape)))
    }

    /// The box of `size` at `at` within it.
    pub fn part(&self, at: [usize; 3], size: [usize; 3]) -> Sink<'_> {
        let Target::Boxed(start, shape) = &self.target else { unreachable!("pieces are one row") };
        let (offset, shape) = shape.part(at, size);
        Sink::new(start.wrapping_add(offset), shape)
    }

    /// Its start and pitch, if a driver can write it as it is.
    pub fn direct(&self) -> Option<(*mut u8, Pitch)> {
        match &self.target {
            Target::Boxed(start, shape) => Some((*start, shape.pitch)),
            Target::Pieces(_) => None,
        }
    }

    /// Like [`scatter`](Self::scatter), past the caches if the sink has no gaps. That saves reading
    /// the memory that is overwritten.
    ///
    /// # Safety
    /// As for `scatter`.
    pub unsafe fn stream(&self, at: usize, bytes: &[u8]) {
        match &self.target {
            // SAFETY: `runs` stays within the box, and by the contract nothing else uses this range.
            Target::Boxed(start, shape) if shape.pitch == packed(shape.size) => unsafe {
                shape.runs(at..at + bytes.len(), |to, _, _| nontemporal::copy(bytes, start.add(to)))
            },
            // SAFETY: by the contract.
            _ => unsafe { self.scatter(at, bytes) },
        }
    }

    /// Copies `bytes` to the packed offset `at`. Pieces take all their bytes at once.
    ///
    /// # Safety
    /// Nothing else uses that range of the sink meanwhile.
    #[inline]
    pub unsafe fn scatter(&self, at: usize, bytes: &[u8]) {
        match &self.target {
            Target::Boxed(start, shape) => {
                // SAFETY: `runs` stays within the box, which the constructors found to be within the slice.
                shape.runs(at..at + bytes.len(), |to, from, len| unsafe {
                    start.add(to).copy_from_nonoverlapping(bytes[from..].as_ptr(), len)
                })
            }
            Target::Pieces(pieces) => {
                for &(offset, piece) in pieces {
                    // SAFETY: the sink borrows the piece, which by the contract nothing else uses.
                    unsafe { &mut *piece }.copy_from_slice(&bytes[offset - at..][..piece.len()]);
                }
            }
        }
    }
}
