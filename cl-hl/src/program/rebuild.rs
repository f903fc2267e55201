//! Building a program again, with a kernel of ours at its end.

use super::Program;
use super::builder::make_room_for_compiler;
use super::unit::{Product, TranslationUnit};
use crate::kernel::Rebuild;
use crate::{Error, info};
use std::sync::Arc;

impl Program {
    /// `None` if it has no source of its own, or its driver must not build beside other calls.
    pub(super) fn rebuild(&self) -> Option<Rebuild> {
        let [unit] = &self.0.origin.units[..] else { return None };
        let (unit, devices) = (unit.clone(), self.0.devices.clone());
        if unit.product != Product::Program || !devices[0].quirks().compiler.builds_in_background {
            return None;
        }
        Some(Arc::new(move |context, appendix| {
            let differs =
                || Err(Error::invalid("a second build of the program could behave otherwise"));
            if !is_repeatable(&unit) {
                return differs();
            }
            make_room_for_compiler(context)?;
            let program = unit.make_again(context.as_core(), &devices, appendix)?.core;
            let key = info::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;
            if program.build_info(devices[0].as_core(), key).is_ok_and(|bytes| bytes > 0) {
                return differs();
            }
            Ok(program)
        }))
    }
}

/// Whether a kernel would do the same in a second build of `unit`, when another kernel calls it.
/// From OpenCL C 2.0 on, a program can have variables, of which each build has its own. A required
/// size of sub-groups holds only for the kernel that is launched.
fn is_repeatable(unit: &TranslationUnit) -> bool {
    const ATTRIBUTE: &[u8] = b"reqd_sub_group_size";
    let mut languages = unit.tree.recipe().options.split("-cl-std=").skip(1);
    let mut parts = unit.tree.files().iter().flat_map(|file| file.bytes.windows(ATTRIBUTE.len()));
    unit.tree.is_reproducible()
        && languages.all(|it| it.starts_with("CL1."))
        && !parts.any(|it| it == ATTRIBUTE)
}
