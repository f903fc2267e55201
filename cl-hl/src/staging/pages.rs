//! New host memory that is cheap to touch.
//!
//! Faulting in small pages takes several times as long as the transfer that fills them, and huge
//! pages avoid most of that. But in a virtual machine whose host has taken free memory back, a huge
//! page can take several times longer still.

use crate::{Error, Result};
use std::time::{Duration, Instant};

pub const SMALL_PAGE: usize = 4 << 10;
pub const HUGE_PAGE: usize = 2 << 20;

/// In less than this, one slow huge page would cost more than the others can save.
const WORTH_HUGE_PAGES: usize = 32 << 20;

/// About twice what the small pages of one huge page take.
const SLOW_FAULT: Duration = Duration::from_millis(3);

/// An empty `Vec` with room for `len`. If that is much, huge pages are asked for.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut data = Vec::<T>::new();
    data.try_reserve_exact(len).map_err(|_| {
        Error::out_of_memory(format_args!(
            "the host has no room for {len} elements of {} bytes",
            size_of::<T>()
        ))
    })?;
    if len * size_of::<T>() >= WORTH_HUGE_PAGES {
        advise_huge_pages(data.as_mut_ptr().cast(), len * size_of::<T>(), true);
    }
    Ok(data)
}

/// Faults in the huge pages of `data`'s spare room. If one is slow, the rest stay small.
pub fn fault_in_while_quick<T>(data: &mut Vec<T>) {
    let room = data.spare_capacity_mut();
    let (bytes, start) = (size_of_val(room), room.as_mut_ptr().cast::<u8>());
    if bytes < WORTH_HUGE_PAGES {
        return;
    }
    for at in (start.align_offset(HUGE_PAGE)..bytes).step_by(HUGE_PAGE) {
        let (page, before) = (start.wrapping_add(at), Instant::now());
        // SAFETY: the byte is within the spare room.
        unsafe { page.write_volatile(0) };
        if before.elapsed() > SLOW_FAULT {
            return advise_huge_pages(page, bytes - at, false);
        }
    }
}

/// Asks for or against huge pages, for those that lie wholly within the range.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(super) fn advise_huge_pages(start: *mut u8, bytes: usize, are_wanted: bool) {
    let skip = start.align_offset(HUGE_PAGE);
    let whole = bytes.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    let advice = if are_wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
    if whole > 0 {
        // SAFETY: this advice changes no contents. A kernel without huge pages refuses it.
        unsafe { libc::madvise(start.wrapping_add(skip).cast(), whole, advice) };
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub(super) fn advise_huge_pages(_: *mut u8, _: usize, _: bool) {}
