//! The optional parts of OpenCL, and how each is detected.

use crate::quirks::is_behind_wine;
use crate::{Result, Version};
use cl_core::info::{self, Key};
use cl_core::{DeviceEnqueueCapabilities, QueueProperties, SvmCapabilities};
use std::fmt;

/// An optional part of OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Display` describes each")]
pub enum Feature {
    Images,
    Fp16,
    Fp64,
    OutOfOrderQueues,
    CoarseSvm,
    FineSvm,
    Pipes,
    DeviceQueues,
    SubDevices,
    SubGroups,
    NonUniformWorkGroups,
    SpirV,
    Linker,
    GlSharing,
    ExternalMemory,
    ExternalSemaphores,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Images => "images",
            Self::Fp16 => "half precision (cl_khr_fp16)",
            Self::Fp64 => "double precision (cl_khr_fp64)",
            Self::OutOfOrderQueues => "out-of-order queues",
            Self::CoarseSvm => "coarse-grained shared virtual memory (SVM)",
            Self::FineSvm => "fine-grained shared virtual memory (SVM)",
            Self::Pipes => "pipes",
            Self::DeviceQueues => "device-side queues",
            Self::SubDevices => "sub-devices",
            Self::SubGroups => "sub-groups",
            Self::NonUniformWorkGroups => "non-uniform work-groups",
            Self::SpirV => "SPIR-V",
            Self::Linker => "separate compiling and linking",
            Self::GlSharing => "OpenGL sharing (cl_khr_gl_sharing)",
            Self::ExternalMemory => "external memory (cl_khr_external_memory)",
            Self::ExternalSemaphores => "external semaphores (cl_khr_external_semaphore)",
        })
    }
}

pub fn lists(extensions: &str, name: &str) -> bool {
    extensions.split_whitespace().any(|listed| listed == name)
}

/// The answer to a query that an older or plainer driver refuses.
pub fn optional<T>(core: &cl_core::Device, key: Key<cl_core::Device, T>) -> Result<Option<T>> {
    match core.info(key) {
        Err(error)
            if error.is(cl_core::sys::CL_INVALID_VALUE)
                || matches!(error, cl_core::Error::BadAnswer { .. }) =>
        {
            Ok(None)
        }
        answer => Ok(Some(answer?)),
    }
}

pub fn features(
    core: &cl_core::Device,
    version: Version,
    extensions: &str,
) -> Result<Vec<Feature>> {
    let since = |major, minor| version >= Version::new(major, minor);
    let is_2x = since(2, 0) && !since(3, 0);
    let flag = |key| optional(core, key).map(|answer| answer == Some(true));
    let number = |key| optional(core, key).map(|answer: Option<u32>| answer.unwrap_or(0));
    let svm = if since(2, 0) {
        optional(core, info::CL_DEVICE_SVM_CAPABILITIES)?.unwrap_or_default()
    } else {
        SvmCapabilities::empty()
    };
    let enqueues =
        |found: DeviceEnqueueCapabilities| found.contains(DeviceEnqueueCapabilities::SUPPORTED);
    let all = [
        (Feature::Images, flag(info::CL_DEVICE_IMAGE_SUPPORT)?),
        (Feature::Fp16, lists(extensions, "cl_khr_fp16")),
        (Feature::Fp64, lists(extensions, "cl_khr_fp64")),
        (
            Feature::OutOfOrderQueues,
            core.info(info::CL_DEVICE_QUEUE_PROPERTIES)?
                .contains(QueueProperties::OUT_OF_ORDER_EXEC_MODE_ENABLE),
        ),
        (Feature::CoarseSvm, svm.contains(SvmCapabilities::COARSE_GRAIN_BUFFER)),
        (Feature::FineSvm, svm.contains(SvmCapabilities::FINE_GRAIN_BUFFER)),
        (Feature::Pipes, is_2x || since(3, 0) && flag(info::CL_DEVICE_PIPE_SUPPORT)?),
        (
            Feature::DeviceQueues,
            is_2x
                || since(3, 0)
                    && optional(core, info::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)?
                        .is_some_and(enqueues),
        ),
        (
            Feature::SubDevices,
            since(1, 2) && number(info::CL_DEVICE_PARTITION_MAX_SUB_DEVICES)? > 1,
        ),
        (Feature::SubGroups, since(2, 1) && number(info::CL_DEVICE_MAX_NUM_SUB_GROUPS)? > 0),
        (
            Feature::NonUniformWorkGroups,
            is_2x || since(3, 0) && flag(info::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)?,
        ),
        (
            Feature::SpirV,
            since(2, 1)
                && optional(core, info::CL_DEVICE_IL_VERSION)?
                    .is_some_and(|list| list.contains("SPIR-V")),
        ),
        (Feature::Linker, since(1, 2) && flag(info::CL_DEVICE_LINKER_AVAILABLE)?),
        (
            Feature::GlSharing,
            lists(extensions, "cl_khr_gl_sharing") || lists(extensions, "cl_APPLE_gl_sharing"),
        ),
        (Feature::ExternalMemory, lists(extensions, "cl_khr_external_memory")),
        (Feature::ExternalSemaphores, lists(extensions, "cl_khr_external_semaphore")),
    ];
    let offered = all.into_iter().filter_map(|(feature, present)| present.then_some(feature));
    Ok(offered.filter(|feature| library_passes_on(*feature)).collect())
}

/// Whether the OpenCL library has `feature`'s calls. It can be older than the driver behind it.
fn library_passes_on(feature: Feature) -> bool {
    cl_core::sys::api().is_ok_and(|api| match feature {
        Feature::CoarseSvm | Feature::FineSvm => api.clSVMAlloc.is_some(),
        Feature::Pipes => api.clCreatePipe.is_some(),
        Feature::DeviceQueues => api.clCreateCommandQueueWithProperties.is_some(),
        Feature::SubGroups => api.clGetKernelSubGroupInfo.is_some(),
        Feature::SpirV => api.clCreateProgramWithIL.is_some(),
        Feature::ExternalMemory => api.clCreateBufferWithProperties.is_some(),
        // Wine has `clCompileProgram`, but it always fails.
        Feature::Linker => !is_behind_wine(),
        _ => true,
    })
}
