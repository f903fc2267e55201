//! Calls that a library of OpenCL 1.2, such as Wine's, lacks, and that tests need to intercept.

use crate::REAL;
use cl_sys::*;
use std::ffi::c_void;

/// `api`, with calls that take properties and ignore them, where it has none.
pub fn with_property_calls(mut api: Api) -> Api {
    api.clCreateBufferWithProperties.get_or_insert(create_buffer);
    api.clCreateImageWithProperties.get_or_insert(create_image);
    api
}

unsafe extern "system" fn create_buffer(
    context: cl_context,
    _: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    status: *mut cl_int,
) -> cl_mem {
    // SAFETY: these are the caller's arguments.
    unsafe { REAL.clCreateBuffer.unwrap()(context, flags, size, host, status) }
}

unsafe extern "system" fn create_image(
    context: cl_context,
    _: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host: *mut c_void,
    status: *mut cl_int,
) -> cl_mem {
    // SAFETY: these are the caller's arguments.
    unsafe { REAL.clCreateImage.unwrap()(context, flags, format, desc, host, status) }
}
