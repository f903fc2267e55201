//! Parallel building blocks: reductions, scans, sorts, selections, histograms, searches, random
//! numbers and element-wise maps.
//!
//! They take buffers and views of any [`Number`] that the device has, and of any length. Each
//! kernel is built on first use, and kept with the context; of those for reductions, maps and
//! expressions, the 64 that were used last.
//!
//! ```
//! use cl_hl::algo;
//!
//! # let queue = cl_hl::Queue::new()?;
//! let numbers = queue.upload(&[3u32, 1, 2])?;
//! algo::sort(&queue, &numbers)?;
//! algo::inclusive_scan(&queue, &numbers)?;
//! assert_eq!(queue.download(&numbers)?, [1, 3, 6]);
//! assert_eq!(algo::sum(&queue, &numbers)?, 10);
//! # Ok::<(), cl_hl::Error>(())
//! ```
//!
//! # Errors
//! A function lists only its own causes. Any of them can also fail with:
//! - The errors of [every verb](crate::Queue#errors): another context, a failed earlier command,
//!   mapped memory, a lack of memory, or a driver's error.
//! - [`Error::Unsupported`](crate::Error::Unsupported), if the device lacks `f64` or `f16`, or has
//!   too little local memory for the kernels.
//! - [`Error::Access`](crate::Error::Access), if an output was made `READ_ONLY`, or `WRITE_ONLY`
//!   though it is read too.
//! - [`Error::Argument`](crate::Error::Argument), if a kernel's input was made `WRITE_ONLY`.
// This module uses only what the crate exports.

mod by_key;
mod expression;
mod gather;
pub(crate) mod generator;
mod histogram;
mod kernels;
mod limits;
mod map;
mod marks;
mod number;
mod operand;
mod operator;
mod random;
mod reduce;
mod scan;
mod select;
mod sort;
mod sorted;
mod top_k;

pub use by_key::{
    exclusive_scan_by_key, exclusive_scan_by_key_with, inclusive_scan_by_key,
    inclusive_scan_by_key_with, reduce_by_key, sum_by_key,
};
pub use expression::Expression;
pub use gather::{gather, scatter};
pub use histogram::{histogram, histogram_range};
pub use map::{map, zip_map};
pub use number::{Float, Integer, Number};
pub use random::Philox;
pub use reduce::{dot, max, max_index, min, min_index, product, reduce, sum};
pub use scan::{exclusive_scan, exclusive_scan_by, inclusive_scan, inclusive_scan_by};
pub use select::{compact, partition, unique};
pub use sort::{argsort, sort, sort_by_key};
pub use sorted::{lower_bound, merge};
pub use top_k::top_k;
