//! Shared virtual memory.
//!
//! The specification lets a buffer be made over it, so every verb works on it unchanged. Only
//! kernel arguments and mapping use the address itself.

use super::Allocation;
use super::allocation::check_size;
use crate::order::{Schedule, Slot};
use crate::{Buffer, Context, Feature, MemFlags, Pod, Result};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

/// The kinds of shared virtual memory, for [`BufferBuilder::svm`](crate::BufferBuilder::svm).
///
/// Such a buffer is used like any other, and the host reaches it through
/// [`Queue::map_mut`](crate::Queue::map_mut). Dropping it waits for the commands that use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Svm {
    /// Host and device agree on the contents at each map and unmap.
    Coarse,
    /// Host and device share the very bytes, so mapping copies nothing.
    Fine,
    /// Like `Fine`, and atomics work between host and device.
    FineWithAtomics,
}

/// The address of an allocation, which is freed by its owner.
pub struct SharedMemory(NonNull<c_void>);

// SAFETY: this is only an address; access goes through commands and guards.
unsafe impl Send for SharedMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedMemory {}

impl SharedMemory {
    pub fn start(&self) -> NonNull<c_void> {
        self.0
    }

    pub fn at(&self, offset: usize) -> *mut c_void {
        self.0.as_ptr().wrapping_byte_add(offset)
    }
}

/// Shared memory of `bytes`, and the buffer that `wrap` makes over it.
pub fn allocate(
    context: &Context,
    grain: Svm,
    bytes: usize,
    wrap: impl FnOnce(*mut c_void) -> Result<Allocation>,
) -> Result<Allocation> {
    let (feature, flags) = match grain {
        Svm::Coarse => (Feature::CoarseSvm, MemFlags::empty()),
        Svm::Fine => (Feature::FineSvm, MemFlags::SVM_FINE_GRAIN_BUFFER),
        Svm::FineWithAtomics => {
            (Feature::FineSvm, MemFlags::SVM_FINE_GRAIN_BUFFER | MemFlags::SVM_ATOMICS)
        }
    };
    for device in context.devices() {
        device.require(feature)?;
        if grain == Svm::FineWithAtomics
            && !device
                .info(crate::info::CL_DEVICE_SVM_CAPABILITIES)?
                .contains(cl_core::SvmCapabilities::ATOMICS)
        {
            return Err(device.lacks("atomics in shared virtual memory (SVM)"));
        }
    }
    if bytes == 0 {
        return wrap(ptr::null_mut());
    }
    check_size(context, bytes)?;
    let start = Context::with_memory(|| {
        Ok(context.as_core().svm_alloc(flags | MemFlags::READ_WRITE, bytes, 0)?)
    })?;
    // SAFETY: no buffer was made, so nothing uses the memory.
    let mut memory =
        wrap(start.as_ptr()).inspect_err(|_| drop(unsafe { context.as_core().svm_free(start) }))?;
    memory.svm = Some(SharedMemory(start));
    Ok(memory)
}

/// Waits for the commands on `slot`, since `clSVMFree` does not. False if one may still run, and
/// the memory must be leaked.
pub fn wait_until_unused(schedule: &Schedule, slot: Slot) -> bool {
    let marks = schedule.lock().last_uses(slot);
    let waited =
        marks.and_then(|marks| marks.iter().try_for_each(|mark| schedule.wait(mark, None)));
    waited.is_ok() || schedule.finish_everything()
}

impl<T: Pod> Buffer<T> {
    /// Its address, if it is in shared virtual memory and not empty: for pointers within the data.
    /// Tell a launch which buffers they lead to with [`Reaching`](crate::Reaching).
    pub fn svm_address(&self) -> Option<NonNull<T>> {
        self.memory.svm.as_ref().map(|svm| svm.0.cast())
    }
}
