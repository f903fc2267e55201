//! `y += a * x` with cl-core alone, timed by the device's clock.

use cl_core::{Context, DeviceType, Events, MemFlags, NdRange, Platform, QueueProperties, info};

const SOURCE: &str = "
    kernel void saxpy(float a, global const float *x, global float *y) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut devices = Vec::new();
    for platform in Platform::all()? {
        devices.extend(platform.devices(DeviceType::ALL)?);
    }
    let device = devices.first().ok_or("there is no OpenCL device")?;
    let context = Context::create(std::slice::from_ref(device), None)?;
    let queue = context.create_command_queue(device, QueueProperties::PROFILING_ENABLE)?;

    let program = context.create_program_with_source(&[SOURCE])?;
    if program.build(&[], "").is_err() {
        return Err(program.build_info(device, info::CL_PROGRAM_BUILD_LOG)?.into());
    }
    let kernel = program.create_kernel("saxpy")?;

    let mut host = [2.0f32; 1024];
    let x = context.create_buffer_from(MemFlags::READ_ONLY, &[1.0f32; 1024])?;
    let y = context.create_buffer_from(MemFlags::READ_WRITE, &host)?;
    let mut launched = None;
    // SAFETY: only this thread has the kernel, each argument is of its parameter's kind, and each
    // of the 1024 work-items touches its own element of x and y.
    unsafe {
        kernel.set_arg(0, &[2.0f32])?;
        kernel.set_arg_mem(1, Some(&x))?;
        kernel.set_arg_mem(2, Some(&y))?;
        let range = NdRange { global: &[host.len()], ..NdRange::default() };
        queue.enqueue_nd_range_kernel(&kernel, range, Events::none().record(&mut launched))?;
    }
    queue.read_buffer(&y, 0, &mut host, Events::after(&launched))?;
    assert_eq!(host, [4.0; 1024]);

    let launched = launched.ok_or("the launch has no event")?;
    let nanoseconds = launched.profiling_info(info::CL_PROFILING_COMMAND_END)?
        - launched.profiling_info(info::CL_PROFILING_COMMAND_START)?;
    println!("{}: saxpy took {nanoseconds} ns", device.info(info::CL_DEVICE_NAME)?);
    Ok(())
}
