//! Memory and semaphores that another API, such as Vulkan, has exported.

mod handle;
mod memory;
mod semaphore;

pub use handle::{MemoryHandle, SemaphoreHandle};
pub use semaphore::Semaphore;

/// The extension function `$name` of `$context`'s platform.
macro_rules! extension {
    ($context:expr, $name:ident) => {
        $context.extensions()?.$name.ok_or($crate::Error::Missing { call: stringify!($name) })
    };
}

use extension;
