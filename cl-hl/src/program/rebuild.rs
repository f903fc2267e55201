//! Building a program again, with a kernel of ours at its end.

use super::Program;
use super::builder::make_room_for_compiler;
use super::unit::{Product, TranslationUnit};
use crate::kernel::Rebuild;
use crate::{Error, info};
use std::sync::Arc;

impl Program {
    /// `None` if it has no source of its own.
    pub(super) fn rebuild(&self) -> Option<Rebuild> {
        let [unit] = &self.0.origin.units[..] else { return None };
        let (unit, devices) = (unit.clone(), self.0.devices.clone());
        if unit.product != Product::Program {
            return None;
        }
        Some(Arc::new(move |context, appendix| {
            let differs =
                || Err(Error::invalid("its kernels could behave otherwise when they are called"));
            if !is_repeatable(&unit)
                || unit.tree.files().iter().any(|file| may_cast_pointers(&file.bytes))
            {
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

/// Whether `source` seems to look at memory through a pointer of another type. That can need more
/// alignment than its parameter states, which a copy of a view has and the view itself has not.
fn may_cast_pointers(source: &[u8]) -> bool {
    let source = String::from_utf8_lossy(source);
    let names_pointer = |line: &str| {
        line.contains("global ") && ["typedef", "define"].iter().any(|it| line.contains(it))
    };
    let dense: String = source.split_whitespace().collect();
    let signs = [
        "*)",
        "*const)",
        "*restrict)",
        "void*",
        "voidconst*",
        "assume_aligned",
        "block_read",
        "block_write",
    ];
    source.lines().any(names_pointer) || signs.iter().any(|sign| dense.contains(sign))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cast_is_seen_however_it_is_spelt() {
        let may_cast = |source: &str| super::may_cast_pointers(source.as_bytes());
        assert!(!may_cast("kernel void k(global float *x) { *x = (float)(2 * *x); }"));
        let casts = [
            "(global float4 *\n)x",
            "global void *p = x;",
            "typedef global uint *P;",
            "#define P global uint *",
        ];
        assert!(casts.into_iter().all(may_cast));
    }
}
