//! All the arguments of a launch: a tuple, or a list built at run time.

use super::arg::{Arg, Entry, Kind, Value};
use super::named::{Admits, AdmitsAll, NamedSignature};
use crate::memory::{Allocation, checked_range};
use crate::{Resource, Result};
use smallvec::SmallVec;
use std::fmt;
use std::marker::PhantomData;

/// The arguments of a launch: a tuple of up to 16 [`Arg`]s, an [`ArgList`], a struct that `kernels!`
/// has made, or a reference to one of these. `P` is their signature.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not this kernel's arguments",
    note = "arguments are a tuple, such as `(&x,)` or `(2.0f32, &x, &y)`, `&ArgList`, or the kernel's own struct"
)]
pub trait Args<P> {
    #[doc(hidden)]
    fn with<R>(&self, launch: impl FnOnce(&[Value<'_>], Reached<'_>) -> R) -> R;
}

impl<P, A: Args<P>> Args<P> for &A {
    #[inline(always)]
    fn with<R>(&self, launch: impl FnOnce(&[Value<'_>], Reached<'_>) -> R) -> R {
        A::with(self, launch)
    }
}

/// The memory that a kernel reaches through pointers in its data.
#[derive(Clone, Copy, Debug)]
pub struct Reached<'a>(pub(super) &'a [&'a Allocation]);

impl Reached<'_> {
    /// No memory.
    pub const NONE: Self = Self(&[]);
}

/// The signature of a [`Kernel`](crate::Kernel) that has been given none.
#[derive(Clone, Copy, Debug)]
pub enum Untyped {}

/// A kernel's signature that takes arguments whose signature is `P`.
#[diagnostic::on_unimplemented(message = "the kernel takes `{Self}`, not `{P}`")]
pub trait Accepts<P> {}

impl<P> Accepts<P> for Untyped {}

/// A tuple that [`Kernel::typed`](crate::Kernel::typed) takes.
pub trait Signature {
    fn kinds() -> Vec<Kind>;
}

macro_rules! tuples {
    ($([$($arg:ident $param:ident $index:tt)*])?) => {$(
        impl<$($param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            #[inline(always)]
            fn with<R>(&self, launch: impl FnOnce(&[Value<'_>], Reached<'_>) -> R) -> R {
                launch(&[$(self.$index.value()),*], Reached::NONE)
            }
        }

        impl<$($param),*> Accepts<($($param,)*)> for ($($param,)*) {}

        impl<$($param),*> Accepts<Untyped> for ($($param,)*) {}

        impl<K: NamedSignature, $($param),*> Accepts<($($param,)*)> for K
        where
            K::Entries: AdmitsAll<($($param,)*)>,
        {
        }

        impl<$($param, $arg: Admits<$param>),*> AdmitsAll<($($param,)*)> for ($($arg,)*) {}

        impl<$($param: Entry),*> Signature for ($($param,)*) {
            fn kinds() -> Vec<Kind> {
                vec![$($param::kind()),*]
            }
        }
    )?};
    ([$($done:tt)*] $arg:ident $param:ident $index:tt $($rest:tt)*) => {
        tuples!([$($done)*]);
        tuples!([$($done)* $arg $param $index] $($rest)*);
    };
}

tuples!([] A0 P0 0 A1 P1 1 A2 P2 2 A3 P3 3 A4 P4 4 A5 P5 5 A6 P6 6 A7 P7 7 A8 P8 8 A9 P9 9 A10 P10 10 A11 P11 11 A12 P12 12 A13 P13 13 A14 P14 14 A15 P15 15);

/// Arguments that are gathered at run time, in any number. It can be kept and changed, and each
/// launch checks it. With [`Arc`](std::sync::Arc)s in place of references it borrows nothing.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// # let add = queue.build("kernel void add(global int *x, int a) { x[0] += a; }")?.kernel("add")?;
/// let total = queue.zeros::<i32>(1)?;
/// let mut args = cl_hl::ArgList::new();
/// args.push(&total).push(0);
/// for term in 1..=3 {
///     args.set(1, term)?;
///     // SAFETY: one work-item touches the one element.
///     unsafe { queue.launch(&add, 1, &args)? };
/// }
/// assert_eq!(queue.download(&total)?, [6]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Default)]
pub struct ArgList<'a>(Vec<Box<dyn Erased + Send + Sync + 'a>>);

trait Erased {
    fn value(&self) -> Value<'_>;
}

struct Typed<A, P>(A, PhantomData<fn(P)>);

impl<P, A: Arg<P>> Erased for Typed<A, P> {
    fn value(&self) -> Value<'_> {
        self.0.value()
    }
}

impl<'a> ArgList<'a> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument.
    pub fn push<P: 'a>(&mut self, arg: impl Arg<P> + Send + Sync + 'a) -> &mut Self {
        self.0.push(Box::new(Typed(arg, PhantomData)));
        self
    }

    /// Replaces argument `index`.
    ///
    /// # Errors
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if there is no such argument.
    pub fn set<P: 'a>(&mut self, index: usize, arg: impl Arg<P> + Send + Sync + 'a) -> Result<()> {
        checked_range(index..=index, self.len())?;
        self.0[index] = Box::new(Typed(arg, PhantomData));
        Ok(())
    }

    /// The number of arguments.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Args<Untyped> for ArgList<'_> {
    fn with<R>(&self, launch: impl FnOnce(&[Value<'_>], Reached<'_>) -> R) -> R {
        launch(&self.0.iter().map(|arg| arg.value()).collect::<SmallVec<_, 16>>(), Reached::NONE)
    }
}

impl fmt::Debug for ArgList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArgList({})", self.len())
    }
}

/// Arguments, and the buffers in shared virtual memory that the kernel reaches through pointers in
/// its data. Those count as written.
#[doc(alias = "clSetKernelExecInfo")]
#[derive(Clone, Copy)]
pub struct Reaching<'a, A>(pub A, pub &'a [&'a dyn Resource]);

impl<A> fmt::Debug for Reaching<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reaching").field("buffers", &self.1.len()).finish_non_exhaustive()
    }
}

impl<P, A: Args<P>> Args<P> for Reaching<'_, A> {
    fn with<R>(&self, launch: impl FnOnce(&[Value<'_>], Reached<'_>) -> R) -> R {
        self.0.with(|values, inner| {
            let reached: SmallVec<_, 8> = self
                .1
                .iter()
                .map(|resource| resource.span().memory)
                .chain(inner.0.iter().copied())
                .collect();
            launch(values, Reached(&reached))
        })
    }
}
