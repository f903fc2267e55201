//! A texture that a kernel fills, and that OpenGL then draws.

use crate::Canvas;
use anyhow::{Error, Result, ensure};
use cl_hl::{Image, Kernel, MemFlags, Shared};
use glow::{HasContext, LINEAR, RGBA, RGBA8, TEXTURE_2D, UNSIGNED_BYTE};

/// The texture's width and height.
const SIZE: usize = 256;

/// One triangle that covers the viewport.
const VERTEX_SHADER: &str = "#version 330 core
    out vec2 place;
    void main() {
        place = 2 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
        gl_Position = vec4(2 * place - 1, 0, 1);
    }";

const FRAGMENT_SHADER: &str = "#version 330 core
    uniform sampler2D picture;
    in vec2 place;
    out vec4 color;
    void main() { color = texture(picture, place); }";

/// Its OpenGL objects stay bound for as long as the canvas lives.
pub struct Scene {
    /// What it draws with.
    pub canvas: Canvas,
    rings: Kernel,
    texture: Shared<Image<[u8; 4]>>,
}

impl Scene {
    /// Makes the texture, the shaders and the kernel.
    pub fn new(canvas: Canvas) -> Result<Self> {
        let Canvas { gl, queue, .. } = canvas.current()?;
        // SAFETY: the context is current, and no call is given a pointer.
        let name = unsafe {
            use_shaders(gl)?;
            let name = gl.create_texture().map_err(Error::msg)?;
            gl.bind_texture(TEXTURE_2D, Some(name));
            let (size, pixels) = (SIZE as i32, glow::PixelUnpackData::Slice(None));
            gl.tex_image_2d(
                TEXTURE_2D,
                0,
                RGBA8 as i32,
                size,
                size,
                0,
                RGBA,
                UNSIGNED_BYTE,
                pixels,
            );
            // The default filter wants mipmaps, and an incomplete texture cannot be shared.
            gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_MIN_FILTER, LINEAR as i32);
            for axis in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T] {
                gl.tex_parameter_i32(TEXTURE_2D, axis, glow::CLAMP_TO_EDGE as i32);
            }
            name.0.get()
        };
        // SAFETY: the texture is never deleted or resized. OpenCL only writes it, and `draw` makes
        // the two take turns.
        let texture =
            unsafe { queue.context().gl_texture(TEXTURE_2D, 0, name, MemFlags::WRITE_ONLY) }?;
        let rings = queue.build(include_str!("rings.cl"))?.kernel("rings")?;
        Ok(Self { canvas, rings, texture })
    }

    /// Draws the moment `time`, in seconds, over the bound framebuffer, which has `width` by
    /// `height` pixels.
    pub fn draw(&mut self, time: f32, width: u32, height: u32) -> Result<()> {
        let Canvas { gl, queue, .. } = self.canvas.current()?;
        // SAFETY: the context is current.
        unsafe { gl.finish() };
        let texture = queue.acquire(&mut self.texture)?;
        // SAFETY: each work-item writes its own pixel.
        unsafe { queue.launch(&self.rings, [SIZE; 2], (&*texture, time)) }?;
        texture.release()?;
        // SAFETY: the context is current, and the shaders need no vertex data.
        unsafe {
            gl.viewport(0, 0, width.try_into()?, height.try_into()?);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(())
    }

    /// Draws the first moment into a framebuffer of its own, and gives that as a picture.
    pub fn picture(mut self) -> Result<image::RgbaImage> {
        let (gl, size) = (&self.canvas.current()?.gl, 2 * SIZE as u32);
        // SAFETY: the context is current, and no call is given a pointer.
        unsafe {
            let colors = gl.create_renderbuffer().map_err(Error::msg)?;
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(colors));
            gl.renderbuffer_storage(glow::RENDERBUFFER, RGBA8, size as i32, size as i32);
            gl.bind_framebuffer(
                glow::FRAMEBUFFER,
                Some(gl.create_framebuffer().map_err(Error::msg)?),
            );
            gl.framebuffer_renderbuffer(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::RENDERBUFFER,
                Some(colors),
            );
        }
        self.draw(0.0, size, size)?;
        let mut picture = image::RgbaImage::new(size, size);
        let (gl, pixels) = (&self.canvas.gl, glow::PixelPackData::Slice(Some(&mut picture)));
        // SAFETY: the context is current, and the picture has as many pixels as are read.
        let error = unsafe {
            gl.read_pixels(0, 0, size as i32, size as i32, RGBA, UNSIGNED_BYTE, pixels);
            gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "OpenGL reports the error {error:#x}");
        // OpenGL's first row is the lowest.
        Ok(image::imageops::flip_vertical(&picture))
    }
}

/// # Safety
/// The context is current.
unsafe fn use_shaders(gl: &glow::Context) -> Result<()> {
    // SAFETY: by the contract.
    unsafe {
        let program = gl.create_program().map_err(Error::msg)?;
        for (kind, source) in
            [(glow::VERTEX_SHADER, VERTEX_SHADER), (glow::FRAGMENT_SHADER, FRAGMENT_SHADER)]
        {
            let shader = gl.create_shader(kind).map_err(Error::msg)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        ensure!(gl.get_program_link_status(program), gl.get_program_info_log(program));
        gl.use_program(Some(program));
        gl.bind_vertex_array(Some(gl.create_vertex_array().map_err(Error::msg)?));
    }
    Ok(())
}
