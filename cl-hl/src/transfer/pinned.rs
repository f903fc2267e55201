//! Pinned host memory for users.

use crate::error::bytes_of;
use crate::pool::retry_after_trim;
use crate::staging::{HostBlock, PinnedRanges};
use crate::{Error, Pod, Queue, Result};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// Host memory that the device reaches at the bus's full speed, with no copy on the host.
///
/// It derefs to a slice, so every verb takes it, or any part of it. To other contexts it is
/// ordinary memory. Pinning costs about 0.7 ms for each MiB, so keep it and reuse it.
///
/// ```
/// # let queue = cl_hl::Queue::new()?;
/// let mut frame = queue.pinned::<u8>(1 << 20)?;
/// frame.fill(7);
/// let on_device = queue.upload(&frame)?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
pub struct Pinned<T> {
    elements: NonNull<[T]>,
    /// `None` if there are no bytes.
    block: Option<HostBlock>,
    ranges: Arc<PinnedRanges>,
}

// SAFETY: it owns its elements, like a `Vec<T>`.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Pinned<T> {}

/// # Background transfers
impl Queue {
    /// `len` zeros in pinned host memory.
    ///
    /// # Errors
    /// [`Error::Overflow`] if the size in bytes overflows.
    #[doc(alias = "CL_MEM_ALLOC_HOST_PTR")]
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let (bytes, ranges) = (bytes_of::<T>(len)?, self.context().0.staging.user_ranges.clone());
        if bytes == 0 {
            return Ok(Pinned {
                elements: NonNull::slice_from_raw_parts(NonNull::dangling(), len),
                block: None,
                ranges,
            });
        }
        crate::memory::check_size(self.context(), bytes)?;
        let block = retry_after_trim(|| {
            self.context().0.staging.pin(self.device(), bytes + align_of::<T>() - 1)
        })?;
        let start =
            block.start().wrapping_add(block.start().addr().wrapping_neg() % align_of::<T>());
        // SAFETY: the block has `bytes` after any padding for alignment.
        unsafe { start.write_bytes(0, bytes) };
        let start = NonNull::new(start.cast())
            .ok_or_else(|| Error::invalid("the driver mapped a null pointer"))?;
        ranges.insert(&block);
        Ok(Pinned {
            elements: NonNull::slice_from_raw_parts(start, len),
            block: Some(block),
            ranges,
        })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned and were zeroed, and `self` owns them.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if let Some(block) = &self.block {
            self.ranges.remove(block);
        }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned<{}>({})", std::any::type_name::<T>(), self.len())
    }
}
