//! One queue for each contender, all on the same device.

use crate::Result;
use cl_core::{CommandQueue, QueueProperties};
use cl_hl::Device;
use std::ptr;

pub const SOURCE: &str = include_str!("rig.cl");

pub struct Rig {
    pub hl: cl_hl::Queue,
    pub hl_program: cl_hl::Program,
    /// Raw calls use cl-core's objects, which are in cl-hl's context.
    pub core: CommandQueue,
    pub core_program: cl_core::Program,
    pub ocl: ocl::Queue,
    pub ocl_program: ocl::Program,
    pub cl3: Opencl3,
    pub cl3_program: opencl3::program::Program,
}

pub struct Opencl3 {
    pub queue: opencl3::command_queue::CommandQueue,
    pub context: std::sync::Arc<opencl3::context::Context>,
}

/// Calls a function of cl-sys that returns a status.
macro_rules! raw {
    ($name:ident($($argument:expr),* $(,)?)) => {
        cl_core::Status(cl_sys::api()?.$name.ok_or(stringify!($name))?($($argument),*)).check(stringify!($name))
    };
}
pub(crate) use raw;

/// The platform's place among the platforms, and the device's among that one's.
pub fn place_of(device: &Device) -> Result<[usize; 2]> {
    let platform =
        cl_hl::Platform::all()?.iter().position(|platform| platform == device.platform());
    let index = device.platform().devices()?.iter().position(|own| own == device);
    Ok(platform.zip(index).ok_or("the device is not listed")?.into())
}

pub fn ocl_queue([platform, device]: [usize; 2]) -> Result<ocl::Queue> {
    let platform = ocl::Platform::list()[platform];
    let device = ocl::Device::list_all(platform)?[device];
    // Intel's driver lets a context's handle die, though its queue lives.
    let context = std::mem::ManuallyDrop::new(
        ocl::Context::builder().platform(platform).devices(device).build()?,
    );
    Ok(ocl::Queue::new(&context, device, None)?)
}

impl Opencl3 {
    pub fn new([platform, device]: [usize; 2]) -> Result<Self> {
        let device = opencl3::platform::get_platforms()?[platform]
            .get_devices(opencl3::device::CL_DEVICE_TYPE_ALL)?[device];
        let context =
            opencl3::context::Context::from_device(&opencl3::device::Device::new(device))?;
        Ok(Self {
            queue: opencl3::command_queue::CommandQueue::create_default(&context, 0)?,
            context: context.into(),
        })
    }

    pub fn buffer<T>(&self, len: usize) -> Result<opencl3::memory::Buffer<T>> {
        // SAFETY: there is no host pointer.
        Ok(unsafe {
            opencl3::memory::Buffer::create(
                &self.context,
                cl_sys::CL_MEM_READ_WRITE,
                len,
                ptr::null_mut(),
            )
        }?)
    }

    pub fn upload<T>(&self, data: &[T]) -> Result<opencl3::memory::Buffer<T>> {
        // SAFETY: the driver copies `data` during the call.
        Ok(unsafe {
            opencl3::memory::Buffer::create(
                &self.context,
                cl_sys::CL_MEM_COPY_HOST_PTR,
                data.len(),
                data.as_ptr().cast_mut().cast(),
            )
        }?)
    }

    /// The blocking form: the only one that is sound with a borrowed slice.
    pub fn write<T>(
        &self,
        buffer: &mut opencl3::memory::Buffer<T>,
        at: usize,
        data: &[T],
    ) -> Result {
        // SAFETY: the call blocks.
        Ok(unsafe {
            self.queue.enqueue_write_buffer(
                buffer,
                cl_sys::CL_BLOCKING,
                at * size_of::<T>(),
                data,
                &[],
            )
        }
        .map(drop)?)
    }

    pub fn read<T>(
        &self,
        buffer: &opencl3::memory::Buffer<T>,
        at: usize,
        into: &mut [T],
    ) -> Result {
        // SAFETY: the call blocks.
        Ok(unsafe {
            self.queue.enqueue_read_buffer(
                buffer,
                cl_sys::CL_BLOCKING,
                at * size_of::<T>(),
                into,
                &[],
            )
        }
        .map(drop)?)
    }

    pub fn build(&self, source: &str) -> Result<opencl3::program::Program> {
        Ok(opencl3::program::Program::create_and_build_from_source(&self.context, source, "")?)
    }
}

impl Rig {
    pub fn new(device: &Device) -> Result<Self> {
        let (hl, ocl, cl3) = (
            cl_hl::Queue::on(device)?,
            ocl_queue(place_of(device)?)?,
            Opencl3::new(place_of(device)?)?,
        );
        let core_program = hl.context().as_core().create_program_with_source(&[SOURCE])?;
        core_program.build(&[], "")?;
        Ok(Self {
            hl_program: hl.build(SOURCE)?,
            core: hl
                .context()
                .as_core()
                .create_command_queue(device.as_core(), QueueProperties::empty())?,
            core_program,
            ocl_program: ocl::Program::builder().src(SOURCE).build(&ocl.context())?,
            cl3_program: cl3.build(SOURCE)?,
            hl,
            ocl,
            cl3,
        })
    }

    pub fn core_buffer<T: cl_hl::Pod>(&self, data: &[T]) -> Result<cl_core::Mem> {
        let buffer = self
            .hl
            .context()
            .as_core()
            .create_buffer(cl_hl::MemFlags::READ_WRITE, size_of_val(data))?;
        Ok(self.core.write_buffer(&buffer, 0, data, cl_core::Events::none()).map(|()| buffer)?)
    }

    pub fn ocl_buffer<T: ocl::OclPrm>(&self, len: usize) -> ocl::builders::BufferBuilder<'_, T> {
        ocl::Buffer::builder().queue(self.ocl.clone()).len(len)
    }

    pub fn ocl_kernel(&self, name: &str) -> ocl::builders::KernelBuilder<'_> {
        let mut builder = ocl::Kernel::builder();
        builder.program(&self.ocl_program).name(name).queue(self.ocl.clone()).global_work_size(1);
        builder
    }
}
