//! Sharing buffers, textures and renderbuffers with OpenGL. It needs the feature `gl`.
//!
//! `docs/sharing.md` has an example, and `cl-hl/examples/opengl` a whole program.
//!
//! | To | Call |
//! |---|---|
//! | make a context that shares | [`GlContext::device`], [`ContextBuilder::share_with`] |
//! | share an object | [`Context::gl_buffer`], [`Context::gl_texture`], [`Context::gl_renderbuffer`] |
//! | use it | [`Queue::acquire`](crate::Queue::acquire) |

use super::shared::Owner;
use crate::{
    Buffer, Context, ContextBuilder, Device, Error, Feature, Image, MemFlags, Pod, Result,
};
use cl_core::sys::*;
use std::ffi::c_void;

pub use super::{Acquired, Shared};

/// An OpenGL context, as its window system names it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum GlContext {
    /// X11: a `GLXContext` and its `Display*`.
    Glx { context: *mut c_void, display: *mut c_void },
    /// An `EGLContext` and its `EGLDisplay`.
    Egl { context: *mut c_void, display: *mut c_void },
    /// Windows: an `HGLRC` and its `HDC`.
    Wgl { context: *mut c_void, device_context: *mut c_void },
    /// macOS: a `CGLShareGroupObj`.
    Cgl { share_group: *mut c_void },
}

/// Apple's own name for the share group. Its driver does not take Khronos's.
const CGL_SHARE_GROUP: cl_context_properties =
    if cfg!(target_vendor = "apple") { 0x1000_0000 } else { CL_CGL_SHAREGROUP_KHR };

/// Rusticl looks for the window system's functions among the process's global symbols, but glutin
/// and other loaders keep their libraries private. This opens none that is not open already.
fn publish_window_system() {
    #[cfg(target_os = "linux")]
    for name in [c"libEGL.so.1", c"libGL.so.1", c"libGLX.so.0"] {
        // SAFETY: the name ends with a NUL, and with `RTLD_NOLOAD` no initialiser runs.
        unsafe {
            libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_GLOBAL)
        };
    }
}

impl GlContext {
    /// What a driver needs to find this context.
    fn prepare(self) -> Vec<(cl_context_properties, cl_context_properties)> {
        publish_window_system();
        let handles = match self {
            Self::Glx { context, display } => {
                vec![(CL_GL_CONTEXT_KHR, context), (CL_GLX_DISPLAY_KHR, display)]
            }
            Self::Egl { context, display } => {
                vec![(CL_GL_CONTEXT_KHR, context), (CL_EGL_DISPLAY_KHR, display)]
            }
            Self::Wgl { context, device_context } => {
                vec![(CL_GL_CONTEXT_KHR, context), (CL_WGL_HDC_KHR, device_context)]
            }
            Self::Cgl { share_group } => vec![(CGL_SHARE_GROUP, share_group)],
        };
        handles
            .into_iter()
            .map(|(name, handle)| (name, handle.expose_provenance().cast_signed()))
            .collect()
    }

    /// The device that this OpenGL context runs on. Apple's driver cannot be asked; there, any
    /// device with [`Feature::GlSharing`] shares.
    ///
    /// # Errors
    /// If no driver can share with it. The message says what each answered.
    ///
    /// # Safety
    /// The handles are live.
    #[doc(alias = "clGetGLContextInfoKHR")]
    pub unsafe fn device(self) -> Result<Device> {
        let mut answers = String::new();
        for device in Device::all()? {
            let platform = device.as_core().platform()?;
            // SAFETY: by the contract.
            let ask = || unsafe { cl_core::gl_context_devices(platform, &self.prepare(), true) };
            let answer = match device.supports(Feature::GlSharing).then(ask) {
                None => "it has no OpenGL sharing".into(),
                Some(Ok(current)) if current.contains(device.as_core()) => return Ok(device),
                Some(Ok(_)) => "OpenGL runs on another device".into(),
                Some(Err(error)) => error.to_string(),
            };
            answers += &format!("\n  {device}: {answer}");
        }
        Err(Error::NoDevice {
            reason: format!("no OpenCL device shares with this OpenGL context{answers}"),
        })
    }
}

impl ContextBuilder {
    /// Shares the context with `gl`.
    ///
    /// # Safety
    /// The handles are live, and outlive the context.
    pub unsafe fn share_with(mut self, gl: GlContext) -> Self {
        self.needs = Some(Feature::GlSharing);
        // SAFETY: by the contract.
        gl.prepare()
            .into_iter()
            .fold(self, |builder, (name, handle)| unsafe { builder.raw_property(name, handle) })
    }
}

/// The driver's refusal to share `object`, with its likely cause.
fn explain(error: cl_core::Error, object: std::fmt::Arguments<'_>) -> Error {
    let cause = match error.status().map(|status| status.0) {
        Some(CL_INVALID_GL_OBJECT) => {
            "it must exist, be of that kind, and have storage; a texture must be complete"
        }
        Some(CL_INVALID_MIP_LEVEL) => "it has no such level, or the driver shares only level 0",
        _ => return error.into(),
    };
    Error::invalid(format_args!("cannot share the OpenGL {object}: {cause} ({error})"))
}

fn owned_by_gl<R>(resource: R) -> Shared<R> {
    Shared::new(resource, Owner::OpenGl)
}

impl Context {
    fn require_gl(&self) -> Result<&cl_core::Context> {
        self.devices()
            .iter()
            .try_for_each(|device| device.require(Feature::GlSharing))
            .map(|()| self.as_core())
    }

    /// The OpenGL buffer `name`. `access` is `READ_WRITE`, `READ_ONLY` or `WRITE_ONLY`.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without OpenGL sharing, [`Error::Driver`] if the driver refuses
    /// `access` or the format, and [`Error::Invalid`] for an unfit object, or no whole number of elements.
    ///
    /// # Safety
    /// 1. This context shares with the object's OpenGL context.
    /// 2. The object is shared only once, and keeps its storage while the result lives. No part of it
    ///    is read before one of the APIs has written it.
    /// 3. OpenGL has finished with it (`glFinish`) at each `acquire`, and leaves it alone until its
    ///    release is complete.
    #[doc(alias = "clCreateFromGLBuffer")]
    pub unsafe fn gl_buffer<T: Pod>(
        &self,
        name: u32,
        access: MemFlags,
    ) -> Result<Shared<Buffer<T>>> {
        // SAFETY: by the contract.
        let made = unsafe { self.require_gl()?.create_from_gl_buffer(access, name) };
        let mem = made.map_err(|error| explain(error, format_args!("buffer {name}")))?;
        // SAFETY: by the contract.
        unsafe { Buffer::from_core(mem) }.map(owned_by_gl)
    }

    /// Level `level` of the OpenGL texture `name`, whose `target` is such as `GL_TEXTURE_2D`.
    ///
    /// # Errors
    /// As [`gl_buffer`](Self::gl_buffer), and [`Error::Invalid`] if its pixel has not `P`'s size.
    ///
    /// # Safety
    /// As for [`gl_buffer`](Self::gl_buffer).
    #[doc(alias = "clCreateFromGLTexture")]
    pub unsafe fn gl_texture<P: Pod>(
        &self,
        target: u32,
        level: i32,
        name: u32,
        access: MemFlags,
    ) -> Result<Shared<Image<P>>> {
        // SAFETY: by the contract.
        let made =
            unsafe { self.require_gl()?.create_from_gl_texture(access, target, level, name) };
        let mem = made.map_err(|error| {
            explain(error, format_args!("texture {name} (target {target:#x}, level {level})"))
        })?;
        // SAFETY: by the contract.
        unsafe { Image::from_core(mem) }.map(owned_by_gl)
    }

    /// The OpenGL renderbuffer `name`.
    ///
    /// # Errors
    /// As [`gl_buffer`](Self::gl_buffer), and [`Error::Invalid`] if its pixel has not `P`'s size.
    ///
    /// # Safety
    /// As for [`gl_buffer`](Self::gl_buffer).
    #[doc(alias = "clCreateFromGLRenderbuffer")]
    pub unsafe fn gl_renderbuffer<P: Pod>(
        &self,
        name: u32,
        access: MemFlags,
    ) -> Result<Shared<Image<P>>> {
        // SAFETY: by the contract.
        let made = unsafe { self.require_gl()?.create_from_gl_renderbuffer(access, name) };
        let mem = made.map_err(|error| explain(error, format_args!("renderbuffer {name}")))?;
        // SAFETY: by the contract.
        unsafe { Image::from_core(mem) }.map(owned_by_gl)
    }
}
