//! Expressions: what is to be computed, before anything runs.

use super::layout::{Layout, common_shape};
use super::{Array, ArrayView, ArrayViewMut, Element};
use crate::algo::generator::{Operation, Scalar, Shape, Type};
use crate::{Context, Error, Queue, Result, View};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// An element-wise computation over arrays that it borrows. [`Ops`](super::Ops) runs it.
///
/// Use one twice by reference, or by a clone, which is cheap. It is then computed once.
///
/// ```
/// # use cl_hl::array::{Array, Ops};
/// # let queue = cl_hl::Queue::new()?;
/// let x = Array::new(&queue, [3], &[1i32, 2, 3])?;
/// let distance = 10 - &x;
/// assert_eq!((&distance * &distance).eval()?.to_vec()?, [81, 64, 49]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "an expression does nothing until it is evaluated, reduced or assigned"]
pub struct Expr<'a, T> {
    /// An operator cannot fail, so its error waits here for the call that runs the expression.
    node: Result<Arc<Node<'a>>, Box<Error>>,
    element: PhantomData<T>,
}

pub struct Node<'a> {
    pub kind: Kind<'a>,
    pub ty: Type,
    pub shape: Shape,
    /// That of its first array.
    pub queue: Option<&'a Queue>,
    depth: usize,
}

pub enum Kind<'a> {
    /// Without memory, each element is its own offset.
    Elements(Option<View<'a, u8>>, Layout),
    Scalar(Scalar),
    Operation(Operation, [Option<Arc<Node<'a>>>; 3]),
}

/// Nodes are visited and dropped by recursion, which this keeps within any thread's stack.
const DEEPEST: usize = 1000;

/// Fails unless two things, each with its shape, have one context.
pub fn check_contexts(left: (&Context, &[usize]), right: (&Context, &[usize])) -> Result<()> {
    let describe = |(context, shape): (&Context, &[usize])| {
        format!("the shape {shape:?} in {context:?} at {:p}", context.as_core().as_raw())
    };
    match left.0 == right.0 {
        true => Ok(()),
        false => Err(Error::ContextMismatch { left: describe(left), right: describe(right) }),
    }
}

impl<'a> Node<'a> {
    pub fn queue(&self) -> Result<&'a Queue> {
        self.queue.ok_or_else(|| Error::invalid("an expression of scalars alone has no queue"))
    }

    /// Fails unless it can be used on `queue`, beside something of `shape`.
    pub fn check_context(&self, queue: &Queue, shape: &[usize]) -> Result<()> {
        let check =
            |own: &Queue| check_contexts((queue.context(), shape), (own.context(), &self.shape));
        self.queue.map_or(Ok(()), check)
    }

    fn of_operation<const N: usize>(
        operation: Operation,
        ty: Type,
        given: [Result<Arc<Self>>; N],
    ) -> Result<Self> {
        let (mut operands, mut shape) = ([None, None, None], Shape::new());
        let (mut queue, mut depth) = (None, 0);
        for (slot, operand) in operands.iter_mut().zip(given) {
            let operand = slot.insert(operand?);
            queue.map_or(Ok(()), |queue| operand.check_context(queue, &shape))?;
            if shape.is_empty() {
                shape.extend(operand.shape.iter().copied());
            } else if !operand.shape.is_empty() && shape != operand.shape {
                shape = common_shape(&shape, &operand.shape)?;
            }
            (queue, depth) = (queue.or(operand.queue), depth.max(operand.depth + 1));
        }
        if depth > DEEPEST {
            return Err(Error::invalid(format_args!(
                "an expression is nested deeper than the limit of {DEEPEST}; evaluate a part of it first"
            )));
        }
        Ok(Self { kind: Kind::Operation(operation, operands), ty, shape, queue, depth })
    }
}

impl<'a, T: Element> Expr<'a, T> {
    fn new(node: Result<Node<'a>>) -> Self {
        Self { node: node.map(Arc::new).map_err(Box::new), element: PhantomData }
    }

    fn elements(queue: &'a Queue, memory: Option<View<'a, u8>>, layout: Layout) -> Node<'a> {
        let (shape, ty) = (layout.shape.clone(), T::STORED);
        Node { kind: Kind::Elements(memory, layout), ty, shape, queue: Some(queue), depth: 0 }
    }

    /// `operation` on `operands`, which are broadcast together.
    pub(super) fn apply<const N: usize>(
        operation: Operation,
        operands: [Result<Arc<Node<'a>>>; N],
    ) -> Self {
        Self::new(Node::of_operation(operation, T::STORED, operands))
    }

    pub(super) fn into_node(self) -> Result<Arc<Node<'a>>> {
        self.node.map_err(|error| *error)
    }

    /// The shape of its result, or the error that running it would give for a mismatch.
    ///
    /// # Errors
    /// The first [shared error](crate::array#errors) that building it met: shapes that do not
    /// broadcast or overflow, two contexts, or nesting that is too deep.
    pub fn shape(&self) -> Result<&[usize]> {
        self.node.as_ref().map(|node| &node.shape[..]).map_err(|error| Error::clone(error))
    }
}

impl<'a> Expr<'a, i64> {
    /// The numbers from 0 to below `len`.
    pub(super) fn indices(queue: &'a Queue, len: usize) -> Self {
        Self::new(Layout::new(&[len], len).map(|layout| Self::elements(queue, None, layout)))
    }
}

impl<T: Element> fmt::Debug for Expr<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr<{}>({:?})", std::any::type_name::<T>(), self.shape())
    }
}

/// What an operator takes: a scalar of `T`, `&array`, or a view or an expression, by value or by
/// reference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no operand with elements of `{T}`",
    note = "arrays go by reference, and both sides have one element type; `cast` changes it"
)]
pub trait Operand<'a, T> {
    /// It, as an expression.
    fn into_expr(self) -> Expr<'a, T>;
}

impl<'a, T: Element> Operand<'a, T> for T {
    fn into_expr(self) -> Expr<'a, T> {
        let kind = Kind::Scalar(Scalar::of(T::to_stored(&[self])[0]));
        Expr::new(Ok(Node { kind, ty: T::STORED, shape: Shape::new(), queue: None, depth: 0 }))
    }
}

impl<'a, T: Element> Operand<'a, T> for ArrayView<'a, T> {
    fn into_expr(self) -> Expr<'a, T> {
        let node = |bytes| Expr::<T>::elements(self.queue, Some(bytes), self.layout);
        let stored = Expr::new(self.memory.cast().map(node));
        match T::IS_BOOL {
            // A kernel of the user's may have stored any byte.
            true => Expr::apply(Operation::IsNonzero, [stored.into_node()]),
            false => stored,
        }
    }
}

impl<'a, T: Element> Operand<'a, T> for Expr<'a, T> {
    fn into_expr(self) -> Self {
        self
    }
}

macro_rules! references {
    ($($ty:ty => |$own:ident| $value:expr;)*) => {$(
        impl<'a, T: Element> Operand<'a, T> for $ty {
            fn into_expr(self) -> Expr<'a, T> {
                let $own = self;
                Operand::<T>::into_expr($value)
            }
        }

    )*};
}

references! {
    &'a Array<T> => |array| array.view();
    &ArrayView<'a, T> => |view| view.clone();
    &'a ArrayViewMut<'_, T> => |view| view.view();
    &Expr<'a, T> => |expr| expr.clone();
}
