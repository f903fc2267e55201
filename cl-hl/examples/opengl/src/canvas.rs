//! An OpenGL context, and an OpenCL queue that shares with it.

use anyhow::{Context as _, Result, anyhow};
use cl_hl::gl::GlContext;
use cl_hl::{Context, Queue};
use glutin::api::egl;
use glutin::config::{Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{
    AsRawContext, ContextApi, ContextAttributesBuilder, NotCurrentContext, PossiblyCurrentContext,
    RawContext, Version,
};
use glutin::display::{AsRawDisplay, Display, GetGlDisplay, RawDisplay};
use glutin::prelude::*;
use std::mem::ManuallyDrop;

/// The OpenGL context is current on the thread that made this.
pub struct Canvas {
    /// OpenGL's functions.
    pub gl: glow::Context,
    /// A queue whose context shares with OpenGL's.
    pub queue: Queue,
    /// It is never destroyed, since it must outlive every OpenCL object of the queue's context.
    pub context: ManuallyDrop<PossiblyCurrentContext>,
}

impl Canvas {
    /// A context with no window, on the first device that OpenCL shares with.
    pub fn without_display() -> Result<Self> {
        let mut outcome = Err(anyhow!("EGL has no device"));
        for device in egl::device::Device::query_devices().context("cannot start EGL")? {
            outcome = outcome.or_else(|_| {
                // SAFETY: no display of a window system is passed.
                let display =
                    Display::Egl(unsafe { egl::display::Display::with_device(&device, None) }?);
                let template =
                    ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty());
                // SAFETY: the template names no window.
                let config = unsafe { display.find_configs(template.build()) }?.next();
                Self::new(&config.context("EGL has no configuration")?)
            });
        }
        outcome
    }

    /// This canvas, unless another context has become the thread's current one.
    pub fn current(&self) -> Result<&Self> {
        self.context.is_current().then_some(self).context("the OpenGL context is not current")
    }

    /// A context of `config`, with no surface yet.
    pub fn new(config: &Config) -> Result<Self> {
        let display = config.display();
        let version = ContextApi::OpenGl(Some(Version::new(3, 3)));
        let attributes = ContextAttributesBuilder::new().with_context_api(version).build(None);
        // SAFETY: the attributes name no window.
        let NotCurrentContext::Egl(context) =
            unsafe { display.create_context(config, &attributes) }?;
        let context =
            ManuallyDrop::new(PossiblyCurrentContext::Egl(context.make_current_surfaceless()?));
        // SAFETY: the context is current, and the display gives its functions.
        let gl = unsafe {
            glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name))
        };

        let (RawContext::Egl(raw_context), RawDisplay::Egl(raw_display)) =
            (context.raw_context(), display.raw_display());
        let handles =
            GlContext::Egl { context: raw_context.cast_mut(), display: raw_display.cast_mut() };
        // SAFETY: the context is never destroyed, and it keeps its display.
        let queue = unsafe {
            let device = handles.device()?;
            Context::builder(std::slice::from_ref(&device))
                .share_with(handles)
                .build()?
                .queue(&device)?
        };
        Ok(Self { gl, queue, context })
    }
}
