//! The driver's objects for one kernel.
//!
//! An object holds arguments from when they are set until its launch is enqueued, so only one
//! thread can use it at a time. Threads that launch at the same moment each get one.

use crate::Result;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct KernelObjects {
    first: cl_core::Kernel,
    first_in_use: Mutex<()>,
    /// Others have `first`, and may have given it settings that a spare would lack.
    is_exposed: AtomicBool,
    spares: Mutex<Vec<cl_core::Kernel>>,
    /// For launches that name SVM which they reach through pointers: that list stays with an object.
    reaching_spares: Mutex<Vec<cl_core::Kernel>>,
    /// Intel's driver lets a program's handle die, though its kernels live.
    program: cl_core::Program,
}

impl KernelObjects {
    pub fn new(first: cl_core::Kernel) -> Result<Self> {
        Ok(Self {
            program: first.info(crate::info::CL_KERNEL_PROGRAM)?,
            first,
            first_in_use: Mutex::new(()),
            is_exposed: AtomicBool::new(false),
            spares: Mutex::default(),
            reaching_spares: Mutex::default(),
        })
    }

    /// An object for queries.
    pub fn first(&self) -> &cl_core::Kernel {
        &self.first
    }

    /// The object for others to see. From now on, launches take turns with it.
    pub fn expose(&self) -> &cl_core::Kernel {
        self.is_exposed.store(true, Relaxed);
        &self.first
    }

    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    /// Gives `launch` an object of the kernel `name`, which no other thread uses meanwhile.
    #[inline]
    pub fn lend(
        &self,
        name: &str,
        reaches_svm: bool,
        launch: impl FnOnce(&cl_core::Kernel) -> Result<()>,
    ) -> Result<()> {
        let in_use = match reaches_svm {
            true => None,
            false if self.is_exposed() => Some(self.first_in_use.lock()),
            false => self.first_in_use.try_lock(),
        };
        let spares = if reaches_svm { &self.reaching_spares } else { &self.spares };
        let spare = in_use.is_none().then(|| self.take_spare(spares, name)).transpose()?;
        let outcome = launch(spare.as_ref().unwrap_or(&self.first));
        if let Some(spare) = spare {
            spares.lock().push(spare);
        }
        outcome
    }

    fn take_spare(
        &self,
        spares: &Mutex<Vec<cl_core::Kernel>>,
        name: &str,
    ) -> Result<cl_core::Kernel> {
        let kept = spares.lock().pop();
        Ok(kept.map_or_else(|| self.program.create_kernel(name), Ok)?)
    }
}
