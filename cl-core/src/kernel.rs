//! Kernels.

use crate::call::{c_string, call, create, first, list};
use crate::handle::handle;
use crate::info::{self, Key, OfArg, OfWorkGroup, query};
use crate::{Device, Error, Mem, Platform, Program, Result, Sampler};
use bytemuck::NoUninit;
use cl_sys::*;
use std::ffi::c_void;
use std::ptr;

handle! {
    /// A kernel function and its arguments. Clones share the arguments.
    ///
    /// Every call that sets or uses the arguments has these conditions, *the argument rules*:
    /// 1. No other thread sets or uses this kernel's arguments meanwhile.
    /// 2. The value is of the parameter's kind: the driver follows a memory object's or a
    ///    sampler's bytes as a pointer.
    /// 3. An object is of the kernel's context, and lives until each launch with it is enqueued.
    #[doc(alias("clRetainKernel", "clReleaseKernel"))]
    Kernel(cl_kernel), clRetainKernel, clReleaseKernel
}

impl Program {
    /// The kernel `name` of a built program.
    #[doc(alias = "clCreateKernel")]
    pub fn create_kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string("clCreateKernel", name)?;
        // SAFETY: the program is valid, and `name` ends with a NUL.
        unsafe { create!(clCreateKernel(self.as_raw(), name.as_ptr())) }.map(Kernel)
    }

    /// Every kernel of a built program.
    #[doc(alias = "clCreateKernelsInProgram")]
    pub fn create_kernels(&self) -> Result<Vec<Kernel>> {
        // SAFETY: `list` gives an array with the room that it states.
        let made = list(ptr::null_mut(), |room, kernels, count| unsafe {
            call!(clCreateKernelsInProgram(self.as_raw(), room, kernels, count))
        })?;
        Ok(made.into_iter().map(Kernel).collect())
    }
}

impl Kernel {
    /// Answers `key`.
    #[doc(alias = "clGetKernelInfo")]
    pub fn info<T>(&self, key: Key<Self, T>) -> Result<T> {
        // SAFETY: the kernel is valid, and the key sizes the answer.
        unsafe { query!(key, clGetKernelInfo(self.0)) }
    }

    /// Answers `key` about parameter `index`. Build with `-cl-kernel-arg-info` for this.
    #[doc(alias = "clGetKernelArgInfo")]
    pub fn arg_info<T>(&self, index: u32, key: Key<OfArg, T>) -> Result<T> {
        // SAFETY: the kernel is valid, and the key sizes the answer.
        unsafe { query!(key, clGetKernelArgInfo(self.0, index)) }
    }

    /// Answers `key` about running on `device`.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group_info<T>(&self, device: &Device, key: Key<OfWorkGroup, T>) -> Result<T> {
        self.platform("clGetKernelWorkGroupInfo", Some(device))?;
        // SAFETY: both handles are of one driver, and the key sizes the answer.
        unsafe { query!(key, clGetKernelWorkGroupInfo(self.0, device.as_raw())) }
    }

    fn platform(&self, call: &'static str, device: Option<&Device>) -> Result<Platform> {
        self.info(info::CL_KERNEL_CONTEXT)?.check_platform(call, device)
    }

    /// The largest sub-group of a work-group of size `local`. OpenCL 2.1, and optional in 3.0.
    pub fn max_sub_group_size(&self, device: &Device, local: &[usize]) -> Result<usize> {
        self.sub_group_info(device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)
            .map(|[size]| size)
    }

    /// The number of sub-groups in a work-group of size `local`.
    pub fn sub_group_count(&self, device: &Device, local: &[usize]) -> Result<usize> {
        self.sub_group_info(device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local)
            .map(|[count]| count)
    }

    /// The work-group size in `N` dimensions that has `count` sub-groups; zeros if there is none.
    pub fn local_size_for_sub_group_count<const N: usize>(
        &self,
        device: &Device,
        count: usize,
    ) -> Result<[usize; N]> {
        self.sub_group_info(device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count])
    }

    /// The most sub-groups that a work-group can have.
    pub fn max_num_sub_groups(&self, device: &Device) -> Result<usize> {
        self.sub_group_info(device, CL_KERNEL_MAX_NUM_SUB_GROUPS, &[]).map(|[count]| count)
    }

    /// The number of sub-groups that the kernel's source requires, or 0.
    pub fn compile_num_sub_groups(&self, device: &Device) -> Result<usize> {
        self.sub_group_info(device, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[]).map(|[count]| count)
    }

    fn sub_group_info<const N: usize>(
        &self,
        device: &Device,
        key: cl_kernel_sub_group_info,
        input: &[usize],
    ) -> Result<[usize; N]> {
        const CALL: &str = "clGetKernelSubGroupInfo";
        self.platform(CALL, Some(device))?.require(CALL, 2, 1)?;
        if device.info(info::CL_DEVICE_MAX_NUM_SUB_GROUPS)? == 0 {
            return Err(Error::Missing { call: CALL });
        }
        if input.len() > 3 || !(1..=3).contains(&N) {
            return Err(Error::invalid(CALL, "a work-group has 1 to 3 dimensions"));
        }
        let mut answer = [0; N];
        // SAFETY: the platform has the call, and both arrays have their stated sizes.
        unsafe {
            call!(clGetKernelSubGroupInfo(
                self.0,
                device.as_raw(),
                key,
                size_of_val(input),
                first(input).cast(),
                size_of_val(&answer),
                answer.as_mut_ptr().cast(),
                ptr::null_mut()
            ))
        }?;
        Ok(answer)
    }

    /// A kernel with its own copy of the arguments. OpenCL 2.1.
    ///
    /// # Safety
    /// [The argument rules](Self).
    #[doc(alias = "clCloneKernel")]
    pub unsafe fn clone_kernel(&self) -> Result<Self> {
        self.platform("clCloneKernel", None)?.require("clCloneKernel", 2, 1)?;
        // SAFETY: the platform has the call; the rest by the contract.
        unsafe { create!(clCloneKernel(self.0)) }.map(Self)
    }

    /// Sets argument `index` to the bytes of `value`.
    ///
    /// # Safety
    /// [The argument rules](Self).
    #[doc(alias = "clSetKernelArg")]
    #[inline]
    pub unsafe fn set_arg<T: NoUninit>(&self, index: u32, value: &[T]) -> Result<()> {
        // SAFETY: the driver copies the bytes; the rest by the contract.
        unsafe { call!(clSetKernelArg(self.0, index, size_of_val(value), value.as_ptr().cast())) }
    }

    /// Sets argument `index` to a buffer, an image, a pipe, or a null pointer.
    ///
    /// # Safety
    /// [The argument rules](Self).
    #[inline]
    pub unsafe fn set_arg_mem(&self, index: u32, mem: Option<&Mem>) -> Result<()> {
        // SAFETY: by the contract.
        unsafe { self.set_arg(index, &[mem.map_or(0, |mem| mem.as_raw().expose_provenance())]) }
    }

    /// Sets argument `index` to a sampler.
    ///
    /// # Safety
    /// [The argument rules](Self).
    pub unsafe fn set_arg_sampler(&self, index: u32, sampler: &Sampler) -> Result<()> {
        // SAFETY: by the contract.
        unsafe { self.set_arg(index, &[sampler.as_raw().expose_provenance()]) }
    }

    /// Gives the `local` parameter `index` room for `size` bytes.
    ///
    /// # Safety
    /// [The argument rules](Self).
    #[inline]
    pub unsafe fn set_arg_local(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: by the contract.
        unsafe { call!(clSetKernelArg(self.0, index, size, ptr::null())) }
    }

    /// Sets argument `index` to a pointer into shared virtual memory. OpenCL 2.0.
    ///
    /// # Safety
    /// [The argument rules](Self); and the memory outlives each launch with it.
    #[doc(alias = "clSetKernelArgSVMPointer")]
    pub unsafe fn set_arg_svm_pointer(&self, index: u32, pointer: *const c_void) -> Result<()> {
        self.platform("clSetKernelArgSVMPointer", None)?.require(
            "clSetKernelArgSVMPointer",
            2,
            0,
        )?;
        // SAFETY: the platform has the call; the rest by the contract.
        unsafe { call!(clSetKernelArgSVMPointer(self.0, index, pointer)) }
    }

    /// Sets execution info `name`, such as the addresses for `CL_KERNEL_EXEC_INFO_SVM_PTRS`.
    /// OpenCL 2.0.
    ///
    /// # Safety
    /// [The argument rules](Self); and `value` is valid for `name`.
    #[doc(alias = "clSetKernelExecInfo")]
    pub unsafe fn set_exec_info<T: NoUninit>(
        &self,
        name: cl_kernel_exec_info,
        value: &[T],
    ) -> Result<()> {
        self.platform("clSetKernelExecInfo", None)?.require("clSetKernelExecInfo", 2, 0)?;
        // SAFETY: the platform has the call, and copies the bytes; the rest by the contract.
        unsafe { call!(clSetKernelExecInfo(self.0, name, size_of_val(value), first(value).cast())) }
    }
}
