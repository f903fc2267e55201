//! A Vulkan device and its queue. Its objects last until the process ends.

use anyhow::{Context, Result};
use ash::{khr, vk};
use cl_hl::Uuid;
use std::os::fd::{FromRawFd, OwnedFd};

pub struct Gpu {
    pub device: ash::Device,
    pub family: u32,
    instance: ash::Instance,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    queue: vk::Queue,
    commands: vk::CommandPool,
}

impl Gpu {
    /// The device with this `uuid`, which is the same in OpenCL and in Vulkan.
    pub fn open(uuid: Uuid) -> Result<Self> {
        // SAFETY: the system's loader is trusted, and stays loaded. Each call is given objects that
        // an earlier one made, and structs that outlive it.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().context("cannot load Vulkan")?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let has_uuid = |&physical: &vk::PhysicalDevice| {
                let mut ids = vk::PhysicalDeviceIDProperties::default();
                instance.get_physical_device_properties2(
                    physical,
                    &mut vk::PhysicalDeviceProperties2::default().push_next(&mut ids),
                );
                ids.device_uuid == uuid.0
            };
            let physical = instance.enumerate_physical_devices()?.into_iter().find(has_uuid);
            let physical = physical.with_context(|| format!("Vulkan has no device {uuid}"))?;

            let families = instance.get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.context("the device has no compute queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let extensions =
                [khr::external_memory_fd::NAME.as_ptr(), khr::external_semaphore_fd::NAME.as_ptr()];
            let settings = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &settings, None)?;
            Ok(Self {
                queue: device.get_device_queue(family, 0),
                commands: device.create_command_pool(
                    &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                    None,
                )?,
                memory_types: instance.get_physical_device_memory_properties(physical),
                device,
                family,
                instance,
            })
        }
    }

    /// Memory that meets `needs` and has `properties`. `more` adds to its description.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        more: vk::MemoryAllocateInfo<'_>,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.memory_types.memory_types_as_slice());
        let found = types.find(|(index, it)| {
            needs.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(properties)
        });
        let (index, _) = found.context("the device has no suitable memory")?;
        // SAFETY: the type is one of this device's.
        Ok(unsafe {
            self.device
                .allocate_memory(&more.allocation_size(needs.size).memory_type_index(index), None)
        }?)
    }

    /// `memory` is this device's, and was allocated for export.
    pub fn export_memory(&self, memory: vk::DeviceMemory) -> Result<OwnedFd> {
        let request = vk::MemoryGetFdInfoKHR::default()
            .memory(memory)
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        let functions = khr::external_memory_fd::Device::new(&self.instance, &self.device);
        // SAFETY: the extension is enabled, and each call gives a new descriptor.
        Ok(unsafe { OwnedFd::from_raw_fd(functions.get_memory_fd(&request)?) })
    }

    /// A binary semaphore that can be exported.
    pub fn semaphore(&self) -> Result<vk::Semaphore> {
        let mut export = vk::ExportSemaphoreCreateInfo::default()
            .handle_types(vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD);
        // SAFETY: the extension is enabled.
        Ok(unsafe {
            self.device
                .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut export), None)
        }?)
    }

    /// `semaphore` is from [`semaphore`](Self::semaphore).
    pub fn export_semaphore(&self, semaphore: vk::Semaphore) -> Result<OwnedFd> {
        let request = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(semaphore)
            .handle_type(vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD);
        let functions = khr::external_semaphore_fd::Device::new(&self.instance, &self.device);
        // SAFETY: the extension is enabled, and each call gives a new descriptor.
        Ok(unsafe { OwnedFd::from_raw_fd(functions.get_semaphore_fd(&request)?) })
    }

    /// What `write` records, for any number of submissions.
    pub fn record(&self, write: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer> {
        let one = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.commands)
            .command_buffer_count(1);
        let usage = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // SAFETY: the pool is this device's, and the program has one thread.
        unsafe {
            let commands = self.device.allocate_command_buffers(&one)?[0];
            self.device.begin_command_buffer(commands, &usage)?;
            write(commands);
            self.device.end_command_buffer(commands)?;
            Ok(commands)
        }
    }

    /// Runs `commands` after `wait`, and then signals `signal`.
    pub fn submit(
        &self,
        wait: Option<vk::Semaphore>,
        commands: vk::CommandBuffer,
        signal: Option<vk::Semaphore>,
    ) -> Result<()> {
        let (stages, commands) = (wait.map(|_| vk::PipelineStageFlags::ALL_COMMANDS), [commands]);
        let submission = vk::SubmitInfo::default()
            .wait_semaphores(wait.as_slice())
            .wait_dst_stage_mask(stages.as_slice())
            .command_buffers(&commands)
            .signal_semaphores(signal.as_slice());
        // SAFETY: the objects are this device's, and are never destroyed.
        Ok(unsafe { self.device.queue_submit(self.queue, &[submission], vk::Fence::null()) }?)
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the program has one thread.
        Ok(unsafe { self.device.queue_wait_idle(self.queue) }?)
    }
}
