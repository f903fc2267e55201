//! Memory objects: buffers and pipes. Images are in `image`.

use crate::call::{self, call, create, first};
use crate::callback;
use crate::handle::handle;
use crate::info::{self, Key, OfPipe, query};
use crate::{Context, Error, MemFlags, MemObjectType, Result};
use bytemuck::NoUninit;
use cl_sys::*;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

handle! {
    /// A buffer, an image or a pipe.
    #[doc(alias("clRetainMemObject", "clReleaseMemObject"))]
    Mem(cl_mem), clRetainMemObject, clReleaseMemObject
}

/// Refuses the flags that make a driver keep or follow a pointer: `USE_HOST_PTR`, and vendors' own.
pub(crate) fn check_plain(call: &'static str, flags: MemFlags) -> Result<()> {
    if MemFlags::all().difference(MemFlags::USE_HOST_PTR | MemFlags::COPY_HOST_PTR).contains(flags)
    {
        return Ok(());
    }
    Err(Error::invalid(
        call,
        format_args!("the flags {flags:?} need the `unsafe` form of this call"),
    ))
}

impl Context {
    /// A buffer of `size` bytes, whose contents are unspecified.
    pub fn create_buffer(&self, flags: MemFlags, size: usize) -> Result<Mem> {
        check_plain("clCreateBuffer", flags)?;
        // SAFETY: there is no property and no pointer.
        unsafe { self.create_buffer_with_properties(&[], flags, size, ptr::null_mut()) }
    }

    /// A buffer that holds a copy of `data`.
    pub fn create_buffer_from<T: NoUninit>(&self, flags: MemFlags, data: &[T]) -> Result<Mem> {
        check_plain("clCreateBuffer", flags - MemFlags::COPY_HOST_PTR)?;
        let (flags, host) = (flags | MemFlags::COPY_HOST_PTR, first(data).cast_mut().cast());
        // SAFETY: the driver only reads `data`, and only during the call.
        unsafe { self.create_buffer_with_properties(&[], flags, size_of_val(data), host) }
    }

    /// A buffer of `size` bytes with any flags. Name-and-value pairs need OpenCL 3.0.
    ///
    /// # Safety
    /// 1. `host` is null or has `size` bytes, and flags and properties are valid together.
    /// 2. With `USE_HOST_PTR`, that memory outlives the buffer, is aligned for the kernels' types,
    ///    and is touched by the host only while mapped.
    #[doc(alias("clCreateBuffer", "clCreateBufferWithProperties"))]
    pub unsafe fn create_buffer_with_properties(
        &self,
        properties: &[(cl_mem_properties, cl_mem_properties)],
        flags: MemFlags,
        size: usize,
        host: *mut c_void,
    ) -> Result<Mem> {
        if properties.is_empty() {
            // SAFETY: by the contract.
            return unsafe { create!(clCreateBuffer(self.as_raw(), flags.bits(), size, host)) }
                .map(Mem);
        }
        self.platform()?.require("clCreateBufferWithProperties", 3, 0)?;
        let properties = call::properties(properties.iter().copied());
        // SAFETY: the platform has the call, and the list is terminated; the rest by the contract.
        unsafe {
            create!(clCreateBufferWithProperties(
                self.as_raw(),
                first(&properties),
                flags.bits(),
                size,
                host
            ))
        }
        .map(Mem)
    }

    /// A pipe for `max_packets` packets of `packet_size` bytes. OpenCL 2.0, and optional in 3.0.
    #[doc(alias = "clCreatePipe")]
    pub fn create_pipe(&self, packet_size: u32, max_packets: u32) -> Result<Mem> {
        const CALL: &str = "clCreatePipe";
        self.platform()?.require(CALL, 2, 0)?;
        self.require_device(CALL, |device| Ok(device.info(info::CL_DEVICE_MAX_PIPE_ARGS)? > 0))?;
        // SAFETY: the platform has the call. The flags can only be the default.
        unsafe { create!(clCreatePipe(self.as_raw(), 0, packet_size, max_packets, ptr::null())) }
            .map(Mem)
    }
}

impl Mem {
    /// Answers `key`.
    #[doc(alias = "clGetMemObjectInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the object is valid, and the key sizes the answer.
        unsafe { query!(key, clGetMemObjectInfo(self.0)) }
    }

    /// Answers `key` for a pipe.
    #[doc(alias = "clGetPipeInfo")]
    pub fn pipe_info<T>(&self, key: Key<OfPipe, T>) -> Result<T> {
        if self.info(info::CL_MEM_TYPE)? != MemObjectType::PIPE {
            return Err(Error::invalid("clGetPipeInfo", "the object is not a pipe"));
        }
        // SAFETY: a platform that made a pipe has the call, and the key sizes the answer.
        unsafe { query!(key, clGetPipeInfo(self.0)) }
    }

    /// A buffer over the bytes `bytes` of this one. Empty flags inherit this buffer's.
    #[doc(alias = "clCreateSubBuffer")]
    pub fn create_sub_buffer(&self, flags: MemFlags, bytes: Range<usize>) -> Result<Self> {
        let region = cl_buffer_region { origin: bytes.start, size: bytes.len() };
        // SAFETY: `region` is what this kind of sub-buffer takes, and its end does not overflow.
        unsafe {
            create!(clCreateSubBuffer(
                self.0,
                flags.bits(),
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast()
            ))
        }
        .map(Self)
    }

    /// Runs `closure` when the object is destroyed: the time to free `USE_HOST_PTR` memory.
    ///
    /// # Safety
    /// `closure` may run on a driver's thread. It makes no OpenCL call that blocks, builds, or
    /// creates a context or a queue.
    #[doc(alias = "clSetMemObjectDestructorCallback")]
    pub unsafe fn set_destructor_callback<F: FnOnce() + Send + 'static>(
        &self,
        closure: F,
    ) -> Result<()> {
        // SAFETY: the driver calls `destructor` once, with the box that it is given here.
        callback::hand_over(closure, |data| unsafe {
            call!(clSetMemObjectDestructorCallback(
                self.0,
                Some(callback::destructor::<_, F>),
                data
            ))
        })
    }
}
