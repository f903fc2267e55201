//! Views as the kernels take them.

use super::kernels::Recipe;
use crate::{Error, MemFlags, Pod, Result, View};

/// A buffer and an offset in elements, so that a view needs no sub-buffer and no copy.
pub fn located<'a, T: Pod>(view: View<'a, T>) -> (View<'a, T>, u64) {
    match view.whole().cast() {
        Ok(whole) if view.byte_offset().is_multiple_of(size_of::<T>()) => {
            (whole, (view.byte_offset() / size_of::<T>()) as u64)
        }
        // A cast has left it between two elements, and the launch copies it.
        _ => (view, 0),
    }
}

/// Fails if kernels may not write `view`, or may not read it though they must.
pub fn check_output<T: Pod>(view: &View<'_, T>, is_read: bool) -> Result<()> {
    let forbidding = view.flags()
        & if is_read { MemFlags::READ_ONLY | MemFlags::WRITE_ONLY } else { MemFlags::READ_ONLY };
    if forbidding.is_empty() {
        Ok(())
    } else {
        Err(Error::invalid(format_args!(
            "the algorithm cannot work on a buffer that was made {forbidding:?}"
        )))
    }
}

pub fn same_length(from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

/// An item of any type, as a kernel moves it: a number of the widest words that divide it.
#[derive(Clone, Copy)]
pub struct Words {
    pub size: usize,
    count: usize,
}

impl Words {
    pub fn of<T>() -> Result<Self> {
        let size = 1 << (size_of::<T>() | 8).trailing_zeros();
        if size_of::<T>() == 0 {
            Err(Error::invalid("the items have no size"))
        } else {
            Ok(Self { size, count: size_of::<T>() / size })
        }
    }

    /// Defines `WORD` and `WORDS`.
    pub fn define(self, recipe: Recipe) -> Recipe {
        recipe
            .define("WORD", ["uchar", "ushort", "uint", "ulong"][self.size.ilog2() as usize])
            .define("WORDS", self.count)
    }

    /// Like [`located`], as bytes and an offset in words.
    pub fn located<'a, T: Pod>(self, view: View<'a, T>) -> Result<(View<'a, u8>, u64)> {
        match view.byte_offset().is_multiple_of(self.size) {
            true => Ok((view.whole(), (view.byte_offset() / self.size) as u64)),
            false => Ok((view.cast()?, 0)),
        }
    }
}
