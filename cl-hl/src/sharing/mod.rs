//! Sharing queues and memory with other libraries.

pub mod external;
#[cfg(feature = "gl")]
pub mod gl;
mod raw;
mod shared;

pub use raw::RawMemory;
pub use shared::{Acquired, Shared};
