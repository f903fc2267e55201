//! Kernels, and checked launches.

mod arg;
mod args;
mod check;
mod expected;
mod launch;
mod limits;
pub mod named;
mod objects;
mod signature;
mod stand_in;
mod tune;
mod twin;
mod work_size;

pub use arg::{Arg, Local, Null, Unchecked, Value};
pub use args::{Accepts, ArgList, Args, Reached, Reaching, Untyped};
pub use limits::Limits;
pub use signature::Param;
pub(crate) use signature::{Answer, Declared, Resolved, pointee_of};
pub(crate) use twin::Rebuild;
pub use work_size::WorkSize;

use crate::context::ContextId;
use crate::order::ProgramHold;
use crate::shortcut::Shortcut;
use crate::{Device, Error, Feature, Result};
use args::Signature;
use objects::KernelObjects;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A kernel function. It holds no arguments, so threads and queues can share it.
///
/// Each launch checks its arguments against the kernel's signature. [`typed`](Self::typed) moves
/// that check to compile time.
///
/// `S` is the Rust signature. A plain `Kernel` has `Untyped`, and compiles with any arguments. The
/// bound `S: Accepts<P>` on a launch lets a typed one compile only with those of its signature, or
/// with an [`ArgList`]. Both names are at the crate's root, for code that is generic over kernels.
///
/// ```
/// use cl_hl::Buffer;
///
/// # let queue = cl_hl::Queue::new()?;
/// let program = queue.build("kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }")?;
/// let scale = program.kernel("scale")?.typed::<(Buffer<f32>, f32)>()?;
/// let x = queue.upload(&[1.0, 2.0])?;
/// // SAFETY: each work-item touches its own element.
/// unsafe { queue.launch(&scale, x.len(), (&x, 1.5))? }; // both literals are `f32` now
/// assert_eq!(queue.download(&x)?, [1.5, 3.0]);
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[repr(transparent)]
pub struct Kernel<S = Untyped> {
    shared: Arc<Shared>,
    signature: PhantomData<fn(S)>,
}

struct Shared {
    objects: KernelObjects,
    context: ContextId,
    name: Arc<str>,
    params: Vec<Param>,
    /// For each device of the context; `None` where the kernel is not built.
    limits: Vec<(Device, Option<Limits>)>,
    /// `None` if a second build of the program would not be the same program.
    rebuild: Option<Rebuild>,
    twin: Shortcut<twin::Twin>,
    /// After `objects`, so that it is dropped after their handles to the program.
    _program: Arc<ProgramHold>,
}

impl Kernel {
    /// `devices` are the context's, and `built` those that the kernel is built for.
    pub(crate) fn new(
        core: cl_core::Kernel,
        (program, rebuild): (Arc<ProgramHold>, Option<Rebuild>),
        name: &str,
        params: Vec<Param>,
        context: ContextId,
        devices: &[Device],
        built: &[Device],
    ) -> Result<Self> {
        let limits = devices
            .iter()
            .map(|device| {
                Ok((
                    device.clone(),
                    built.contains(device).then(|| Limits::of(&core, device)).transpose()?,
                ))
            })
            .collect::<Result<_>>()?;
        Ok(Self {
            shared: Arc::new(Shared {
                objects: KernelObjects::new(core)?,
                context,
                name: name.into(),
                params,
                limits,
                rebuild,
                twin: Shortcut::default(),
                _program: program,
            }),
            signature: PhantomData,
        })
    }

    /// This kernel with a Rust signature, which is checked now. A launch with other arguments
    /// then does not compile.
    ///
    /// `S` is a tuple with one entry for each parameter: a value's type, `Buffer<T>`, `Local<T>`,
    /// `Image<P>`, `Sampler`, `Pipe<T>` or `DeviceQueue`.
    ///
    /// # Errors
    /// [`Error::ArgumentCount`] if `S` has too few or too many entries, and [`Error::Argument`] if
    /// one does not suit its parameter.
    pub fn typed<S: Signature>(&self) -> Result<Kernel<S>> {
        self.shared.check_kinds(&S::kinds())?;
        Ok(self.with_signature())
    }
}

impl<S> Kernel<S> {
    /// This kernel without a Rust signature, for arguments such as [`Unchecked`].
    pub fn untyped(&self) -> Kernel {
        self.with_signature()
    }

    fn with_signature<T>(&self) -> Kernel<T> {
        Kernel { shared: self.shared.clone(), signature: PhantomData }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// Its parameters.
    pub fn params(&self) -> &[Param] {
        &self.shared.params
    }

    /// What it needs and allows on `device`.
    ///
    /// # Errors
    /// [`Error::NotBuilt`] if it is not built for `device`.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn limits(&self, device: &Device) -> Result<Limits> {
        let found = self
            .shared
            .limits
            .iter()
            .find(|(own, _)| own == device)
            .and_then(|(_, limits)| *limits);
        found.ok_or_else(|| self.shared.not_built(device))
    }

    /// The size of the largest sub-group in a work-group of `local`, and the number of sub-groups.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without sub-groups, and [`Error::NotBuilt`] if it is not built for
    /// `device`.
    #[doc(alias = "clGetKernelSubGroupInfo")]
    pub fn sub_groups(&self, device: &Device, local: impl Into<crate::Dims>) -> Result<SubGroups> {
        device.require(Feature::SubGroups)?;
        self.limits(device)?;
        let (core, device, local) = (self.shared.objects.first(), device.as_core(), local.into());
        Ok(SubGroups {
            max_size: core.max_sub_group_size(device, &local)?,
            count: core.sub_group_count(device, &local)?,
        })
    }

    /// The handle in cl-core, which gives the raw one and answers any other query. Its arguments
    /// belong to cl-hl, which sets them at each launch.
    pub fn as_core(&self) -> &cl_core::Kernel {
        self.shared.objects.expose()
    }
}

/// How a work-group is divided, from [`Kernel::sub_groups`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SubGroups {
    pub max_size: usize,
    pub count: usize,
}

impl Shared {
    #[cold]
    fn not_built(&self, device: &Device) -> Error {
        Error::NotBuilt { what: format!("the kernel {}", self.name), device: device.to_string() }
    }
}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Self {
        self.with_signature()
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params().iter().map(Param::to_string).collect();
        write!(f, "kernel void {}({})", self.name(), params.join(", "))
    }
}
