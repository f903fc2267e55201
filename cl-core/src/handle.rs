//! Owning handles: clone retains, and drop releases.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// Handles whose retain failed. `Clone` cannot report that, so one later release is left out.
static UNRETAINED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static UNRETAINED_COUNT: AtomicUsize = AtomicUsize::new(0);

#[cold]
pub fn retain_failed(address: usize) {
    let mut list = UNRETAINED.lock().unwrap_or_else(PoisonError::into_inner);
    list.push(address);
    UNRETAINED_COUNT.store(list.len(), Ordering::Release);
}

#[inline]
pub fn must_release(address: usize) -> bool {
    UNRETAINED_COUNT.load(Ordering::Acquire) == 0 || !take_unretained(address)
}

#[cold]
fn take_unretained(address: usize) -> bool {
    let mut list = UNRETAINED.lock().unwrap_or_else(PoisonError::into_inner);
    let found =
        list.iter().position(|&entry| entry == address).map(|index| list.swap_remove(index));
    UNRETAINED_COUNT.store(list.len(), Ordering::Release);
    found.is_some()
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty), $retain:ident, $release:ident) => {
        $(#[$doc])*
        #[derive(Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name($raw);

        // SAFETY: OpenCL calls are thread-safe, except those that set or use a kernel's
        // arguments, whose wrappers are `unsafe` and say so.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        #[allow(dead_code, reason = "a sub-device's handle is private")]
        impl $name {
            /// Takes over one reference to `raw`.
            ///
            /// # Safety
            /// `raw` is a valid object of this kind from the library that `cl_sys` opened, and the
            /// caller owns the reference. Unless it is a device, it has OpenCL 1.2 or newer.
            #[inline]
            pub unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw)
            }

            /// Takes a new reference to `raw`, and leaves the caller's alone.
            ///
            /// # Safety
            /// As for `from_raw`, but the caller need own no reference.
            pub unsafe fn retain_raw(raw: $raw) -> $crate::Result<Self> {
                // SAFETY: `raw` is valid, by the contract.
                unsafe { $crate::call::call!($retain(raw)) }.map(|()| Self(raw))
            }

            /// The raw handle, which is valid while `self` lives.
            #[inline]
            pub fn as_raw(&self) -> $raw {
                self.0
            }

            /// The raw handle and its reference, which the caller must release.
            pub fn into_raw(self) -> $raw {
                std::mem::ManuallyDrop::new(self).0
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: `self` keeps the object valid.
                unsafe { Self::retain_raw(self.0) }.unwrap_or_else(|_| {
                    $crate::handle::retain_failed(self.0.addr());
                    Self(self.0)
                })
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                if $crate::handle::must_release(self.0.addr())
                    && let Ok(release) = $crate::call::function!($release)
                {
                    // SAFETY: this handle owns a reference, and is not used again.
                    unsafe { release(self.0) };
                }
            }
        }
    };
}

pub(crate) use handle;
