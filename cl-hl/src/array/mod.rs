//! Arrays of any number of dimensions, and fused expressions over them. All of it is safe.
//!
//! ```
//! use cl_hl::array::{Array, Ops};
//!
//! # let queue = cl_hl::Queue::new()?;
//! let x = Array::new(&queue, [2, 2], &[1.0f32, 2.0, 3.0, 10.0])?;
//! let mean = x.mean_axis(0)?;
//! let z = ((&x - &mean).abs() * 2.0).eval()?; // broadcast, and one kernel
//! let total = (&z * &z).sum()?; // one pass, and still on the device
//! assert_eq!((total.item()?, z.to_vec()?), (136.0, vec![2.0, 8.0, 2.0, 8.0])); // only these wait
//! # Ok::<(), cl_hl::Error>(())
//! ```
//!
//! Operators and the methods of [`Ops`] build an [`Expr`], which borrows its arrays. Nothing runs
//! until it is evaluated, reduced or assigned, and that is where a mismatch is reported.
//!
//! Arithmetic is Rust's, with no trap: integers wrap, casts are `as`, and integer division by zero
//! gives 0. Broadcasting is NumPy's.
//!
//! # Errors
//! A function lists only its own causes. These are shared:
//! - [`Error::ShapeMismatch`](crate::Error::ShapeMismatch), if an expression's operands do not
//!   broadcast together.
//! - [`Error::ContextMismatch`](crate::Error::ContextMismatch), if they are of two contexts.
//! - [`Error::Overflow`](crate::Error::Overflow), if a shape has too many elements to count.
//! - [`Error::Invalid`](crate::Error::Invalid), if an expression is nested deeper than 1,000, has
//!   more than 4,096 operations, or needs more kernel arguments than the device takes. Evaluate a
//!   part of it first.
//! - [`Error::Unsupported`](crate::Error::Unsupported), if the device lacks `f64` or `f16`, or has
//!   too little local memory for the kernels.
//! - The errors of [every verb](crate::Queue#errors): a failed earlier command, mapped memory, a
//!   lack of memory, or a driver's error.
// This module uses only what the crate exports, and `algo`'s generator of kernels.

mod assign;
mod create;
mod debug;
mod element;
mod expr;
mod layout;
mod lower;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operators;
mod ops;
mod owned;
mod read;
mod reduce;
mod select;
mod view;

pub use crate::algo::{Float, Integer, Number};
pub use assign::{Assignments, Operands, eval_together};
pub use element::{Bitwise, Element};
pub use expr::{Expr, Operand};
pub use ops::Ops;
pub use owned::Array;
pub use view::{ArrayView, ArrayViewMut};
