//! Counter-based random numbers.

use super::kernels::{Recipe, is_serial};
use super::number::Class;
use super::operand::{check_output, located};
use super::{Float, Number};
use crate::{AsView, Queue, Result, View};

/// The Philox4x32-10 generator. It is not for secrets.
///
/// Its output is a row of 16-byte blocks that depends only on the seed and the counter, so
/// integers and uniform floats have the same bits on every device. Each call starts a new block.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let noise = queue.zeros::<f32>(1000)?;
/// cl_hl::algo::Philox::new(42).normal(&queue, &noise)?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Philox {
    /// The key. Each seed gives a row of its own.
    pub seed: u64,
    /// The number of the next block. Set it to skip ahead, or to give each device its own part.
    pub counter: u128,
}

impl Philox {
    /// The generator for `seed`, at its first block.
    pub fn new(seed: u64) -> Self {
        Self { seed, counter: 0 }
    }

    /// Fills `buffer` with integers of the type's whole range, or floats from 0 to below 1.
    ///
    /// # Errors
    /// Only the [shared ones](crate::algo#errors).
    pub fn uniform<T: Number>(
        &mut self,
        queue: &Queue,
        buffer: &impl AsView<Element = T>,
    ) -> Result<()> {
        self.generate(queue, buffer.view(), false, 16 / size_of::<T>())
    }

    /// Fills `buffer` with normal numbers of mean 0 and standard deviation 1. They reach 5.7
    /// deviations, and 8.5 for `f64`.
    ///
    /// # Errors
    /// Only the [shared ones](crate::algo#errors).
    pub fn normal<T: Float>(
        &mut self,
        queue: &Queue,
        buffer: &impl AsView<Element = T>,
    ) -> Result<()> {
        self.generate(queue, buffer.view(), true, 16 / size_of::<T>().max(4))
    }

    fn generate<T: Number>(
        &mut self,
        queue: &Queue,
        view: View<'_, T>,
        is_normal: bool,
        per_block: usize,
    ) -> Result<()> {
        check_output(&view, false)?;
        let items = if is_serial(queue.device()) { 256 } else { 1 };
        let recipe = Recipe::new("random.cl", include_str!("random.cl"))
            .ty::<T>("T")
            .define("SIZE", size_of::<T>())
            .define("ITEMS", items);
        let kernels = recipe
            .define("PER_BLOCK", per_block)
            .define("IS_FLOAT", u8::from(T::CLASS == Class::Float))
            .define("IS_NORMAL", u8::from(is_normal))
            .kernels(queue, |_| 0)?;
        let (blocks, out) = (view.len().div_ceil(per_block), located(view)?);
        let args = (
            out.bytes,
            out.offset,
            view.len() as u64,
            self.seed,
            self.counter as u64,
            (self.counter >> 64) as u64,
        );
        // SAFETY: each work-item writes its own blocks' elements, below the length.
        unsafe {
            queue.launch(
                &kernels.get("generate")?,
                kernels.groups(blocks.div_ceil(items * kernels.group)),
                args,
            )
        }?;
        self.counter = self.counter.wrapping_add(blocks as u128);
        Ok(())
    }
}
