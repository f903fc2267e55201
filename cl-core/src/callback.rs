//! Closures that drivers call. No panic crosses into a driver.

use crate::Result;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Runs `body`. The panic hook has reported a panic by the time it is dropped here.
pub fn contain(body: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(body)) {
        // Dropping the payload could panic again.
        std::mem::forget(payload);
    }
}

/// Boxes `closure` for `register`, which makes it the driver's if it succeeds.
pub fn hand_over<F>(closure: F, register: impl FnOnce(*mut c_void) -> Result<()>) -> Result<()> {
    let boxed = Box::into_raw(Box::new(closure));
    // SAFETY: the driver refused the callback, so the box is still ours.
    register(boxed.cast()).inspect_err(|_| drop(unsafe { Box::from_raw(boxed) }))
}

/// Takes back what [`hand_over`] gave.
///
/// # Safety
/// `data` is from `hand_over::<F>`, and is taken once.
pub unsafe fn take<F>(data: *mut c_void) -> F {
    // SAFETY: by the contract.
    *unsafe { Box::from_raw(data.cast::<F>()) }
}

/// The C side of a destructor callback, for any kind of object `H`.
///
/// # Safety
/// As for [`take`].
pub unsafe extern "system" fn destructor<H, F: FnOnce()>(_: H, data: *mut c_void) {
    // SAFETY: by the contract.
    contain(unsafe { take::<F>(data) });
}

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// Before OpenCL 3.0 nothing tells when a context is gone, so the driver is given a number to
/// look up here, and no pointer.
fn listeners() -> MutexGuard<'static, BTreeMap<usize, Listener>> {
    static LISTENERS: Mutex<BTreeMap<usize, Listener>> = Mutex::new(BTreeMap::new());
    LISTENERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Receives the error messages of the contexts that it was given to, until it is dropped.
#[derive(Debug)]
pub struct ErrorCallback(usize);

type Notify = unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void);

impl ErrorCallback {
    /// Wraps `listener`.
    ///
    /// # Safety
    /// `listener` may run on a driver's thread, or inside any OpenCL call. It makes no OpenCL
    /// call that blocks, builds, or creates a context or a queue.
    pub unsafe fn new(listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        listeners().insert(number, Arc::new(listener));
        Self(number)
    }

    pub(crate) fn as_raw(callback: Option<&Self>) -> (Option<Notify>, *mut c_void) {
        unsafe extern "system" fn notify(
            message: *const c_char,
            _: *const c_void,
            _: usize,
            number: *mut c_void,
        ) {
            let listener = listeners().get(&number.addr()).cloned();
            if let Some(listener) = listener.filter(|_| !message.is_null()) {
                // SAFETY: the driver gives a NUL-terminated message that lasts for this call.
                contain(move || listener(&unsafe { CStr::from_ptr(message) }.to_string_lossy()));
            }
        }
        callback.map_or((None, ptr::null_mut()), |callback| {
            (Some(notify), ptr::without_provenance_mut(callback.0))
        })
    }
}

impl Drop for ErrorCallback {
    fn drop(&mut self) {
        // The closure's own drop runs after the lock is given up.
        let _listener = listeners().remove(&self.0);
    }
}
