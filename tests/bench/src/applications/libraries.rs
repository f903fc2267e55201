//! What the applications need of a library, in each one's best ordinary use.

use crate::Result;
use crate::rig::{self, Opencl3};
use std::sync::Arc;

const SOURCE: &str = include_str!("kernels.cl");

/// A queue with one kernel. The applications keep a slice that they write unchanged until their next
/// read, so the peers write without blocking.
pub trait Library: Sized + Send {
    type Buffer;

    /// Opens the device at `place`, and builds `kernel`.
    fn start(place: [usize; 2], kernel: &str) -> Result<Self>;
    /// Another queue with the same kernel, for another thread.
    fn for_thread(&self) -> Result<Self>;
    fn uninit(&self, len: usize) -> Result<Self::Buffer>;
    fn upload(&self, data: &[u32]) -> Result<Self::Buffer>;
    fn write(&self, buffer: &mut Self::Buffer, data: &[u32]) -> Result;
    fn read(&self, buffer: &Self::Buffer, into: &mut [u32]) -> Result;
    /// Runs the kernel on the `len` elements of `y` and `x`.
    fn launch(&self, len: usize, y: &Self::Buffer, x: &Self::Buffer, n: u32) -> Result;

    fn download(&self, buffer: &Self::Buffer, len: usize) -> Result<Vec<u32>> {
        let mut data = vec![0; len];
        self.read(buffer, &mut data).map(|()| data)
    }
}

pub struct Ours(cl_hl::Queue, cl_hl::Kernel);

impl Library for Ours {
    type Buffer = cl_hl::Buffer<u32>;

    fn start(_: [usize; 2], kernel: &str) -> Result<Self> {
        let queue = cl_hl::Queue::new()?;
        let kernel = queue.build(SOURCE)?.kernel(kernel)?;
        Ok(Self(queue, kernel))
    }

    fn for_thread(&self) -> Result<Self> {
        Ok(Self(self.0.sibling()?, self.1.clone()))
    }

    fn uninit(&self, len: usize) -> Result<Self::Buffer> {
        // SAFETY: the applications write a buffer before they read it.
        Ok(unsafe { self.0.uninit(len) }?)
    }

    fn upload(&self, data: &[u32]) -> Result<Self::Buffer> {
        Ok(self.0.upload(data)?)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[u32]) -> Result {
        Ok(self.0.write(buffer, data)?)
    }

    fn read(&self, buffer: &Self::Buffer, into: &mut [u32]) -> Result {
        Ok(self.0.read(&buffer.slice(..into.len())?, into)?)
    }

    fn launch(&self, len: usize, y: &Self::Buffer, x: &Self::Buffer, n: u32) -> Result {
        // SAFETY: each work-item writes its own element of `y`, and reads within `x`.
        Ok(unsafe { self.0.launch(&self.1, len, (y, x, n)) }?)
    }

    fn download(&self, buffer: &Self::Buffer, _: usize) -> Result<Vec<u32>> {
        Ok(self.0.download(buffer)?)
    }
}

pub struct WithOcl {
    queue: ocl::Queue,
    program: ocl::Program,
    kernel: ocl::Kernel,
    /// Copying at creation is the faster upload on a CPU, and far the slower on a GPU.
    is_cpu: bool,
}

impl WithOcl {
    fn new(queue: ocl::Queue, program: ocl::Program, name: &str, is_cpu: bool) -> Result<Self> {
        let (mut builder, none) = (ocl::Kernel::builder(), None::<&ocl::Buffer<u32>>);
        let kernel = builder
            .program(&program)
            .name(name)
            .queue(queue.clone())
            .arg(none)
            .arg(none)
            .arg(0u32)
            .build()?;
        Ok(Self { queue, program, kernel, is_cpu })
    }
}

impl Library for WithOcl {
    type Buffer = ocl::Buffer<u32>;

    fn start(place: [usize; 2], kernel: &str) -> Result<Self> {
        use ocl::enums::{DeviceInfo, DeviceInfoResult};
        let queue = rig::ocl_queue(place)?;
        let program = ocl::Program::builder().src(SOURCE).build(&queue.context())?;
        let is_cpu = matches!(
            queue.device().info(DeviceInfo::Type)?,
            DeviceInfoResult::Type(ocl::DeviceType::CPU)
        );
        Self::new(queue, program, kernel, is_cpu)
    }

    fn for_thread(&self) -> Result<Self> {
        let queue = ocl::Queue::new(&self.queue.context(), self.queue.device(), None)?;
        Self::new(queue, self.program.clone(), &self.kernel.name()?, self.is_cpu)
    }

    fn uninit(&self, len: usize) -> Result<Self::Buffer> {
        Ok(ocl::Buffer::builder().queue(self.queue.clone()).len(len).build()?)
    }

    fn upload(&self, data: &[u32]) -> Result<Self::Buffer> {
        if self.is_cpu {
            return Ok(ocl::Buffer::builder()
                .queue(self.queue.clone())
                .len(data.len())
                .copy_host_slice(data)
                .build()?);
        }
        let mut buffer = self.uninit(data.len())?;
        self.write(&mut buffer, data).map(|()| buffer)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[u32]) -> Result {
        // SAFETY: see `Library`.
        Ok(unsafe { ocl::Buffer::write(buffer, data).block(false) }.enq()?)
    }

    fn read(&self, buffer: &Self::Buffer, into: &mut [u32]) -> Result {
        Ok(buffer.read(into).enq()?)
    }

    fn launch(&self, len: usize, y: &Self::Buffer, x: &Self::Buffer, n: u32) -> Result {
        self.kernel.set_arg(0, y)?;
        self.kernel.set_arg(1, x)?;
        self.kernel.set_arg(2, n)?;
        // SAFETY: each work-item writes its own element of `y`, and reads within `x`.
        Ok(unsafe { self.kernel.cmd().global_work_size(len).enq() }?)
    }
}

pub struct WithOpencl3 {
    cl3: Opencl3,
    program: Arc<opencl3::program::Program>,
    kernel: opencl3::kernel::Kernel,
    /// As for `ocl`.
    is_cpu: bool,
}

impl Library for WithOpencl3 {
    type Buffer = opencl3::memory::Buffer<u32>;

    fn start(place: [usize; 2], kernel: &str) -> Result<Self> {
        let cl3 = Opencl3::new(place)?;
        let (program, device) =
            (cl3.build(SOURCE)?, opencl3::device::Device::new(cl3.context.default_device()));
        let (kernel, is_cpu) = (
            opencl3::kernel::Kernel::create(&program, kernel)?,
            device.dev_type()? == cl_sys::CL_DEVICE_TYPE_CPU,
        );
        Ok(Self { cl3, program: program.into(), kernel, is_cpu })
    }

    fn for_thread(&self) -> Result<Self> {
        let (context, program) = (self.cl3.context.clone(), self.program.clone());
        let queue = opencl3::command_queue::CommandQueue::create_default(&context, 0)?;
        let kernel = opencl3::kernel::Kernel::create(&program, &self.kernel.function_name()?)?;
        Ok(Self { cl3: Opencl3 { queue, context }, program, kernel, is_cpu: self.is_cpu })
    }

    fn uninit(&self, len: usize) -> Result<Self::Buffer> {
        self.cl3.buffer(len)
    }

    fn upload(&self, data: &[u32]) -> Result<Self::Buffer> {
        if self.is_cpu {
            return self.cl3.upload(data);
        }
        let mut buffer = self.uninit(data.len())?;
        self.write(&mut buffer, data).map(|()| buffer)
    }

    fn write(&self, buffer: &mut Self::Buffer, data: &[u32]) -> Result {
        // SAFETY: see `Library`.
        unsafe {
            self.cl3.queue.enqueue_write_buffer(buffer, cl_sys::CL_NON_BLOCKING, 0, data, &[])
        }?;
        Ok(())
    }

    fn read(&self, buffer: &Self::Buffer, into: &mut [u32]) -> Result {
        self.cl3.read(buffer, 0, into)
    }

    fn launch(&self, len: usize, y: &Self::Buffer, x: &Self::Buffer, n: u32) -> Result {
        let mut launch = opencl3::kernel::ExecuteKernel::new(&self.kernel);
        // SAFETY: each work-item writes its own element of `y`, and reads within `x`.
        unsafe {
            launch
                .set_arg(y)
                .set_arg(x)
                .set_arg(&n)
                .set_global_work_size(len)
                .enqueue_nd_range(&self.cl3.queue)
        }?;
        Ok(())
    }
}
