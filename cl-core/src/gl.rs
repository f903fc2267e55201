//! Sharing with OpenGL. Drivers without it leave its slots null, so each call checks first.

use crate::call::{call, count, ensure, first, make};
use crate::context::{Properties, with_platform};
use crate::info::{self, Key, OfGlTexture, query};
use crate::reference::Reference;
use crate::{
    CommandQueue, Context, Device, Error, Event, Events, GlObjectType, Mem, MemFlags, Platform,
    Result,
};
use cl_sys::*;
use smallvec::SmallVec;
use std::sync::atomic::Ordering;

fn lists(extensions: &str, names: &[&str]) -> bool {
    extensions.split_whitespace().any(|name| names.contains(&name))
}

const SHARING: &[&str] = &["cl_khr_gl_sharing", "cl_APPLE_gl_sharing"];

/// The devices of `platform` that can share with the OpenGL context that `properties` name; if
/// `current`, only the one that runs it now.
///
/// # Safety
/// The properties name a live OpenGL context and its display.
#[doc(alias = "clGetGLContextInfoKHR")]
pub unsafe fn gl_context_devices(
    platform: Platform,
    properties: &Properties,
    current: bool,
) -> Result<Vec<Device>> {
    const CALL: &str = "clGetGLContextInfoKHR";
    let listed = lists(&platform.info(info::CL_PLATFORM_EXTENSIONS)?, SHARING);
    let get = platform
        .extensions()?
        .clGetGLContextInfoKHR
        .filter(|_| listed)
        .ok_or(Error::Missing { call: CALL })?;
    let name =
        if current { CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR } else { CL_DEVICES_FOR_GL_CONTEXT_KHR };
    let properties = with_platform(platform, properties);
    // SAFETY: both keys answer with devices, the list is terminated, and the caller vouches for it.
    unsafe {
        Key::<Platform, Vec<Device>>::new(name).ask(CALL, &[], &|name, size, value, size_ret| {
            get(properties.as_ptr(), name, size, value, size_ret)
        })
    }
}

impl Context {
    fn require_gl(&self, call: &'static str, extensions: &[&str]) -> Result<()> {
        self.require_device(call, |device| {
            Ok(lists(&device.info(info::CL_DEVICE_EXTENSIONS)?, extensions))
        })
    }

    fn own_gl_mem(&self, made: Reference<cl_mem>) -> Result<Mem> {
        let mem = self.own_mem(made, None)?;
        mem.facts()?.is_from_gl.store(true, Ordering::Relaxed);
        Ok(mem)
    }

    /// A buffer over an OpenGL buffer.
    ///
    /// # Safety
    /// The context shares with a live OpenGL context, whose object keeps its storage while the
    /// result lives. Commands, and the release, are given the result only while it is acquired.
    #[doc(alias = "clCreateFromGLBuffer")]
    pub unsafe fn create_from_gl_buffer(&self, flags: MemFlags, buffer: cl_GLuint) -> Result<Mem> {
        self.require_gl("clCreateFromGLBuffer", SHARING)?;
        // SAFETY: the driver has the call, whose result is ours; the rest by the contract.
        unsafe {
            self.own_gl_mem(make!(clCreateFromGLBuffer(self.as_raw(), flags.bits(), buffer))?)
        }
    }

    /// An image over one level of an OpenGL texture.
    ///
    /// # Safety
    /// As for [`create_from_gl_buffer`](Self::create_from_gl_buffer).
    #[doc(alias = "clCreateFromGLTexture")]
    pub unsafe fn create_from_gl_texture(
        &self,
        flags: MemFlags,
        target: cl_GLenum,
        level: cl_GLint,
        texture: cl_GLuint,
    ) -> Result<Mem> {
        self.require_gl("clCreateFromGLTexture", SHARING)?;
        // SAFETY: the driver has the call, whose result is ours; the rest by the contract.
        unsafe {
            self.own_gl_mem(make!(clCreateFromGLTexture(
                self.as_raw(),
                flags.bits(),
                target,
                level,
                texture
            ))?)
        }
    }

    /// An image over an OpenGL renderbuffer.
    ///
    /// # Safety
    /// As for [`create_from_gl_buffer`](Self::create_from_gl_buffer).
    #[doc(alias = "clCreateFromGLRenderbuffer")]
    pub unsafe fn create_from_gl_renderbuffer(
        &self,
        flags: MemFlags,
        renderbuffer: cl_GLuint,
    ) -> Result<Mem> {
        self.require_gl("clCreateFromGLRenderbuffer", SHARING)?;
        // SAFETY: the driver has the call, whose result is ours; the rest by the contract.
        unsafe {
            self.own_gl_mem(make!(clCreateFromGLRenderbuffer(
                self.as_raw(),
                flags.bits(),
                renderbuffer
            ))?)
        }
    }

    /// An event that completes with an OpenGL fence. It needs `cl_khr_gl_event`.
    ///
    /// # Safety
    /// `sync` is a live fence of the OpenGL context that this context shares with.
    #[doc(alias = "clCreateEventFromGLsyncKHR")]
    pub unsafe fn create_event_from_gl_sync(&self, sync: cl_GLsync) -> Result<Event> {
        const CALL: &str = "clCreateEventFromGLsyncKHR";
        self.require_gl(CALL, &["cl_khr_gl_event"])?;
        let create =
            self.extensions()?.clCreateEventFromGLsyncKHR.ok_or(Error::Missing { call: CALL })?;
        let mut status = CL_SUCCESS;
        // SAFETY: the driver has the call, whose result is ours; the rest by the contract.
        unsafe {
            let made = create(self.as_raw(), sync, &mut status);
            crate::Status(status).check(CALL)?;
            Ok(Event::from_raw(crate::call::not_null(CALL, made)?))
        }
    }

    /// The OpenGL internal formats that can be shared as images of the kind `kind`. It needs
    /// `cl_intel_sharing_format_query`.
    #[doc(alias = "clGetSupportedGLTextureFormatsINTEL")]
    pub fn supported_gl_texture_formats(
        &self,
        flags: MemFlags,
        kind: crate::MemObjectType,
    ) -> Result<Vec<cl_GLenum>> {
        const CALL: &str = "clGetSupportedGLTextureFormatsINTEL";
        self.require_gl(CALL, SHARING)?;
        self.require_gl(CALL, &["cl_intel_sharing_format_query"])?;
        let get = self
            .extensions()?
            .clGetSupportedGLTextureFormatsINTEL
            .ok_or(Error::Missing { call: CALL })?;
        crate::call::list(0, |room, formats, count| {
            // SAFETY: the driver has the call, and `list` gives an array with the room that it states.
            crate::Status(unsafe { get(self.as_raw(), flags.bits(), kind.0, room, formats, count) })
                .check(CALL)
        })
    }
}

impl Mem {
    /// Fails unless it is known to be shared. Drivers follow a null pointer in any other object.
    fn check_from_gl(&self, call: &'static str) -> Result<()> {
        let facts = self.facts()?;
        facts.context.require_gl(call, SHARING)?;
        ensure!(
            facts.is_from_gl.load(Ordering::Relaxed),
            call,
            CL_INVALID_GL_OBJECT,
            "the object was neither made nor acquired from OpenGL through this handle"
        );
        Ok(())
    }

    /// The kind and name of the OpenGL object that this one shares.
    #[doc(alias = "clGetGLObjectInfo")]
    pub fn gl_object_info(&self) -> Result<(GlObjectType, cl_GLuint)> {
        self.check_from_gl("clGetGLObjectInfo")?;
        let (mut kind, mut name) = (0, 0);
        // SAFETY: the driver has the call, and both outputs are valid.
        unsafe { call!(clGetGLObjectInfo(self.as_raw(), &mut kind, &mut name)) }
            .map(|()| (GlObjectType(kind), name))
    }

    /// Answers `key` for a shared texture.
    #[doc(alias = "clGetGLTextureInfo")]
    pub fn gl_texture_info<T>(&self, key: Key<OfGlTexture, T>) -> Result<T> {
        const CALL: &str = "clGetGLTextureInfo";
        self.check_from_gl(CALL)?;
        let (kind, _) = self.gl_object_info()?;
        ensure!(
            !matches!(kind, GlObjectType::BUFFER | GlObjectType::RENDERBUFFER),
            CALL,
            CL_INVALID_GL_OBJECT,
            "the object is a {kind:?}, not a texture"
        );
        // SAFETY: the driver has the call, and the key sizes the answer.
        unsafe { query!(key, clGetGLTextureInfo(self.as_raw())) }
    }
}

impl CommandQueue {
    fn gl_objects(&self, call: &'static str, objects: &[&Mem]) -> Result<SmallVec<cl_mem, 4>> {
        self.facts()?.context.require_gl(call, SHARING)?;
        Ok(objects.iter().map(|mem| mem.as_raw()).collect())
    }

    /// Takes shared objects from OpenGL.
    ///
    /// # Safety
    /// They were made from OpenGL objects. OpenGL has finished with them (`glFinish`, or
    /// `cl_khr_gl_event`), and leaves them alone until their release is complete.
    #[doc(alias = "clEnqueueAcquireGLObjects")]
    pub unsafe fn enqueue_acquire_gl_objects(
        &self,
        objects: &[&Mem],
        events: Events<'_>,
    ) -> Result<()> {
        let raw = self.gl_objects("clEnqueueAcquireGLObjects", objects)?;
        for object in objects {
            object.facts()?.is_from_gl.store(true, Ordering::Relaxed);
        }
        // SAFETY: the driver has the call, and the list matches its count.
        unsafe {
            crate::enqueue::enqueue!(
                self,
                objects,
                events,
                clEnqueueAcquireGLObjects(count(&raw)?, first(&raw))
            )
        }
    }

    /// Gives shared objects back to OpenGL.
    #[doc(alias = "clEnqueueReleaseGLObjects")]
    pub fn enqueue_release_gl_objects(&self, objects: &[&Mem], events: Events<'_>) -> Result<()> {
        const CALL: &str = "clEnqueueReleaseGLObjects";
        let raw = self.gl_objects(CALL, objects)?;
        objects.iter().try_for_each(|object| object.check_from_gl(CALL))?;
        // SAFETY: the driver has the call, and the list matches its count.
        unsafe {
            crate::enqueue::enqueue!(
                self,
                objects,
                events,
                clEnqueueReleaseGLObjects(count(&raw)?, first(&raw))
            )
        }
    }
}
