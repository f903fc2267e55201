//! cl-sys against `cl3`, which is a translation of the same headers by other hands.

use std::any::type_name;
use std::fmt::Debug;

/// What a name is that `cl3` does not have.
#[derive(Debug)]
struct Absent;

/// A constant of any type.
trait Constant {
    /// Its type and its value.
    fn describe(&self) -> (&'static str, String);
}

impl<T: Debug> Constant for T {
    fn describe(&self) -> (&'static str, String) {
        (type_name::<T>(), format!("{self:?}"))
    }
}

/// A number is known by its Rust type, and anything else by its size.
fn shape<T>() -> String {
    let name = type_name::<T>();
    if name.contains("::") && !name.ends_with("Absent") {
        format!("{} bytes", size_of::<T>())
    } else {
        name.into()
    }
}

macro_rules! compare {
    ([$($constant:ident)*] [$($ty:ident)*]) => {
        #[allow(non_camel_case_types, non_upper_case_globals, dead_code)]
        mod absent {
            $(pub const $constant: super::Absent = super::Absent;)*
            $(pub type $ty = super::Absent;)*
        }

        /// Each name, as we have it and as `cl3` does. Its imports shadow those of `absent`. These are
        /// tables, since a function with a line for each name takes minutes to compile.
        #[allow(unused_imports, deprecated)]
        const PAIRS: (&[(&str, [&dyn Constant; 2])], &[(&str, [fn() -> String; 2])]) = {
            use absent::*;
            {
                use opencl_sys::{cl_egl::*, *};
                (
                    &[$((stringify!($constant), [&cl_sys::$constant, &$constant])),*],
                    &[$((stringify!($ty), [shape::<cl_sys::$ty>, shape::<$ty>])),*],
                )
            }
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/names.rs"));

#[test]
fn constants_and_types_agree_with_cl3() {
    let mut constants =
        Vec::from_iter(PAIRS.0.iter().map(|(name, both)| (*name, both.map(Constant::describe))));
    let mut types =
        Vec::from_iter(PAIRS.1.iter().map(|(name, both)| (*name, both.map(|shape| shape()))));
    constants.retain(|(_, [_, theirs])| theirs.1 != "Absent");
    types.retain(|(_, [_, theirs])| !theirs.ends_with("Absent"));
    assert!(constants.len() > 900 && types.len() > 130, "{} {}", constants.len(), types.len());
    let differing = |part: fn(&(&str, String)) -> String| {
        let differs =
            |(_, [ours, theirs]): &&(&str, [(&str, String); 2])| part(ours) != part(theirs);
        constants.iter().filter(differs).map(|(name, _)| *name).collect::<Vec<_>>()
    };
    // `cl3` departs from the headers in each of these. They have 0x40BE, SIZE_MAX, and 64 ones.
    assert_eq!(
        differing(|(_, value)| value.clone()),
        [
            "CL_COMMAND_SVM_UNMAP_ARM",
            "CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM",
            "CL_PARTITION_BY_NAMES_LIST_END_EXT"
        ]
    );
    assert_eq!(cl_sys::CL_COMMAND_SVM_UNMAP_ARM, 0x40BE);
    // `cl3` makes these a `cl_uint`, or the like, though the headers list them under another type.
    let mut retyped = differing(|(ty, _)| (*ty).into());
    retyped.retain(|name| {
        !name.starts_with("CL_AFFINITY_DOMAIN_") && !name.starts_with("CL_KERNEL_ARG_TYPE_")
    });
    let expected = "CL_COMMAND_MIGRATE_MEM_OBJECT_EXT CL_CONTEXT_MEMORY_INITIALIZE_KHR CL_CONTEXT_SHOW_DIAGNOSTICS_INTEL \
        CL_CONTEXT_TERMINATE_KHR CL_EGL_YUV_PLANE_INTEL CL_IMPORT_MEMORY_WHOLE_ALLOCATION_ARM \
        CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL CL_MEM_CHANNEL_INTEL CL_MEM_EXT_HOST_PTR_QCOM CL_MEM_NO_ACCESS_INTEL \
        CL_PRINTF_BUFFERSIZE_ARM CL_PRINTF_CALLBACK_ARM";
    assert_eq!(retyped.join(" "), expected);
    // The headers make it a `cl_bitfield`.
    types.retain(|(_, [ours, theirs])| ours != theirs);
    assert_eq!(types, [("cl_kernel_arg_type_qualifier", ["u64".into(), "u32".into()])]);
}

#[test]
fn vectors_are_aligned_to_their_size() {
    use cl_sys::*;
    assert_eq!(
        [
            align_of::<cl_char2>(),
            align_of::<cl_float3>(),
            align_of::<cl_half8>(),
            align_of::<cl_double16>()
        ],
        [2, 16, 16, 128]
    );
}

#[test]
fn a_provisional_command_buffer_runs() -> crate::support::Test {
    use crate::support::{driver_is, needs, note_skip, test_name};
    use cl_core::{Events, MemFlags, Status};
    use std::ptr::{null, null_mut};

    assert_eq!(
        Status(cl_sys::beta::CL_INVALID_COMMAND_BUFFER_KHR).name(),
        Some("CL_INVALID_COMMAND_BUFFER_KHR")
    );
    needs!(driver_is("PoCL 7"), "command buffers of the headers' version");
    let (device, context, queue) = crate::core_layer::start()?;
    let buffer = context.create_buffer_from(MemFlags::READ_WRITE, &[1u32, 2, 3])?;
    let (raw_queue, mem, mut status) = (queue.as_raw(), buffer.as_raw(), 0);
    // SAFETY: the device has the extension, the handles are valid, and the copy is within the buffer.
    let statuses = unsafe {
        let beta =
            cl_sys::beta::Extensions::of_platform(cl_sys::api()?, device.platform()?.as_raw());
        let commands = beta.clCreateCommandBufferKHR.unwrap()(1, &raw_queue, null(), &mut status);
        let copy = beta.clCommandCopyBufferKHR.unwrap();
        [
            status,
            copy(
                commands,
                null_mut(),
                null(),
                mem,
                mem,
                0,
                8,
                4,
                0,
                null(),
                null_mut(),
                null_mut(),
            ),
            beta.clFinalizeCommandBufferKHR.unwrap()(commands),
            beta.clEnqueueCommandBufferKHR.unwrap()(0, null_mut(), commands, 0, null(), null_mut()),
            queue.finish().map_or(-1, |()| 0),
            beta.clReleaseCommandBufferKHR.unwrap()(commands),
        ]
    };
    let mut found = [0u32; 3];
    queue.read_buffer(&buffer, 0, &mut found, Events::none())?;
    assert_eq!((statuses, found), ([0; 6], [1, 2, 1]));
    Ok(())
}
