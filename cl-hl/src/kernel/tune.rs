//! Finding the best local size by trying.

use crate::{Accepts, Args, Dims, Error, Kernel, Queue, Result, WorkSize};
use std::time::{Duration, Instant};

const RUNS: usize = 5;

/// # Programs and kernels
impl Queue {
    /// Times `kernel` with each local size in `candidates`, and gives the fastest work size. The
    /// global size is rounded up to each, and those that the kernel cannot use are passed over.
    /// The kernel runs six times for each of the others. [`Kernel`] explains `S: Accepts<P>`.
    ///
    /// # Errors
    /// As [`launch`](Self::launch), but [`Error::WorkSize`] only if the kernel can use no
    /// candidate. [`Error::Invalid`] if `candidates` is empty.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch), for each of the rounded sizes.
    pub unsafe fn tune<S: Accepts<P>, P>(
        &self,
        kernel: &Kernel<S>,
        global: impl Into<WorkSize>,
        candidates: impl IntoIterator<Item: Into<Dims>>,
        args: impl Args<P> + Copy,
    ) -> Result<WorkSize> {
        let (global, mut best) = (global.into(), None::<(Duration, WorkSize)>);
        let mut refusal = Error::invalid("there is no local size to try");
        self.finish()?;
        for size in candidates.into_iter().map(|local| global.rounded_to(local)) {
            let time = || {
                let start = Instant::now();
                // SAFETY: by the contract.
                unsafe { self.launch(kernel, size, args) }?;
                self.finish().map(|()| start.elapsed())
            };
            // The first run may compile for this size.
            match time() {
                Err(error @ Error::WorkSize { .. }) => refusal = error,
                first => {
                    let fastest = (0..RUNS)
                        .try_fold(first?, |fastest, _| time().map(|time| time.min(fastest)))?;
                    best = best.filter(|(time, _)| *time <= fastest).or(Some((fastest, size)));
                }
            }
        }
        best.map(|(_, size)| size).ok_or(refusal)
    }
}
