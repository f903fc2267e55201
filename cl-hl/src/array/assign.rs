//! Storing expressions: into new arrays, and into those that exist.

use super::expr::{Node, check_contexts};
use super::layout::{check_broadcast, common_shape, count, mismatch};
use super::lower::Lowering;
use super::{Array, ArrayView, ArrayViewMut, Element, Expr, Operand};
use crate::algo::Number;
use crate::algo::generator::{Place, Shape};
use crate::{Queue, Result};
use smallvec::SmallVec;
use std::fmt;
use std::sync::Arc;

/// Assignments to several arrays or views of one shape, in one pass over their inputs. Every value is
/// computed from the elements as they were before it.
///
/// ```
/// # use cl_hl::array::{Array, Assignments};
/// # let queue = cl_hl::Queue::new()?;
/// let force = Array::new(&queue, [2], &[2.0f32, 4.0])?;
/// let (mut speed, mut work) = (Array::full(&queue, [2], 1.0)?, Array::zeros(&queue, [2])?);
/// Assignments::new()
///     .update(&mut speed, |speed| speed + &force * 0.5)
///     .assign(&mut work, &force * &force)
///     .run()?;
/// assert_eq!((speed.to_vec()?, work.to_vec()?), (vec![2.0, 3.0], vec![4.0, 16.0]));
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Default)]
#[must_use = "assignments do nothing until they are run"]
pub struct Assignments<'a>(Vec<Result<Assignment<'a>>>);

/// The target is borrowed mutably, so the only expression that reads it is the one that `update`
/// hands out, and that reads it index by index.
struct Assignment<'a> {
    queue: &'a Queue,
    shape: Shape,
    target: Place<'a>,
    value: Arc<Node<'a>>,
}

impl<'a> Assignment<'a> {
    fn new<T: Element>(target: ArrayViewMut<'a, T>, value: Expr<'a, T>) -> Result<Self> {
        let (ArrayView { queue, memory, layout }, value) = (target.0, value.into_node()?);
        value.check_context(queue, &layout.shape)?;
        check_broadcast(&value.shape, &layout.shape)?;
        let strides = layout.strides_among(layout.shape.len(), layout.shape.len());
        let target = Place { offset: layout.offset, strides, ..Place::flat(memory)? };
        Ok(Self { queue, shape: layout.shape, target, value })
    }

    /// Runs them in one kernel, on the queue of the first.
    fn run(all: &[Self]) -> Result<()> {
        let Some(first) = all.first() else { return Ok(()) };
        let (mut lowering, mut outputs) = (Lowering::new(&first.shape), SmallVec::<_, 2>::new());
        for one in all {
            check_contexts(
                (first.queue.context(), &first.shape),
                (one.queue.context(), &one.shape),
            )?;
            if one.shape != first.shape {
                return Err(mismatch(
                    &first.shape,
                    &one.shape,
                    "differ, but are assigned to in one pass",
                ));
            }
            outputs.push((one.target.clone(), lowering.value(&one.value)?));
        }
        // SAFETY: each place is a view that has the job's shape, or is broadcast to it. Targets are
        // mutable views, so they repeat no element, and share one only with an input that coincides.
        unsafe { lowering.job.map(first.queue, &outputs) }
    }
}

impl<'a> Assignments<'a> {
    /// No assignment yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what [`Array::assign`] does. `target` is `&mut array`, or a mutable view.
    pub fn assign<T: Element>(
        self,
        target: impl Into<ArrayViewMut<'a, T>>,
        value: impl Operand<'a, T>,
    ) -> Self {
        self.update(target, |_| value)
    }

    /// Adds what [`Array::update`] does.
    pub fn update<T: Element, V: Operand<'a, T>>(
        mut self,
        target: impl Into<ArrayViewMut<'a, T>>,
        new_value: impl FnOnce(Expr<'a, T>) -> V,
    ) -> Self {
        let target = target.into();
        let value = new_value(target.0.clone().into_expr()).into_expr();
        self.0.push(Assignment::new(target, value));
        self
    }

    /// Queues one kernel for all of them. After a mismatch in any, none takes place.
    ///
    /// # Errors
    /// As [`Array::assign`] for each, and [`Error::ShapeMismatch`](crate::Error::ShapeMismatch) if
    /// the targets differ in shape.
    pub fn run(self) -> Result<()> {
        Assignment::run(&self.0.into_iter().collect::<Result<Vec<_>>>()?)
    }
}

impl fmt::Debug for Assignments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Assignments({})", self.0.len())
    }
}

macro_rules! assignments {
    ($ty:ty: $($name:ident $operator:tt),*) => {
        impl<T: Element> $ty {
            /// Sets its elements to `value`, which is broadcast to its shape.
            ///
            /// # Errors
            /// [`Error::ShapeMismatch`](crate::Error::ShapeMismatch) if `value` does not broadcast
            /// to its shape, and [`Error::Access`](crate::Error::Access) if its buffer is
            /// `READ_ONLY`.
            pub fn assign<'a>(&'a mut self, value: impl Operand<'a, T>) -> Result<()> {
                Assignment::run(&[Assignment::new(self.view_mut(), value.into_expr())?])
            }

            /// Sets its elements to an expression of themselves, which `new_value` is given.
            ///
            /// # Errors
            /// As [`assign`](Self::assign).
            pub fn update<'a, V: Operand<'a, T>>(
                &'a mut self,
                new_value: impl FnOnce(Expr<'a, T>) -> V,
            ) -> Result<()> {
                Assignments::new().update(self, new_value).run()
            }
        }

        #[allow(clippy::should_implement_trait, reason = "an operator cannot return an error")]
        impl<T: Number> $ty {$(
            #[doc = concat!("`self ", stringify!($operator), "= value`, in place.")]
            ///
            /// # Errors
            /// As [`assign`](Self::assign).
            pub fn $name<'a>(&'a mut self, value: impl Operand<'a, T>) -> Result<()> {
                self.update(|own| own $operator value)
            }
        )*}
    };
}

assignments!(Array<T>: add_assign +, sub_assign -, mul_assign *, div_assign /);
assignments!(ArrayViewMut<'_, T>: add_assign +, sub_assign -, mul_assign *, div_assign /);

impl<T: Element> Array<T> {
    /// # Safety
    /// No element is read before it is written.
    pub(super) unsafe fn uninit(queue: &Queue, shape: &[usize]) -> Result<Self> {
        // SAFETY: by the contract.
        Self::of(queue, shape, unsafe { queue.uninit(count(shape)?) }?)
    }
}

/// A new array of `expr`'s elements.
pub fn eval<T: Element>(expr: Expr<'_, T>) -> Result<Array<T>> {
    eval_together((expr,)).map(|(array,)| array)
}

/// Evaluates a tuple of up to eight expressions in one kernel, which computes what they share once.
/// They are broadcast together, so the new arrays have one shape.
///
/// ```
/// # use cl_hl::array::{Array, eval_together};
/// # let queue = cl_hl::Queue::new()?;
/// let x = Array::new(&queue, [2], &[7, 9])?;
/// let shifted = &x + 10;
/// let (quotient, remainder) = eval_together((&shifted / 4, &shifted % 4))?;
/// assert_eq!((quotient.to_vec()?, remainder.to_vec()?), (vec![4, 4], vec![1, 3]));
/// # Ok::<(), cl_hl::Error>(())
/// ```
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) if all of them are scalars, which have no queue.
pub fn eval_together<'a, T, O: Operands<'a, T>>(operands: O) -> Result<O::Arrays> {
    operands.eval_together()
}

/// A tuple of [`Operand`]s, whose elements are those of the tuple `T`.
pub trait Operands<'a, T> {
    /// A tuple with an array for each.
    type Arrays;

    #[doc(hidden)]
    fn eval_together(self) -> Result<Self::Arrays>;
}

/// The first queue among `nodes`, and the shape that they broadcast to.
fn queue_and_shape<'a>(nodes: &[Arc<Node<'a>>]) -> Result<(&'a Queue, Shape)> {
    let shape =
        nodes.iter().try_fold(Shape::new(), |shape, node| common_shape(&shape, &node.shape))?;
    Ok((nodes.iter().find(|node| node.queue.is_some()).unwrap_or(&nodes[0]).queue()?, shape))
}

macro_rules! tuples {
    ($(($($operand:ident $element:ident $index:tt)*))*) => {$(
        impl<'a, $($element: Element, $operand: Operand<'a, $element>),*> Operands<'a, ($($element,)*)>
            for ($($operand,)*)
        {
            type Arrays = ($(Array<$element>,)*);

            fn eval_together(self) -> Result<Self::Arrays> {
                let exprs = ($(self.$index.into_expr(),)*);
                let (queue, shape) = queue_and_shape(&[$(exprs.$index.clone().into_node()?),*])?;
                // SAFETY: they are given out only once all their elements are assigned.
                let mut arrays = unsafe { ($(Array::<$element>::uninit(queue, &shape)?,)*) };
                Assignment::run(&[$(Assignment::new(arrays.$index.view_mut(), exprs.$index)?),*])?;
                Ok(arrays)
            }
        }
    )*};
}

tuples! {
    (A S 0)
    (A S 0 B T 1)
    (A S 0 B T 1 C U 2)
    (A S 0 B T 1 C U 2 D V 3)
    (A S 0 B T 1 C U 2 D V 3 E W 4)
    (A S 0 B T 1 C U 2 D V 3 E W 4 F X 5)
    (A S 0 B T 1 C U 2 D V 3 E W 4 F X 5 G Y 6)
    (A S 0 B T 1 C U 2 D V 3 E W 4 F X 5 G Y 6 H Z 7)
}
