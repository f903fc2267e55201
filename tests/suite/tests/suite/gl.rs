//! OpenGL sharing. A recording driver pretends to have it; `cl-hl/examples/opengl` has the tests on
//! a real one.

use crate::support::*;
use cl_hl::gl::GlContext;
use cl_hl::sys::*;
use std::ptr::without_provenance_mut as handle;
use std::sync::mpsc;

#[test]
fn a_driver_without_sharing_refuses_clearly() -> Test {
    let queue = queue();
    needs!(!queue.device().supports(Feature::GlSharing), "a driver without OpenGL sharing");
    let builder = Context::builder(std::slice::from_ref(queue.device()));
    // SAFETY: both are refused before the driver sees a handle.
    unsafe {
        refused(
            builder.share_with(GlContext::Cgl { share_group: handle(1) }).build(),
            &["OpenGL sharing", queue.device().name()],
        );
        refused(queue.context().gl_buffer::<u8>(1, MemFlags::READ_WRITE), &["OpenGL sharing"]);
    }
    Ok(())
}

/// Makes the driver claim sharing. Gives each context's properties, and each shared object's names.
pub fn pretend_sharing() -> mpsc::Receiver<Vec<usize>> {
    let (notes, noted) = mpsc::channel();
    test_driver::intercept(move |call| {
        let note = |names: &[&str]| {
            drop(notes.send(names.iter().filter_map(|name| call.get(name)).collect()))
        };
        match call.name {
            _ if call.asks("clGetDeviceInfo", CL_DEVICE_EXTENSIONS) => {
                Some(call.answer(b"cl_khr_gl_sharing"))
            }
            "clCreateContext" => {
                let list = std::ptr::with_exposed_provenance::<usize>(call.get("properties")?);
                // SAFETY: the list starts with the platform, and ends with a zero.
                let words = (2..).map(|index| unsafe { *list.add(index) });
                drop(notes.send(words.take_while(|&word| word != 0).collect()));
                call.set("properties", 0);
                None
            }
            name if name.starts_with("clCreateFromGL") => {
                note(&["flags", "bufobj", "target", "miplevel", "texture", "renderbuffer"]);
                Some(call.create_stand_in(name != "clCreateFromGLBuffer"))
            }
            "clEnqueueAcquireGLObjects" | "clEnqueueReleaseGLObjects" => {
                Some(call.enqueue_nothing())
            }
            _ => None,
        }
    });
    noted
}

#[test]
fn each_window_system_gives_its_properties() {
    with_test_driver(|| {
        let noted = pretend_sharing();
        let (context, other) = (handle(0x10), handle(0x20));
        let cases = [
            (GlContext::Glx { context, display: other }, &[0x2008, 0x10, 0x200A, 0x20][..]),
            (GlContext::Egl { context, display: other }, &[0x2008, 0x10, 0x2009, 0x20]),
            (GlContext::Wgl { context, device_context: other }, &[0x2008, 0x10, 0x200B, 0x20]),
            (GlContext::Cgl { share_group: context }, &[0x200C, 0x10]),
        ];
        for (gl, expected) in cases {
            // SAFETY: the pretending driver follows no handle.
            unsafe { Context::builder(&[Device::best()?]).share_with(gl) }.build()?;
            assert_eq!(noted.recv()?, expected);
        }
        Ok(())
    });
}

#[test]
fn objects_are_acquired_used_released_and_waited_for_in_that_order() {
    with_test_driver(|| {
        let (noted, device) = (pretend_sharing(), Device::best()?);
        let queue = Context::builder(std::slice::from_ref(&device))
            .waiting(Waiting::Driver)
            .build()?
            .queue(&device)?;
        let context = queue.context();
        // SAFETY: the pretending driver makes objects of its own.
        let (mut buffer, mut texture, renderbuffer) = unsafe {
            refused(context.gl_renderbuffer::<u8>(9, MemFlags::READ_ONLY), &["4 bytes", "u8"]);
            (
                context.gl_buffer::<u32>(5, MemFlags::READ_WRITE)?,
                context.gl_texture::<[u8; 4]>(0x0DE1, 2, 6, MemFlags::WRITE_ONLY)?,
                context.gl_renderbuffer::<[u8; 4]>(7, MemFlags::READ_ONLY)?,
            )
        };
        assert_eq!(
            noted.try_iter().skip(2).collect::<Vec<_>>(),
            [vec![1, 5], vec![2, 0x0DE1, 2, 6], vec![4, 7]]
        );
        let mut calls = test_driver::calls_in(|| {
            let (buffer, texture) =
                (queue.acquire(&mut buffer).unwrap(), queue.acquire(&mut texture).unwrap());
            assert_eq!((buffer.len(), texture.shape()), (4, [3, 2].into()));
            queue.fill(&*buffer, 1).unwrap();
            queue.fill_image(&*texture, [1u32; 4]).unwrap();
            texture.release().unwrap();
        });
        calls.retain(|call| call.starts_with("clEnqueue") || *call == "clWaitForEvents");
        let wait = "clWaitForEvents";
        let (acquire, release) = ("clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects");
        assert_eq!(
            calls,
            [
                acquire,
                acquire,
                "clEnqueueFillBuffer",
                "clEnqueueFillImage",
                release,
                wait,
                release,
                wait
            ]
        );
        drop(renderbuffer);
        Ok(())
    });
}
