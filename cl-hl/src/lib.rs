#![doc = include_str!("../README.md")]
#![deny(missing_debug_implementations)]
#![warn(clippy::missing_errors_doc)]

pub mod algo;
pub mod array;
mod batch;
mod context;
mod device;
pub mod device_pool;
mod dims;
mod env;
mod error;
mod event;
mod exit;
mod heap;
mod image;
mod interop;
mod kept;
mod kernel;
#[cfg(feature = "macros")]
mod macros;
mod memory;
mod notify;
mod order;
mod panics;
mod pool;
mod process;
mod program;
mod queue;
mod quirks;
mod sharing;
mod shortcut;
mod staging;
mod trace;
mod transfer;
pub mod types;

pub use context::{Context, ContextBuilder};
pub use device::{Device, DeviceFilter, DeviceKind, Feature, PciAddress, Platform, Uuid};
pub use device_pool::DevicePool;
pub use dims::Dims;
pub use error::{Cause, Error, Result, Returned};
pub use event::{Event, EventList, Times, UserEvent};
pub use image::{
    AsRegion, Color, Coordinates, Format, Image, ImageBuilder, MappedImage, Region, Sampler, Shape,
};
#[cfg(feature = "image")]
pub use interop::ImagePixel;
#[doc(hidden)]
pub use kernel::{Accepts, Untyped};
pub use kernel::{
    Arg, ArgList, Args, Kernel, Limits, Local, Null, Param, Reaching, SubGroups, Unchecked,
    WorkSize,
};
pub use memory::{
    AsView, Buffer, BufferBuilder, Mapped, MappedMut, Pipe, Resource, SubBuffer, Svm, View,
};
pub use order::Waiting;
pub use pool::PoolStats;
pub use program::{BuildOption, Object, Program, ProgramBuilder, SpecConstant};
pub use queue::{DeviceQueue, Queue, QueueBuilder};
#[cfg(feature = "gl")]
pub use sharing::gl;
pub use sharing::{Acquired, RawMemory, Shared, external};
pub use transfer::{HostMemory, Layout, Packed, Part, Pinned, Transfer};

/// What the code that `kernels!` writes needs. It is no part of the API.
#[doc(hidden)]
pub mod __generated {
    pub use crate::kernel::named::*;
    pub use crate::kernel::{Reached, Value};
    pub use crate::program::KernelFiles;
    #[cfg(feature = "macros")]
    pub use cl_hl_macros::kernels;

    /// `<T as Identity>::Itself` is `T`. Rust refuses a packed struct that names an aligned type
    /// (E0588), but lays it out as C does if the type is written this way.
    pub trait Identity {
        type Itself;
    }

    impl<T> Identity for T {
        type Itself = T;
    }
}

pub use bytemuck::{self, Pod, Zeroable};
pub use cl_core::{self, info, sys};
pub use cl_core::{
    AddressingMode, AffinityDomain, BuildStatus, ChannelOrder, ChannelType, ExecutionStatus,
    FilterMode,
};
pub use cl_core::{ImageFormat, MemFlags, MemObjectType, Partition, Pitch, Status, Version};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2027);
    proptest::test_runner::Config {
        rng_seed,
        cases: 2000,
        failure_persistence: None,
        ..Default::default()
    }
}
