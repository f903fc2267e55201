//! Stands in for Vulkan, and gives the test driver the extensions for external objects.
//!
//! An acquire copies the exporter's memory in and a release copies it out, so one that is missing
//! or out of order gives wrong values. Each test has a process of its own.

use crate::support::*;
use cl_hl::external::{MemoryHandle, SemaphoreHandle};
use cl_hl::sys::*;
use std::ffi::{CStr, c_void};
use std::io::{PipeReader, PipeWriter, Write};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

/// The elements of the exported memory. As an image, it has 4 rows of 3 pixels and one of padding.
pub const LEN: usize = 16;

pub static MEMORY: [AtomicU32; LEN] = [const { AtomicU32::new(0) }; LEN];

/// What the driver has seen, and what it is to do.
pub struct State {
    /// The status with which imports fail, or 0.
    pub refusal: cl_int,
    /// The properties of the last import.
    pub properties: Vec<cl_properties>,
    pub calls: Vec<&'static str>,
    /// A wait on a semaphore ends with this event, which stands for the exporter's signal.
    pub exporters_signal: Option<cl_core::Event>,
    /// The event of OpenCL's last signal.
    pub our_signal: Option<cl_core::Event>,
    #[cfg(unix)]
    pub descriptors: Vec<std::os::fd::OwnedFd>,
    /// The row pitch, if the memory was imported as an image.
    pub image_pitch: Option<usize>,
}

pub fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        refusal: 0,
        properties: Vec::new(),
        calls: Vec::new(),
        exporters_signal: None,
        our_signal: None,
        #[cfg(unix)]
        descriptors: Vec::new(),
        image_pitch: None,
    });
    STATE.lock().unwrap()
}

pub fn paint(value: impl Fn(u32) -> u32) {
    (0..).zip(&MEMORY).for_each(|(index, element)| element.store(value(index), SeqCst));
}

pub fn memory() -> [u32; LEN] {
    MEMORY.each_ref().map(|element| element.load(SeqCst))
}

/// Tells whether a handle is still open. The handle is the other end of this pipe.
pub struct Witness(PipeWriter);

impl Witness {
    fn new() -> (PipeReader, Self) {
        let (reader, writer) = std::io::pipe().unwrap();
        (reader, Self(writer))
    }

    pub fn is_open(&self) -> bool {
        (&self.0).write(&[0]).is_ok()
    }
}

pub fn export_memory() -> (MemoryHandle, Witness) {
    let (handle, witness) = Witness::new();
    (
        cfg_select! { unix => MemoryHandle::OpaqueFd(handle.into()), _ => MemoryHandle::Win32(handle.into()) },
        witness,
    )
}

pub fn export_semaphore() -> (SemaphoreHandle, Witness) {
    let (handle, witness) = Witness::new();
    (
        cfg_select! { unix => SemaphoreHandle::OpaqueFd(handle.into()), _ => SemaphoreHandle::Win32(handle.into()) },
        witness,
    )
}

/// Gives the driver the extensions.
pub fn pretend() {
    const EXTENSIONS: &str = "cl_khr_external_memory cl_khr_external_semaphore \
        cl_khr_external_memory_opaque_fd cl_khr_external_semaphore_opaque_fd \
        cl_khr_external_memory_win32 cl_khr_external_semaphore_win32";
    test_driver::intercept(|call| match call.name {
        _ if call.asks("clGetDeviceInfo", CL_DEVICE_EXTENSIONS) => {
            Some(call.answer(EXTENSIONS.as_bytes()))
        }
        "clGetExtensionFunctionAddressForPlatform" => {
            // SAFETY: this parameter is a C string.
            let name =
                unsafe { CStr::from_ptr(ptr::with_exposed_provenance(call.get("func_name")?)) };
            let function = match name.to_str().unwrap() {
                "clEnqueueAcquireExternalMemObjectsKHR" => hand_over::<true> as *const (),
                "clEnqueueReleaseExternalMemObjectsKHR" => hand_over::<false> as _,
                "clCreateSemaphoreWithPropertiesKHR" => create_semaphore as _,
                "clReleaseSemaphoreKHR" => release_semaphore as _,
                "clEnqueueWaitSemaphoresKHR" => wait as _,
                "clEnqueueSignalSemaphoresKHR" => signal as _,
                _ => ptr::null(),
            };
            Some(function.expose_provenance())
        }
        "clCreateBufferWithProperties" | "clCreateImageWithProperties" => {
            let list = ptr::with_exposed_provenance(call.get("properties")?);
            // SAFETY: the list is cl-core's.
            let refusal = unsafe { import(list) };
            if refusal != 0 {
                return Some(call.fail(refusal));
            }
            call.set("properties", 0);
            let Some(_) = call.get("image_desc") else { return Some(call.forward()) };
            // SAFETY: this parameter points to one descriptor.
            let mut desc = unsafe { call.list::<cl_image_desc>("image_desc", 1) }[0];
            state().image_pitch = Some(std::mem::take(&mut desc.image_row_pitch));
            call.set("image_desc", (&raw const desc).expose_provenance());
            Some(call.forward())
        }
        _ => None,
    });
}

/// Notes `list`, and on success takes its descriptor.
///
/// # Safety
/// `list` is a terminated list of properties, the first of which is a handle.
unsafe fn import(list: *const cl_properties) -> cl_int {
    let mut state = state();
    // SAFETY: by the contract.
    state.properties =
        (0..).map(|index| unsafe { *list.add(index) }).take_while(|&word| word != 0).collect();
    #[cfg(unix)]
    if state.refusal == 0 {
        let fd = state.properties[1];
        // SAFETY: a successful import gives the descriptor to the driver.
        state.descriptors.push(unsafe { std::os::fd::FromRawFd::from_raw_fd(fd as i32) });
    }
    state.refusal
}

unsafe extern "system" fn hand_over<const IS_ACQUIRE: bool>(
    queue: cl_command_queue,
    _: cl_uint,
    objects: *const cl_mem,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    state().calls.push(if IS_ACQUIRE { "acquire" } else { "release" });
    let (api, host, pitch) =
        (api().unwrap(), MEMORY.as_ptr().cast_mut().cast::<c_void>(), state().image_pitch);
    let (origin, size) = ([0usize; 3].as_ptr(), [3usize, 4, 1].as_ptr());
    // SAFETY: the arguments are the command's own, and the object has the size of `MEMORY`, which
    // is static. The tests touch that only while no copy can run.
    unsafe {
        match (pitch, IS_ACQUIRE) {
            (None, true) => api.clEnqueueWriteBuffer.unwrap()(
                queue,
                *objects,
                0,
                0,
                4 * LEN,
                host,
                count,
                waits,
                event,
            ),
            (None, false) => api.clEnqueueReadBuffer.unwrap()(
                queue,
                *objects,
                0,
                0,
                4 * LEN,
                host,
                count,
                waits,
                event,
            ),
            (Some(row), true) => api.clEnqueueWriteImage.unwrap()(
                queue, *objects, 0, origin, size, row, 0, host, count, waits, event,
            ),
            (Some(row), false) => api.clEnqueueReadImage.unwrap()(
                queue, *objects, 0, origin, size, row, 0, host, count, waits, event,
            ),
        }
    }
}

unsafe extern "system" fn create_semaphore(
    _: cl_context,
    list: *const cl_properties,
    status: *mut cl_int,
) -> cl_semaphore_khr {
    // SAFETY: these are cl-core's arguments.
    unsafe {
        *status = import(list);
        if *status == 0 { ptr::dangling_mut() } else { null_mut() }
    }
}

extern "system" fn release_semaphore(_: cl_semaphore_khr) -> cl_int {
    state().calls.push("release the semaphore");
    0
}

/// As the specification allows, it holds back no later command of an out-of-order queue.
unsafe extern "system" fn wait(
    queue: cl_command_queue,
    _: cl_uint,
    _: *const cl_semaphore_khr,
    _: *const u64,
    count: cl_uint,
    _: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    assert_eq!(count, 0, "the stand-in takes no wait list");
    let signal = state().exporters_signal.as_ref().unwrap().as_raw();
    // SAFETY: the queue and the event are the command's own, and the state keeps `signal` alive.
    unsafe { api().unwrap().clEnqueueMarkerWithWaitList.unwrap()(queue, 1, &signal, event) }
}

/// A fill of its own stands for the signal. Unlike a marker, it waits for no earlier command of an
/// out-of-order queue.
unsafe extern "system" fn signal(
    queue: cl_command_queue,
    _: cl_uint,
    _: *const cl_semaphore_khr,
    _: *const u64,
    count: cl_uint,
    _: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    assert_eq!(count, 0, "the stand-in takes no wait list");
    // SAFETY: the queue is the command's own.
    let queue = unsafe { cl_core::CommandQueue::retain_raw(queue) }.unwrap();
    let flag =
        queue.info(info::CL_QUEUE_CONTEXT).unwrap().create_buffer(MemFlags::READ_WRITE, 4).unwrap();
    let mut own = None;
    queue
        .enqueue_fill_buffer(&flag, &[1u8], 0, 4, cl_core::Events::none().record(&mut own))
        .unwrap();
    std::mem::forget(flag);
    state().our_signal = own.clone();
    // SAFETY: cl-hl asks for the event.
    unsafe { *event = own.unwrap().into_raw() };
    0
}
