//! Launching: from checked arguments to commands.

use super::arg::{Data, Value};
use super::args::Reached;
use super::stand_in::StandIns;
use super::twin::{self, Twin};
use super::{Accepts, Args, Kernel, Limits, Shared, WorkSize};
use crate::memory::{Allocation, Span};
use crate::order::{Label, Use};
use crate::{Error, MemFlags, Queue, Result};
use cl_core::sys::{CL_INVALID_WORK_GROUP_SIZE, CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_OUT_OF_RESOURCES};
use cl_core::{CommandQueue, Events, NdRange};
use smallvec::SmallVec;

type Uses<'a> = SmallVec<Use<'a>, 16>;

/// Held during a launch on a device that cannot defer one. The driver's state that it guards is
/// the whole process's, and no other lock of `order` is taken under it.
static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

/// One launch, whose arguments and size are checked.
struct Launch<'a> {
    kernel: &'a Shared,
    limits: &'a Limits,
    size: &'a WorkSize,
    values: &'a [Value<'a>],
    reached: &'a [&'a Allocation],
    /// The kernel's twin, if that is launched in its place.
    twin: Option<&'a Twin>,
}

/// # Programs and kernels
impl Queue {
    /// Queues `kernel` for the work-items of `size`, with `args`. A size with a zero does nothing.
    ///
    /// `size` is a number, an array, a pair, a triple or a [`WorkSize`]. `args` is a tuple of
    /// [`Arg`](crate::Arg)s or other [`Args`], and is checked against the kernel's signature.
    /// Views that differ may overlap only if the kernel writes none of them. [`Kernel`] explains `S`.
    ///
    /// # Errors
    /// [`Error::ArgumentCount`] or [`Error::Argument`] if `args` do not suit the kernel,
    /// [`Error::WorkSize`] if `size` or the local memory does not, and [`Error::NotBuilt`] for another
    /// device. [`Error::System`] if the kernel is queued, but cannot copy its results back to a view.
    ///
    /// # Safety
    /// A kernel is C, and on a CPU device it runs in this process. For these work-items and
    /// arguments, it:
    /// 1. stays within its buffers, views, images and local memory;
    /// 2. has no data race, and no other undefined behaviour, such as changing a view's pointer to a
    ///    more aligned type without a cast;
    /// 3. writes nothing through a `const` parameter, nor to memory that was made `READ_ONLY`.
    ///
    /// Where an argument is [`Unchecked`](crate::Unchecked), or the driver gives no signature, it
    /// is of its parameter's kind.
    #[doc(alias("clEnqueueNDRangeKernel", "clSetKernelArg", "enqueue_kernel"))]
    #[inline]
    pub unsafe fn launch<S: Accepts<P>, P>(
        &self,
        kernel: &Kernel<S>,
        size: impl Into<WorkSize>,
        args: impl Args<P>,
    ) -> Result<()> {
        let size = size.into();
        // SAFETY: by the contract.
        args.with(|values, reached| unsafe {
            self.launch_values(&kernel.shared, size, values, reached)
        })
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn launch_values(
        &self,
        kernel: &Shared,
        size: WorkSize,
        values: &[Value<'_>],
        reached: Reached<'_>,
    ) -> Result<()> {
        let device = self.device();
        self.context().check_owns(kernel.context, "the kernel")?;
        let limits = kernel.limits[self.device_index()]
            .1
            .as_ref()
            .ok_or_else(|| kernel.not_built(device))?;
        kernel.check_values(values, device)?;
        let size = size.checked(device, limits).map_err(|reason| kernel.cannot_run(reason))?;
        let launch = Launch { kernel, limits, size: &size, values, reached: reached.0, twin: None };
        let mut uses = Uses::new();
        let has_views = launch.gather(self, &mut uses)?;
        match () {
            () if size.global.contains(&0) => Ok(()),
            // SAFETY: by the contract.
            () if has_views => unsafe {
                Launch { twin: kernel.twin_for(values), ..launch }.run_with_views(self)
            },
            // SAFETY: by the contract.
            () => unsafe { launch.run(self, &uses, None) },
        }
    }
}

impl Shared {
    #[cold]
    fn cannot_run(&self, reason: String) -> Error {
        Error::WorkSize { kernel: self.name.to_string(), reason }
    }

    /// Whether the kernel may write argument `index`, which is `span`.
    #[inline]
    pub(super) fn writes(&self, index: usize, span: &Span<'_>) -> bool {
        self.params[index].writes && !span.memory.flags.contains(MemFlags::READ_ONLY)
    }
}

impl<'a> Launch<'a> {
    /// Lists the memory that is used, and tells whether some is not a whole, aligned buffer.
    #[inline]
    fn gather(&self, queue: &Queue, uses: &mut Uses<'a>) -> Result<bool> {
        let (mut has_views, mut local) = (false, 0u64);
        for (index, (value, param)) in self.values.iter().zip(&self.kernel.params).enumerate() {
            match value.data {
                Data::Buffer(span, _) if span.mem_for(queue)?.is_some() => {
                    has_views |= !span.is_whole() || span.memory.alignment < param.alignment;
                    uses.push(Use::new(&span.memory.usage, self.kernel.writes(index, &span)));
                }
                Data::Object(memory) => uses.push(Use::new(&memory.usage, param.writes)),
                Data::Handle(_, context) => {
                    queue.context().check_owns(context, "the sampler or device-side queue")?
                }
                Data::Local(bytes) => local = local.saturating_add(bytes as u64),
                Data::Buffer(..) | Data::Bytes(_) | Data::Null => {}
            }
        }
        let (own, most) = (self.limits.local_memory, queue.device().local_memory());
        if local.saturating_add(own) > most {
            return Err(self.kernel.cannot_run(format!("it needs {own} bytes of local memory and its arguments {local}, but the device has {most}")));
        }
        for memory in self.reached.iter().filter(|memory| memory.bytes > 0) {
            if memory.svm.is_none() {
                return Err(Error::invalid(
                    "only buffers in shared virtual memory can be reached through pointers",
                ));
            }
            uses.push(memory.written());
        }
        Ok(has_views)
    }

    /// # Safety
    /// As for [`Queue::launch`].
    unsafe fn run_with_views(&self, queue: &Queue) -> Result<()> {
        let stand_ins = StandIns::new(queue, self.kernel, self.values, self.twin.is_some())?;
        let copying_time = stand_ins.copying_time();
        if !copying_time.is_zero() {
            self.kernel.note_copies(queue.context(), copying_time);
        }
        let objects = self.values.iter().zip(&self.kernel.params).filter_map(|(value, param)| {
            match value.data {
                Data::Object(memory) => Some(Use::new(&memory.usage, param.writes)),
                _ => None,
            }
        });
        let reached = self.reached.iter().map(|memory| memory.written());
        let uses: Uses<'_> = stand_ins.uses().chain(objects).chain(reached).collect();
        // SAFETY: by the contract.
        stand_ins.around(&uses, || unsafe { self.run(queue, &uses, Some(&stand_ins)) })
    }

    /// # Safety
    /// As for [`Queue::launch`].
    #[inline]
    unsafe fn run(
        &self,
        queue: &Queue,
        uses: &[Use<'_>],
        stand_ins: Option<&StandIns<'_>>,
    ) -> Result<()> {
        let WorkSize { global, local, offset } = self.size;
        let range = NdRange {
            global,
            local: local.as_deref().unwrap_or_default(),
            offset: offset.as_deref().unwrap_or_default(),
        };
        let Shared { objects, name, .. } = self.kernel;
        let (objects, own_name) =
            self.twin.map_or((objects, &**name), |twin| (&twin.objects, twin::NAME));
        let reaches_svm = self.reached.iter().any(|memory| memory.bytes > 0);
        let takes_turns = queue.device().quirks().cannot_defer;
        queue.submit(Label::Kernel(name), uses, |queue: &CommandQueue, events: Events<'_>| {
            let _turn = takes_turns.then(|| ONE_AT_A_TIME.lock());
            // SAFETY: no other thread uses the object while it is lent; the rest by the contract.
            objects.lend(own_name, reaches_svm, |core| unsafe {
                self.set_args(core, stand_ins)?;
                queue
                    .enqueue_nd_range_kernel(core, range, events)
                    .map_err(|error| self.explain(error.into()))
            })
        })
    }

    #[cold]
    fn explain(&self, error: Error) -> Error {
        let about_size = error.status().is_some_and(|status| {
            matches!(status.0, CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
        });
        self.size
            .explain(self.limits)
            .filter(|_| about_size)
            .map_or(error, |reason| self.kernel.cannot_run(reason))
    }

    /// # Safety
    /// No other thread uses `core`, and each value is of its parameter's kind.
    #[inline]
    unsafe fn set_args(
        &self,
        core: &cl_core::Kernel,
        stand_ins: Option<&StandIns<'_>>,
    ) -> Result<()> {
        for (index, value) in (0u32..).zip(self.values) {
            // SAFETY: by the contract; every object is of the kernel's context, and is borrowed.
            let set = unsafe {
                match value.data {
                    Data::Bytes(bytes) => core.set_arg(index, bytes),
                    Data::Buffer(span, _) if span.bytes == 0 => core.set_arg_mem(index, None),
                    Data::Buffer(span, _) => {
                        match (stand_ins.and_then(|all| all.of(&span)), &span.memory.svm) {
                            (Some(stand_in), _) => core.set_arg_mem(index, stand_in.mem()),
                            (None, Some(svm)) => {
                                core.set_arg_svm_pointer(index, svm.at(span.offset))
                            }
                            (None, None) => core.set_arg_mem(index, span.memory.mem()),
                        }
                    }
                    Data::Null => core.set_arg_mem(index, None),
                    Data::Local(bytes) => core.set_arg_local(index, bytes),
                    Data::Object(memory) => core.set_arg_mem(index, memory.mem()),
                    Data::Handle(address, _) => core.set_arg(index, &[address]),
                }
            };
            set.map_err(|error| match Error::from(error) {
                Error::Driver(error) => self.kernel.refuse(
                    index as usize,
                    format!(
                        "is `{}`, and the driver refused its value: {error}",
                        self.kernel.params[index as usize]
                    ),
                ),
                error => error,
            })?;
        }
        if self.twin.is_some() {
            let with_offsets = self
                .values
                .iter()
                .zip(&self.kernel.params)
                .filter(|(_, param)| param.takes_offset());
            for (index, (value, _)) in (self.values.len() as u32..).zip(with_offsets) {
                let offset = match value.data {
                    // An address in shared virtual memory has its offset already, and an empty view is null.
                    Data::Buffer(span, _) if span.memory.svm.is_none() && span.bytes > 0 => {
                        span.offset
                    }
                    _ => 0,
                };
                // SAFETY: by the contract, and this parameter of the twin is a `ulong`.
                unsafe { core.set_arg(index, &[offset as u64]) }?;
            }
        }
        if self.reached.iter().any(|memory| memory.bytes > 0) {
            let addresses: SmallVec<usize, 8> = self
                .reached
                .iter()
                .filter_map(|memory| Some(memory.svm.as_ref()?.at(0).expose_provenance()))
                .collect();
            // SAFETY: these are allocations of shared virtual memory; the rest by the contract.
            unsafe { core.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &addresses) }?;
        }
        Ok(())
    }
}
