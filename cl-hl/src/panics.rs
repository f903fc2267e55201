//! Running users' code on our threads, which must outlive its panics.

use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the user's `code`, and turns a panic into an error.
pub fn contain<T>(code: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|payload| {
        let text = payload
            .downcast_ref::<&str>()
            .map(|text| (*text).to_owned())
            .or_else(|| payload.downcast_ref::<String>().cloned());
        let message = text.unwrap_or_else(|| {
            // Dropping an unknown payload could panic again.
            std::mem::forget(payload);
            "(no message)".into()
        });
        Err(Error::Panicked { message })
    })
}

/// Runs the user's `code`, whose panic has nobody to go to but the panic hook.
pub fn shield(code: impl FnOnce()) {
    let _ = contain(|| {
        code();
        Ok(())
    });
}
