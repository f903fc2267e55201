//! The host's side of a transfer, seen as one run of packed bytes.

use super::area::packed;
use super::block::Block;
use super::bypass;
use crate::{Layout, Pod, Result};
use cl_core::Pitch;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// A box of bytes within host memory.
#[derive(Clone, Copy)]
pub struct Shape {
    size: [usize; 3],
    pitch: Pitch,
}

impl Shape {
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
pub enum Source<'a> {
    Boxed(&'a [u8], Shape),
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
        Self::Boxed(bytemuck::cast_slice(data), Shape::solid(size))
    }

    /// A box of `size` elements in `data`, unless it is empty.
    pub fn boxed<T: Pod>(data: &'a [T], layout: Layout, size: [usize; 3]) -> Result<Option<Self>> {
        Ok(Shape::locate::<T>(layout, size, data.len())?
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
    pub unsafe fn gather(&self, range: Range<usize>, block: &Block, at: usize) {
        /// Shorter runs gain less than the fence after them costs.
        const WORTH_STREAMING: usize = 4096;
        /// NVIDIA copies a smaller transfer with the CPU, which wants it in the cache.
        const FOR_THE_BUS: usize = 24 << 10;
        let streams = range.len() > FOR_THE_BUS && block.is_pinned();
        assert!(at + range.len() <= block.len());
        // SAFETY: each part lies within `range`, so it fits; and a block is no part of a source.
        let copy = |part: &[u8], within: usize| unsafe {
            match block.start().add(at + within) {
                to if streams && part.len() >= WORTH_STREAMING => bypass::copy(part, to),
                to => to.copy_from_nonoverlapping(part.as_ptr(), part.len()),
            }
        };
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

/// Where a read puts its bytes.
pub struct Sink<'a> {
    start: *mut u8,
    shape: Shape,
    /// Its pages have never been touched.
    pub is_fresh: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it is a `&mut` of plain bytes, and `scatter`'s callers keep to separate ranges.
unsafe impl Sync for Sink<'_> {}

impl<'a> Sink<'a> {
    #[inline]
    fn new<T>(start: *mut T, shape: Shape) -> Self {
        Self { start: start.cast(), shape, is_fresh: false, borrow: PhantomData }
    }

    #[inline]
    pub fn of<T: Pod>(into: &'a mut [T]) -> Self {
        Self::solid(into, [size_of_val(into), 1, 1])
    }

    /// `into` is a packed box of `size`.
    #[inline]
    pub fn solid<T: Pod>(into: &'a mut [T], size: [usize; 3]) -> Self {
        assert_eq!(size_of_val(into), size.iter().product::<usize>());
        Self::new(into.as_mut_ptr(), Shape::solid(size))
    }

    /// Like [`solid`](Self::solid), for new memory.
    pub fn fresh<T: Pod>(into: &'a mut [MaybeUninit<T>], size: [usize; 3]) -> Self {
        assert_eq!(size_of_val(into), size.iter().product::<usize>());
        Self { is_fresh: true, ..Self::new(into.as_mut_ptr(), Shape::solid(size)) }
    }

    /// A box of `size` elements in `into`, unless it is empty.
    pub fn boxed<T: Pod>(
        into: &'a mut [T],
        layout: Layout,
        size: [usize; 3],
    ) -> Result<Option<Self>> {
        Ok(Shape::locate::<T>(layout, size, into.len())?
            .map(|(start, shape)| Self::new(into.as_mut_ptr().wrapping_byte_add(start), shape)))
    }

    /// The box of `size` at `at` within it.
    pub fn part(&self, at: [usize; 3], size: [usize; 3]) -> Sink<'_> {
        let (start, shape) = self.shape.part(at, size);
        Sink::new(self.start.wrapping_add(start), shape)
    }

    pub fn direct(&self) -> (*mut u8, Pitch) {
        (self.start, self.shape.pitch)
    }

    /// Copies `bytes` to the packed offset `at`.
    ///
    /// # Safety
    /// Nothing else uses that range of the sink meanwhile.
    #[inline]
    pub unsafe fn scatter(&self, at: usize, bytes: &[u8]) {
        // SAFETY: `runs` stays within the box, which the constructors found to be within the slice.
        self.shape.runs(at..at + bytes.len(), |to, from, len| unsafe {
            self.start.add(to).copy_from_nonoverlapping(bytes[from..].as_ptr(), len)
        });
    }
}
