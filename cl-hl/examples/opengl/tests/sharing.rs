//! Sharing with a real OpenGL: each side reads what the other wrote. These tests fail where no
//! driver shares; `cargo xtask test --driver opengl` provides one.

use anyhow::{Error, Result};
use cl_hl::{Buffer, Image, MemFlags, Shared, algo};
use glow::*;
use opengl_example::Canvas;
use std::process::Command;

const WIDTH: usize = 13;
/// On Mesa's Vulkan driver for CPUs, the two APIs agree on where a layer starts only if this is a
/// multiple of 4.
const HEIGHT: usize = 8;

/// Adds one to each channel.
const BRIGHTEN: &str = "kernel void brighten(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, at) + 1.0f / 255);
}";

fn pattern(layers: usize) -> Vec<[u8; 4]> {
    (0..WIDTH * HEIGHT * layers)
        .map(|i| [i, 3 * i, 7 * i + 1, 200].map(|it| (it % 250) as u8))
        .collect()
}

fn brightened(pixels: &[[u8; 4]]) -> Vec<[u8; 4]> {
    pixels.iter().map(|pixel| pixel.map(|channel| channel + 1)).collect()
}

/// A bound vertex buffer that holds `data`.
fn vertex_buffer(canvas: &Canvas, data: &[u32]) -> Result<Shared<Buffer<u32>>> {
    let Canvas { gl, queue, .. } = canvas;
    // SAFETY: the context is current. The buffer is never deleted, and the tests take turns on it.
    unsafe {
        let name = gl.create_buffer().map_err(Error::msg)?;
        gl.bind_buffer(ARRAY_BUFFER, Some(name));
        gl.buffer_data_u8_slice(ARRAY_BUFFER, bytemuck::cast_slice(data), DYNAMIC_DRAW);
        gl.finish();
        Ok(queue.context().gl_buffer(name.0.get(), MemFlags::READ_WRITE)?)
    }
}

fn read_vertex_buffer(gl: &Context, len: usize) -> Vec<u32> {
    let mut data = vec![0; len];
    // SAFETY: the context is current, and OpenGL checks the range.
    unsafe { gl.get_buffer_sub_data(ARRAY_BUFFER, 0, bytemuck::cast_slice_mut(&mut data)) };
    data
}

/// A bound texture of `target` that holds `pixels`, and its name.
fn texture(gl: &Context, target: u32, pixels: &[[u8; 4]]) -> Result<u32> {
    let [width, height, layers] =
        [WIDTH, HEIGHT, pixels.len() / WIDTH / HEIGHT].map(|it| it as i32);
    let data = PixelUnpackData::Slice(Some(pixels.as_flattened()));
    // SAFETY: the context is current, and `pixels` is the whole texture.
    unsafe {
        let name = gl.create_texture().map_err(Error::msg)?;
        gl.bind_texture(target, Some(name));
        gl.tex_parameter_i32(target, TEXTURE_MIN_FILTER, NEAREST as i32);
        match target {
            TEXTURE_2D => gl.tex_image_2d(
                target,
                0,
                RGBA8 as i32,
                width,
                height,
                0,
                RGBA,
                UNSIGNED_BYTE,
                data,
            ),
            _ => gl.tex_image_3d(
                target,
                0,
                RGBA8 as i32,
                width,
                height,
                layers,
                0,
                RGBA,
                UNSIGNED_BYTE,
                data,
            ),
        }
        gl.finish();
        Ok(name.0.get())
    }
}

fn shared_texture(
    canvas: &Canvas,
    target: u32,
    pixels: &[[u8; 4]],
) -> Result<Shared<Image<[u8; 4]>>> {
    let name = texture(&canvas.gl, target, pixels)?;
    // SAFETY: the texture is never deleted, and the tests take turns on it.
    Ok(unsafe { canvas.queue.context().gl_texture(target, 0, name, MemFlags::READ_WRITE) }?)
}

/// # Safety
/// The texture that is bound to `target` has the pixels of `pattern(layers)`.
unsafe fn read_texture(gl: &Context, target: u32, layers: usize) -> Vec<[u8; 4]> {
    let mut pixels = vec![[0; 4]; WIDTH * HEIGHT * layers];
    let data = PixelPackData::Slice(Some(pixels.as_flattened_mut()));
    // SAFETY: the context is current, and by the contract there is room.
    unsafe { gl.get_tex_image(target, 0, RGBA, UNSIGNED_BYTE, data) };
    pixels
}

#[test]
fn a_buffer_goes_back_and_forth_and_any_queue_uses_it() -> Result<()> {
    let canvas = Canvas::without_display()?;
    let (Canvas { gl, queue, .. }, mut model) = (&canvas, Vec::from_iter(0..1000));
    let (mut shared, other) = (vertex_buffer(&canvas, &model)?, queue.sibling()?);
    let double = queue
        .build("kernel void twice(global uint *x) { x[get_global_id(0)] *= 2; }")?
        .kernel("twice")?;
    // The views start on a sub-buffer's boundary, and off it.
    for start in [0, 256, 3] {
        model[500] += 7;
        // SAFETY: the context is current, and OpenCL has released the buffer.
        unsafe {
            gl.buffer_sub_data_u8_slice(ARRAY_BUFFER, 2000, &model[500].to_ne_bytes());
            gl.finish();
        }
        let buffer = queue.acquire(&mut shared)?;
        assert_eq!(other.download(&*buffer)?, model);
        let view = buffer.slice(start..900)?;
        // SAFETY: each work-item touches its own element.
        unsafe { other.launch(&double, view.len(), (&view,)) }?;
        buffer.release()?;
        model[start..900].iter_mut().for_each(|it| *it *= 2);
        assert_eq!(read_vertex_buffer(gl, 1000), model);
    }
    Ok(())
}

#[test]
fn small_writes_and_algorithms_arrive_when_the_guard_is_dropped() -> Result<()> {
    let canvas = Canvas::without_display()?;
    let (queue, mut shared) = (&canvas.queue, vertex_buffer(&canvas, &[1; 6])?);
    let buffer = queue.acquire(&mut shared)?;
    queue.write(&buffer.slice(1..3)?, &[10, 20])?;
    queue.fill(&buffer.slice(4..)?, 100)?;
    algo::inclusive_scan(queue, &*buffer)?;
    drop(buffer);
    assert_eq!(read_vertex_buffer(&canvas.gl, 6), [1, 11, 31, 32, 132, 232]);
    Ok(())
}

#[test]
fn a_kernel_reads_one_texture_and_writes_another() -> Result<()> {
    let canvas = Canvas::without_display()?;
    let (queue, pixels) = (&canvas.queue, pattern(1));
    let mut from = shared_texture(&canvas, TEXTURE_2D, &pixels)?;
    let mut to = shared_texture(&canvas, TEXTURE_2D, &[[0; 4]; WIDTH * HEIGHT])?;
    let (from, to) = (queue.acquire(&mut from)?, queue.acquire(&mut to)?);
    assert_eq!(from.shape(), [WIDTH, HEIGHT].into());
    // SAFETY: each work-item writes its own pixel.
    unsafe {
        queue.launch(&queue.build(BRIGHTEN)?.kernel("brighten")?, [WIDTH, HEIGHT], (&*from, &*to))
    }?;
    to.start_release()?.wait()?;
    // SAFETY: the texture that was made last is bound.
    assert_eq!(unsafe { read_texture(&canvas.gl, TEXTURE_2D, 1) }, brightened(&pixels));
    Ok(())
}

#[test]
fn textures_of_each_kind_are_read_and_written() -> Result<()> {
    let canvas = Canvas::without_display()?;
    for (target, layers) in [(TEXTURE_2D, 1), (TEXTURE_2D_ARRAY, 3), (TEXTURE_3D, 2)] {
        let (queue, pixels) = (&canvas.queue, pattern(layers));
        let mut shared = shared_texture(&canvas, target, &pixels)?;
        let image = queue.acquire(&mut shared)?;
        assert_eq!(queue.download_image(&*image)?, pixels, "{target:#x}");
        queue.write_image(&*image, &brightened(&pixels))?;
        image.release()?;
        // SAFETY: that texture is still bound.
        let seen = unsafe { read_texture(&canvas.gl, target, layers) };
        assert_eq!(seen, brightened(&pixels), "{target:#x}");
    }
    Ok(())
}

#[test]
fn a_renderbuffer_is_read_after_a_clear_and_written_before_a_read() -> Result<()> {
    let Canvas { gl, queue, .. } = &Canvas::without_display()?;
    let (width, height) = (WIDTH as i32, HEIGHT as i32);
    // SAFETY: the context is current. The renderbuffer is never deleted, and is finished with.
    let mut shared = unsafe {
        let name = gl.create_renderbuffer().map_err(Error::msg)?;
        gl.bind_renderbuffer(RENDERBUFFER, Some(name));
        gl.renderbuffer_storage(RENDERBUFFER, RGBA8, width, height);
        gl.bind_framebuffer(FRAMEBUFFER, Some(gl.create_framebuffer().map_err(Error::msg)?));
        gl.framebuffer_renderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, Some(name));
        gl.clear_color(1.0, 0.2, 0.0, 1.0);
        gl.clear(COLOR_BUFFER_BIT);
        gl.finish();
        queue.context().gl_renderbuffer::<[u8; 4]>(name.0.get(), MemFlags::READ_WRITE)?
    };
    let image = queue.acquire(&mut shared)?;
    assert_eq!(queue.download_image(&*image)?, [[255, 51, 0, 255]; WIDTH * HEIGHT]);
    queue.write_image(&*image, &pattern(1))?;
    image.release()?;
    let mut pixels = vec![[0; 4]; WIDTH * HEIGHT];
    let data = PixelPackData::Slice(Some(pixels.as_flattened_mut()));
    // SAFETY: the context is current, and there is room for these pixels.
    unsafe { gl.read_pixels(0, 0, width, height, RGBA, UNSIGNED_BYTE, data) };
    assert_eq!(pixels, pattern(1));
    Ok(())
}

#[test]
fn an_unknown_name_and_a_wrong_pixel_are_errors() -> Result<()> {
    let Canvas { gl, queue, .. } = &Canvas::without_display()?;
    let (context, name) = (queue.context(), texture(gl, TEXTURE_2D, &pattern(1))?);
    // SAFETY: neither call makes an object.
    let errors = unsafe {
        [
            context.gl_buffer::<u8>(12345, MemFlags::READ_WRITE).unwrap_err(),
            context.gl_texture::<u16>(TEXTURE_2D, 0, name, MemFlags::READ_WRITE).unwrap_err(),
        ]
    };
    for (error, part) in errors.iter().zip(["buffer 12345: it must exist", "4 bytes"]) {
        assert!(error.to_string().contains(part), "{error}");
    }
    Ok(())
}

#[test]
fn without_a_display_the_example_saves_what_the_kernel_computes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut example = Command::new(env!("CARGO_BIN_EXE_opengl-example"));
    assert!(
        example
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .current_dir(&folder)
            .status()?
            .success()
    );
    let picture = image::open(folder.path().join("rings.png"))?.into_rgba8();
    assert_eq!(picture.dimensions(), (512, 512));
    for (x, y, pixel) in picture.enumerate_pixels() {
        let [right, up] = [x, 511 - y].map(|at| (at as f32 + 0.5) / 512.0);
        let wave = 0.5 + 0.5 * (40.0 * (right - 0.5).hypot(up - 0.5)).cos();
        let is_close = |(got, expected): (u8, f32)| (f32::from(got) - 255.0 * expected).abs() < 6.0;
        assert!(
            pixel.0.into_iter().zip([right, up, wave, 1.0]).all(is_close),
            "{pixel:?} at {x}, {y}"
        );
    }
    Ok(())
}
