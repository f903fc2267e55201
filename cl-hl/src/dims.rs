//! Sizes and positions in one to three dimensions.

/// A size or a position: made from a `usize`, or an array of one to three, with `x` first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dims {
    values: [usize; 3],
    count: usize,
}

impl Dims {
    /// The values, with `filler` for the dimensions that it lacks.
    #[inline]
    pub(crate) fn padded(self, filler: usize) -> [usize; 3] {
        std::array::from_fn(|axis| if axis < self.count { self.values[axis] } else { filler })
    }

    /// The first `count` of `values`.
    #[inline]
    pub(crate) fn first(count: usize, values: [usize; 3]) -> Self {
        Self {
            values: std::array::from_fn(|axis| if axis < count { values[axis] } else { 0 }),
            count,
        }
    }
}

impl std::ops::Deref for Dims {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.values[..self.count]
    }
}

impl From<usize> for Dims {
    #[inline]
    fn from(x: usize) -> Self {
        [x].into()
    }
}

impl<const N: usize> From<[usize; N]> for Dims {
    #[inline]
    fn from(values: [usize; N]) -> Self {
        const { assert!(matches!(N, 1..=3), "OpenCL has one to three dimensions") };
        Self {
            values: std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0)),
            count: N,
        }
    }
}

impl std::fmt::Debug for Dims {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}
