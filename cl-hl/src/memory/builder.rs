//! Buffers that are not plain: with flags, over host memory, or in shared virtual memory.

use super::allocation::{Allocation, eager_flag};
use crate::error::bytes_of;
use crate::{Buffer, Error, MemFlags, Pod, Queue, Result, Svm};
use cl_core::sys::cl_mem_properties;
use std::ffi::c_void;
use std::ptr;

/// Settings for a new [`Buffer`], from [`Queue::buffer`]. Such buffers have their exact size, and
/// are never pooled.
///
/// ```
/// use cl_hl::MemFlags;
///
/// # let queue = cl_hl::Queue::new()?;
/// let weights = queue.buffer().flags(MemFlags::READ_ONLY).upload(&[0.25f32, 0.5, 0.25])?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferBuilder<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) flags: MemFlags,
    vendor_flags: MemFlags,
    properties: Vec<(cl_mem_properties, cl_mem_properties)>,
    pub(crate) svm: Option<Svm>,
}

/// # New buffers
impl Queue {
    /// Settings for a buffer that is not plain.
    pub fn buffer(&self) -> BufferBuilder<'_> {
        BufferBuilder {
            queue: self,
            flags: MemFlags::empty(),
            vendor_flags: MemFlags::empty(),
            properties: Vec::new(),
            svm: None,
        }
    }
}

/// Fails unless `flags` are at most one for kernels' access, one for the host's, and `ALLOC_HOST_PTR`.
pub fn check_flags(flags: MemFlags) -> Result<()> {
    let kernel = MemFlags::READ_WRITE | MemFlags::READ_ONLY | MemFlags::WRITE_ONLY;
    let host = MemFlags::HOST_READ_ONLY | MemFlags::HOST_WRITE_ONLY | MemFlags::HOST_NO_ACCESS;
    if (kernel | host | MemFlags::ALLOC_HOST_PTR).contains(flags)
        && [kernel, host].iter().all(|&group| (flags & group).bits().count_ones() <= 1)
    {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "the flags {flags:?} are not one of {kernel:?}, one of {host:?}, and ALLOC_HOST_PTR"
    )))
}

impl BufferBuilder<'_> {
    /// Whether it has no settings but [`flags`](Self::flags).
    pub(crate) fn has_only_flags(&self) -> bool {
        self.vendor_flags.is_empty() && self.properties.is_empty() && self.svm.is_none()
    }

    /// Adds flags: what kernels may do (`READ_ONLY`, `WRITE_ONLY`), what the host may do
    /// (`HOST_READ_ONLY`, `HOST_WRITE_ONLY`, `HOST_NO_ACCESS`), and `ALLOC_HOST_PTR`.
    pub fn flags(self, flags: MemFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// Puts the buffer in shared virtual memory, where host and device see the same addresses.
    #[doc(alias = "clSVMAlloc")]
    pub fn svm(self, grain: Svm) -> Self {
        Self { svm: Some(grain), ..self }
    }

    /// Adds a vendor's flags.
    ///
    /// # Safety
    /// They take no host pointer, and leave the buffer one that commands can use as usual.
    pub unsafe fn raw_flags(self, flags: u64) -> Self {
        Self { vendor_flags: self.vendor_flags | MemFlags::from_bits_retain(flags), ..self }
    }

    /// Adds a raw property, which needs OpenCL 3.0.
    ///
    /// # Safety
    /// `value` is valid for `name`. Memory that it imports is used as [`Buffer::from_core`] says.
    #[doc(alias = "clCreateBufferWithProperties")]
    pub unsafe fn raw_property(
        mut self,
        name: cl_mem_properties,
        value: cl_mem_properties,
    ) -> Self {
        self.properties.push((name, value));
        self
    }

    /// # Safety
    /// `host` suits `how`, as `clCreateBuffer` has it.
    unsafe fn create(&self, bytes: usize, how: MemFlags, host: *mut c_void) -> Result<Allocation> {
        check_flags(self.flags)?;
        let (context, flags) = (self.queue.context(), self.flags | self.vendor_flags | how);
        let is_plain = how.is_empty() && self.properties.is_empty() && self.vendor_flags.is_empty();
        let eager = if is_plain { eager_flag(context) } else { MemFlags::empty() };
        // SAFETY: the flags are checked or vouched for, like the properties; `host` by the contract.
        Allocation::create(context, bytes, flags, || unsafe {
            context.as_core().create_buffer_with_properties(
                &self.properties,
                flags | eager,
                bytes,
                host,
            )
        })
    }

    /// A buffer of `len` elements with unspecified contents.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the [`flags`](Self::flags) conflict or are not among those listed,
    /// [`Error::Unsupported`] if a device of the context lacks the kind of [`Svm`], and
    /// [`Error::Overflow`] if the size in bytes overflows.
    ///
    /// # Safety
    /// As for [`Queue::uninit`].
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = bytes_of::<T>(len)?;
        let memory = match self.svm {
            Some(grain) => {
                // SAFETY: the shared memory has `bytes`, and outlives the buffer.
                super::svm::allocate(self.queue.context(), grain, bytes, |start| unsafe {
                    self.create(bytes, MemFlags::USE_HOST_PTR, start)
                })
            }
            // SAFETY: there is no host pointer.
            None => unsafe { self.create(bytes, MemFlags::empty(), ptr::null_mut()) },
        };
        Ok(Buffer::new(memory?, len))
    }

    pub(crate) fn copy_at_creation<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the driver only reads `data`, and only during the call.
        let memory = unsafe {
            self.create(size_of_val(data), MemFlags::COPY_HOST_PTR, data.as_ptr().cast_mut().cast())
        }?;
        Ok(Buffer::new(memory, data.len()))
    }

    /// A buffer over `data`'s own memory, which it keeps until the driver is done with it. Where
    /// the device shares the host's memory nothing is copied, and [`Queue::map`] reaches it.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the [`flags`](Self::flags) conflict or are not among those listed, or
    /// with [`svm`](Self::svm). `data` comes back with the error.
    #[doc(alias = "CL_MEM_USE_HOST_PTR")]
    pub fn wrap<T: Pod + Send>(
        &self,
        mut data: Vec<T>,
    ) -> Result<Buffer<T>, crate::Returned<Vec<T>>> {
        let (len, start) = (data.len(), data.as_mut_ptr());
        let made = match self.svm {
            Some(_) => {
                Err(Error::invalid("a `Vec` cannot become shared virtual memory; use `upload`"))
            }
            // SAFETY: the memory is freed only after the buffer is destroyed, the host reaches it
            // only by mapping, and a launch copies it if it is not aligned enough.
            None => unsafe {
                self.create(size_of_val(&*data), MemFlags::USE_HOST_PTR, start.cast())
            },
        };
        let kept = std::sync::Arc::new(parking_lot::Mutex::new(data));
        let made = made.and_then(|memory| {
            let kept = kept.clone();
            memory
                .mem()
                // SAFETY: the closure only frees memory: a `Pod` has no destructor.
                .map_or(Ok(()), |mem| unsafe { mem.set_destructor_callback(move || drop(kept)) })?;
            Ok(memory)
        });
        // On failure the buffer is released by now, and no command has seen it.
        let mut memory = made
            .map_err(|error| crate::Returned { error, host: std::mem::take(&mut *kept.lock()) })?;
        memory.alignment = 1 << start.addr().trailing_zeros();
        Ok(Buffer::new(memory, len))
    }
}
