//! Device memory, and the verbs that stay on the device.

mod allocation;
mod buffer;
mod builder;
mod copy;
mod fill;
mod map;
mod packed;
mod pipe;
mod pool;
mod rect;
mod svm;
mod view;

pub(crate) use allocation::{Allocation, Span, check_size};
pub use buffer::Buffer;
pub use builder::BufferBuilder;
pub(crate) use builder::check_flags;
pub(crate) use map::Mapping;
pub use map::{Mapped, MappedMut};
pub use packed::Packed;
pub use pipe::Pipe;
pub(crate) use pool::Pool;
pub use pool::PoolStats;
pub use rect::Layout;
pub use svm::Svm;
pub(crate) use view::checked_range;
pub use view::{AsView, SubBuffer, View};
