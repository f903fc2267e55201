//! Samplers.

use crate::call::{self, create, first};
use crate::handle::handle;
use crate::info::{Key, query};
use crate::{AddressingMode, Context, FilterMode, Result};
use cl_sys::*;

handle! {
    /// How a kernel reads an image.
    #[doc(alias("clRetainSampler", "clReleaseSampler"))]
    Sampler(cl_sampler), clRetainSampler, clReleaseSampler
}

impl Context {
    /// A sampler, whose coordinates run from 0 to 1 if `normalized`. This form works on every
    /// version of OpenCL.
    #[doc(alias = "clCreateSampler")]
    pub fn create_sampler(
        &self,
        normalized: bool,
        addressing: AddressingMode,
        filter: FilterMode,
    ) -> Result<Sampler> {
        // SAFETY: the context is valid.
        unsafe {
            create!(clCreateSampler(self.as_raw(), normalized.into(), addressing.0, filter.0))
        }
        .map(Sampler)
    }

    /// A sampler with name-and-value pairs. OpenCL 2.0.
    ///
    /// # Safety
    /// Each value is valid for its name.
    #[doc(alias = "clCreateSamplerWithProperties")]
    pub unsafe fn create_sampler_with_properties(
        &self,
        properties: &[(cl_sampler_properties, cl_sampler_properties)],
    ) -> Result<Sampler> {
        self.platform()?.require("clCreateSamplerWithProperties", 2, 0)?;
        let properties = call::properties(properties.iter().copied());
        // SAFETY: the platform has the call, the list is terminated, and the caller vouches for it.
        unsafe { create!(clCreateSamplerWithProperties(self.as_raw(), first(&properties))) }
            .map(Sampler)
    }
}

impl Sampler {
    /// Answers `key`.
    #[doc(alias = "clGetSamplerInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the sampler is valid, and the key sizes the answer.
        unsafe { query!(key, clGetSamplerInfo(self.0)) }
    }
}
