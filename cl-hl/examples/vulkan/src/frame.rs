//! The frame on Vulkan's side: exportable memory, and the commands that paint and read it.

use crate::gpu::Gpu;
use anyhow::Result;
use ash::vk;
use std::os::fd::OwnedFd;

pub const WIDTH: usize = 3840;
pub const HEIGHT: usize = 2160;
pub const PIXELS: usize = WIDTH * HEIGHT;

/// The rows that Vulkan paints anew in each round.
const TOP_ROWS: usize = 8;
pub const TOP_PIXELS: usize = TOP_ROWS * WIDTH;

const EXPORTED: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

/// What Vulkan paints at `index`.
pub fn first_pixel(index: usize) -> [u8; 4] {
    [index % WIDTH, index / WIDTH, index % 251, 255].map(|channel| channel as u8)
}

#[derive(Clone, Copy)]
enum Object {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

pub struct Frame<'a> {
    pub gpu: &'a Gpu,
    object: Object,
    memory: vk::DeviceMemory,
    /// Host memory with the first pixels, and at the end with the result.
    host_buffer: vk::Buffer,
    host_pixels: *mut [[u8; 4]],
}

fn buffer_settings<'a>() -> vk::BufferCreateInfo<'a> {
    let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
    vk::BufferCreateInfo::default().size(4 * PIXELS as u64).usage(usage)
}

fn exportable_memory(gpu: &Gpu, needs: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(EXPORTED);
    gpu.allocate(
        needs,
        vk::MemoryPropertyFlags::DEVICE_LOCAL,
        vk::MemoryAllocateInfo::default().push_next(&mut export),
    )
}

impl<'a> Frame<'a> {
    pub fn buffer(gpu: &'a Gpu) -> Result<Self> {
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(EXPORTED);
        // SAFETY: the memory is made to the buffer's needs.
        unsafe {
            let buffer =
                gpu.device.create_buffer(&buffer_settings().push_next(&mut external), None)?;
            let memory = exportable_memory(gpu, gpu.device.get_buffer_memory_requirements(buffer))?;
            gpu.device.bind_buffer_memory(buffer, memory, 0)?;
            Self::new(gpu, Object::Buffer(buffer), memory)
        }
    }

    pub fn image(gpu: &'a Gpu) -> Result<Self> {
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(EXPORTED);
        let settings = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R8G8B8A8_UINT)
            .extent(extent(HEIGHT))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(
                vk::ImageUsageFlags::TRANSFER_SRC
                    | vk::ImageUsageFlags::TRANSFER_DST
                    | vk::ImageUsageFlags::STORAGE,
            )
            .push_next(&mut external);
        // SAFETY: the memory is made to the image's needs.
        unsafe {
            let image = gpu.device.create_image(&settings, None)?;
            let memory = exportable_memory(gpu, gpu.device.get_image_memory_requirements(image))?;
            gpu.device.bind_image_memory(image, memory, 0)?;
            Self::new(gpu, Object::Image(image), memory)
        }
    }

    fn new(gpu: &'a Gpu, object: Object, memory: vk::DeviceMemory) -> Result<Self> {
        use vk::MemoryPropertyFlags as Memory;
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED;
        // SAFETY: the memory is made to the buffer's needs, so it has room for the pixels. No
        // command uses it yet.
        unsafe {
            let host_buffer = gpu.device.create_buffer(&buffer_settings(), None)?;
            let needs = gpu.device.get_buffer_memory_requirements(host_buffer);
            let host_memory = gpu.allocate(needs, visible, Default::default())?;
            gpu.device.bind_buffer_memory(host_buffer, host_memory, 0)?;
            let start = gpu
                .device
                .map_memory(host_memory, 0, vk::WHOLE_SIZE, Default::default())?
                .cast::<[u8; 4]>();
            (0..PIXELS).for_each(|index| start.add(index).write(first_pixel(index)));
            let host_pixels = std::ptr::slice_from_raw_parts_mut(start, PIXELS);
            Ok(Self { gpu, object, memory, host_buffer, host_pixels })
        }
    }

    pub fn export(&self) -> Result<OwnedFd> {
        self.gpu.export_memory(self.memory)
    }

    /// Commands that paint all of a new frame, and give it to OpenCL.
    pub fn fill(&self) -> Result<vk::CommandBuffer> {
        self.gpu.record(|commands| {
            self.change_owner(commands, [self.gpu.family; 2], vk::ImageLayout::UNDEFINED);
            self.paint_and_give_away(commands, HEIGHT);
        })
    }

    /// Commands that take the frame from OpenCL, paint its top, and give it back.
    pub fn paint_top(&self) -> Result<vk::CommandBuffer> {
        self.gpu.record(|commands| {
            self.take_back(commands);
            self.paint_and_give_away(commands, TOP_ROWS);
        })
    }

    /// Takes the frame from OpenCL once `semaphore` is signalled, and gives its pixels.
    pub fn read_after(&self, semaphore: vk::Semaphore) -> Result<Vec<[u8; 4]>> {
        let (device, to) = (&self.gpu.device, self.host_buffer);
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        // SAFETY: the commands are being recorded, and both objects have all the rows.
        let commands = self.gpu.record(|commands| unsafe {
            self.take_back(commands);
            match self.object {
                Object::Buffer(from) => {
                    device.cmd_copy_buffer(commands, from, to, &[buffer_rows(HEIGHT)])
                }
                Object::Image(from) => device.cmd_copy_image_to_buffer(
                    commands,
                    from,
                    vk::ImageLayout::GENERAL,
                    to,
                    &[image_rows(HEIGHT)],
                ),
            }
            let (transfer, host) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(
                commands,
                transfer,
                host,
                Default::default(),
                &[to_host],
                &[],
                &[],
            );
        })?;
        self.gpu.submit(Some(semaphore), commands, None)?;
        self.gpu.finish()?;
        // SAFETY: the memory stays mapped, and the queue is idle.
        Ok(unsafe { &*self.host_pixels }.to_vec())
    }

    fn take_back(&self, commands: vk::CommandBuffer) {
        self.change_owner(
            commands,
            [vk::QUEUE_FAMILY_EXTERNAL, self.gpu.family],
            vk::ImageLayout::GENERAL,
        );
    }

    fn paint_and_give_away(&self, commands: vk::CommandBuffer, rows: usize) {
        let (device, from) = (&self.gpu.device, self.host_buffer);
        // SAFETY: the commands are being recorded, and both objects have that many rows.
        unsafe {
            match self.object {
                Object::Buffer(to) => {
                    device.cmd_copy_buffer(commands, from, to, &[buffer_rows(rows)])
                }
                Object::Image(to) => device.cmd_copy_buffer_to_image(
                    commands,
                    from,
                    to,
                    vk::ImageLayout::GENERAL,
                    &[image_rows(rows)],
                ),
            }
        }
        self.change_owner(
            commands,
            [self.gpu.family, vk::QUEUE_FAMILY_EXTERNAL],
            vk::ImageLayout::GENERAL,
        );
    }

    /// A barrier that moves the frame between queue families. An image goes from `layout` to
    /// `GENERAL`, which is the one that OpenCL expects.
    fn change_owner(
        &self,
        commands: vk::CommandBuffer,
        [from, to]: [u32; 2],
        layout: vk::ImageLayout,
    ) {
        let (access, stages) = (
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
            vk::PipelineStageFlags::ALL_COMMANDS,
        );
        let (mut buffers, mut images) = (Vec::new(), Vec::new());
        match self.object {
            Object::Buffer(buffer) => buffers.push(vk::BufferMemoryBarrier {
                src_access_mask: access,
                dst_access_mask: access,
                src_queue_family_index: from,
                dst_queue_family_index: to,
                buffer,
                size: vk::WHOLE_SIZE,
                ..Default::default()
            }),
            Object::Image(image) => images.push(vk::ImageMemoryBarrier {
                src_access_mask: access,
                dst_access_mask: access,
                src_queue_family_index: from,
                dst_queue_family_index: to,
                old_layout: layout,
                new_layout: vk::ImageLayout::GENERAL,
                image,
                subresource_range: vk::ImageSubresourceRange::default()
                    .aspect_mask(vk::ImageAspectFlags::COLOR)
                    .level_count(1)
                    .layer_count(1),
                ..Default::default()
            }),
        }
        // SAFETY: the commands are being recorded, and the frame is never destroyed.
        unsafe {
            self.gpu.device.cmd_pipeline_barrier(
                commands,
                stages,
                stages,
                Default::default(),
                &[],
                &buffers,
                &images,
            )
        };
    }
}

fn extent(rows: usize) -> vk::Extent3D {
    vk::Extent3D { width: WIDTH as u32, height: rows as u32, depth: 1 }
}

fn buffer_rows(rows: usize) -> vk::BufferCopy {
    vk::BufferCopy::default().size((4 * WIDTH * rows) as u64)
}

fn image_rows(rows: usize) -> vk::BufferImageCopy {
    let colors = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1);
    vk::BufferImageCopy::default().image_subresource(colors).image_extent(extent(rows))
}
