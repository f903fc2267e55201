//! A kernel's twin that takes whole buffers and offsets, so that a view at any offset needs no copy.
//!
//! The twin is a generated kernel that adds the offsets to its pointers and calls the user's. It is
//! built from the program's source again, once copies have cost enough.

use super::arg::{Data, Value};
use super::objects::KernelObjects;
use super::signature::{Declared, Takes};
use super::{Limits, Param, Shared};
use crate::order::ProgramHold;
use crate::process::DriverCall;
use crate::{Context, Error, Result};
use std::sync::Arc;
use std::time::Duration;

pub const NAME: &str = "cl_hl_twin";

/// Builds a kernel's program again, with some text at its end.
pub type Rebuild = Arc<dyn Fn(&Context, &str) -> Result<cl_core::Program> + Send + Sync>;

pub struct Twin {
    pub objects: KernelObjects,
    /// After `objects`, so that it is dropped after their handles to the program.
    _program: ProgramHold,
}

impl Param {
    /// Whether the twin has an offset for it. The offsets follow the kernel's own parameters.
    pub(super) fn takes_offset(&self) -> bool {
        matches!(self.takes, Takes::Buffer(_)) && !self.is_constant
    }
}

impl Shared {
    /// The twin, if it is built, suits `values`, and some view among them can be no sub-buffer.
    pub(super) fn twin_for(&self, values: &[Value<'_>]) -> Option<&Twin> {
        let twin = self.twin.get().filter(|_| !self.objects.is_exposed())?;
        let mut has_odd_view = false;
        for (value, param) in values.iter().zip(&self.params) {
            let Data::Buffer(span, _) = value.data else { continue };
            let is_aligned = span.memory.alignment >= param.alignment
                && span.offset.is_multiple_of(param.alignment);
            if !is_aligned || !(span.is_whole() || param.takes_offset()) {
                return None;
            }
            has_odd_view |=
                !span.is_whole() && !(span.is_aligned() && span.memory.has_sub_buffers());
        }
        has_odd_view.then_some(twin)
    }

    /// Notes that copies of views have cost `time`, which the twin might have saved.
    pub(super) fn note_copies(&self, context: &Context, time: Duration) {
        let Some(rebuild) = &self.rebuild else { return };
        self.twin.note_loss(context, time, || {
            let (rebuild, name) = (rebuild.clone(), self.name.clone());
            let params = self.params.clone();
            let built = self
                .limits
                .iter()
                .filter_map(|(device, limits)| Some((device.clone(), (*limits)?)));
            let limits = Vec::from_iter(built);
            move |context| build(context, &rebuild, &name, &params, &limits)
        });
    }
}

fn build(
    context: &Context,
    rebuild: &Rebuild,
    name: &str,
    params: &[Param],
    limits: &[(crate::Device, Limits)],
) -> Result<Twin> {
    let unfit = |reason: &str| {
        Error::invalid(format_args!("views of the kernel {name} are copied, as {reason}"))
    };
    let may_be_called = |(device, limits): &(crate::Device, Limits)| {
        let quirks = device.quirks().launch;
        quirks.calls_kernels_with_local_variables
            || (limits.local_memory == 0 && !quirks.hides_local_variables)
    };
    if !limits.iter().all(may_be_called) {
        return Err(unfit("it may have local variables"));
    }
    let text = source(name, params, limits[0].1.required_size)
        .ok_or_else(|| unfit("it has no signature"))?;
    let _driver_call = DriverCall::begin();
    let program = rebuild(context, &text)?;
    let core = program.create_kernel(NAME)?;
    crate::exit::stay_ahead_of_compiler();
    for (device, own) in limits {
        let twins = Limits::of(&core, device)?;
        if twins.max_work_group_size < own.max_work_group_size
            || twins.local_memory > own.local_memory
        {
            return Err(unfit("a caller of it has lower limits"));
        }
    }
    // A macro that is defined after the kernel can change what a type's name means.
    let is_same = |(twins, own): (Option<Declared>, &Param)| {
        own.takes_offset()
            || twins.map(|it| it.bare_type_name())
                == own.declared.as_ref().map(Declared::bare_type_name)
    };
    if !Declared::all(&core)?.into_iter().zip(params).all(is_same) {
        return Err(unfit("its types have other names at the source's end"));
    }
    Ok(Twin {
        objects: KernelObjects::new(core)?,
        _program: ProgramHold::new(&context.0.order, program),
    })
}

/// The twin of the kernel `name`.
fn source(name: &str, params: &[Param], required_size: Option<[usize; 3]>) -> Option<String> {
    let (mut declared, mut offsets, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for (index, param) in params.iter().enumerate() {
        let own = format!("cl_hl_{index}");
        if param.takes_offset() {
            declared.push(format!("__global unsigned char *{own}"));
            offsets.push(format!("unsigned long {own}_offset"));
            passed.push(format!("(__global void *)({own} + {own}_offset)"));
        } else {
            declared.push(format!("{}{own}", param.to_string().strip_suffix(param.name()?)?));
            passed.push(own);
        }
    }
    let attribute = required_size
        .map(|[x, y, z]| format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"));
    Some(format!(
        "\n#undef {name}\n#undef char\n#undef long\n__kernel {} void {NAME}({}) {{ {name}({}); }}\n",
        attribute.unwrap_or_default(),
        [declared, offsets].concat().join(", "),
        passed.join(", ")
    ))
}
