//! Samplers.

use crate::context::ContextId;
use crate::{AddressingMode, Context, Error, Feature, FilterMode, Queue, Result, info};

/// What coordinates a sampler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// From 0 to the image's size.
    Pixels,
    /// From 0 to 1.
    Normalized,
}

/// How a kernel reads an image: an argument for a `sampler_t` parameter.
///
/// ```
/// use cl_hl::{AddressingMode, Coordinates, FilterMode};
///
/// # let queue = cl_hl::Queue::new()?;
/// let smooth = queue.sampler(Coordinates::Normalized, AddressingMode::REPEAT, FilterMode::LINEAR)?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sampler {
    core: cl_core::Sampler,
    pub(crate) context: ContextId,
}

/// # Images
impl Queue {
    /// A sampler. The two repeating modes need normalized coordinates.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without images, and [`Error::Invalid`] for a repeating mode with
    /// [`Coordinates::Pixels`].
    #[doc(alias("clCreateSampler", "clCreateSamplerWithProperties"))]
    pub fn sampler(
        &self,
        coordinates: Coordinates,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Sampler> {
        self.device().require(Feature::Images)?;
        let normalized = coordinates == Coordinates::Normalized;
        if !normalized
            && [AddressingMode::REPEAT, AddressingMode::MIRRORED_REPEAT].contains(&addressing)
        {
            return Err(Error::invalid(format_args!(
                "the addressing mode {addressing:?} needs normalized coordinates"
            )));
        }
        Ok(Sampler {
            core: self.context().as_core().create_sampler(normalized, addressing, filter)?,
            context: self.context().0.id,
        })
    }
}

impl Sampler {
    /// Adopts another library's sampler, which is of `context`.
    ///
    /// # Errors
    /// [`Error::OtherContext`] if it is not of `context`.
    pub fn from_core(context: &Context, core: cl_core::Sampler) -> Result<Self> {
        if core.info(info::CL_SAMPLER_CONTEXT)? != *context.as_core() {
            return Err(Error::OtherContext { what: "the sampler" });
        }
        Ok(Self { core, context: context.0.id })
    }

    /// The handle in cl-core, which gives the raw one and its settings.
    pub fn as_core(&self) -> &cl_core::Sampler {
        &self.core
    }
}
