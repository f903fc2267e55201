//! An OpenCL driver for tests. It forwards to the real one, counts references, and lets a test
//! see, change or fail any call. In the mode [`lax`] it stands in for a driver that validates
//! nothing. It is for 64-bit little-endian hosts.
//!
//! It replaces the library for the whole process, so each test that uses it has its own process.

mod call;
mod faults;
pub mod lax;
mod ledger;
mod older;

#[allow(non_snake_case, unused_variables, clippy::all, clippy::undocumented_unsafe_blocks)]
mod shims {
    use crate::call::{Call, value, word};
    use crate::{REAL, dispatch};
    use cl_sys::*;
    use std::ffi::{c_char, c_uchar, c_void};

    include!(concat!(env!("OUT_DIR"), "/shims.rs"));
}

pub use call::Call;
pub use faults::{Fault, inject, inject_nothing};
pub use ledger::{borrowed, faults_seen, live_handles};

use std::sync::{Arc, LazyLock, Mutex};

/// The name of every function in cl-sys's table.
pub const FUNCTIONS: &[&str] = shims::FUNCTIONS;

static REAL: LazyLock<cl_sys::Api> =
    LazyLock::new(|| older::with_property_calls(cl_sys::load().expect("an OpenCL library")));

type Hook = Arc<dyn Fn(&mut Call<'_>) -> Option<usize> + Send + Sync>;

static HOOK: Mutex<Option<Hook>> = Mutex::new(None);
/// It comes before `HOOK`, so that a pretended feature can fail too.
static FAULT: Mutex<Option<Hook>> = Mutex::new(None);
static LOG: Mutex<Option<Vec<&'static str>>> = Mutex::new(None);

/// Puts this driver between cl-sys and the real one. It comes before any OpenCL call.
pub fn install() {
    assert!(
        // SAFETY: the shims forward to a real driver, or fail as the specification allows.
        unsafe { cl_sys::install(shims::table(&REAL)) },
        "OpenCL was used before the test driver was installed"
    );
}

/// Shows `hook` every call from now on. It gives the call's result, or `None` to forward it.
pub fn intercept(hook: impl Fn(&mut Call<'_>) -> Option<usize> + Send + Sync + 'static) {
    *HOOK.lock().unwrap() = Some(Arc::new(hook));
}

/// The names of the calls that are made while `body` runs.
pub fn calls_in(body: impl FnOnce()) -> Vec<&'static str> {
    *LOG.lock().unwrap() = Some(Vec::new());
    body();
    LOG.lock().unwrap().take().unwrap()
}

fn dispatch(mut call: Call<'_>) -> usize {
    if let Some(log) = &mut *LOG.lock().unwrap() {
        log.push(call.name);
    }
    ledger::before(&call);
    let fault = FAULT.lock().unwrap().clone();
    let result =
        fault.and_then(|fault| fault(&mut call)).unwrap_or_else(|| without_faults(&mut call));
    ledger::after(&call, result);
    result
}

fn without_faults(call: &mut Call<'_>) -> usize {
    let hook = HOOK.lock().unwrap().clone();
    hook.and_then(|hook| hook(call)).unwrap_or_else(|| call.forward())
}
