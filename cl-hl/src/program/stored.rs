//! A program as a cache entry: its warnings, its signatures, and a binary for each device.
//!
//! Intel's driver gives no signatures for a binary, so they are kept beside it.

use super::cache::Entry;
use super::{Origin, Program, unit};
use crate::kernel::Declared;
use crate::sync::lock;
use crate::{Context, Device, Result};

impl Program {
    pub(super) fn store(&self, entry: &Entry) {
        let fields = || -> Result<Vec<Vec<u8>>> {
            let mut signatures = Vec::new();
            for name in self.kernel_names() {
                let declared = if self.may_make_all_kernels() {
                    self.declared(name, None)?
                } else {
                    Vec::new()
                };
                let params = declared
                    .into_iter()
                    .map(|declared| declared.map_or("?".into(), |declared| declared.to_line()));
                signatures
                    .push([name.clone()].into_iter().chain(params).collect::<Vec<_>>().join("\n"));
            }
            Ok([self.warnings().into(), signatures.join("\n\n").into()]
                .into_iter()
                .chain(self.binaries(self.devices())?)
                .collect())
        };
        match fields() {
            Ok(fields) => entry.store(&fields),
            Err(error) => log::debug!("cannot cache a program: {error}"),
        }
    }

    pub(super) fn load(
        context: &Context,
        devices: &[Device],
        origin: &Origin,
        entry: &Entry,
    ) -> Option<Self> {
        let fields = entry.load()?;
        let ([warnings, signatures], binaries) = fields.split_first_chunk()?;
        let binaries: Vec<&[u8]> = binaries.iter().map(Vec::as_slice).collect();
        // SAFETY: this driver wrote these binaries for this user, and their hash is right.
        let core = unsafe {
            context.as_core().create_program_with_binary(&unit::cores(devices), &binaries)
        }
        .ok()?;
        let core = unit::build(core, devices, &origin.units[0].options).ok()?;
        let signatures = String::from_utf8_lossy(signatures);
        let kernels = || {
            signatures
                .split("\n\n")
                .map(str::lines)
                .filter_map(|mut lines| Some((lines.next()?, lines)))
        };
        let (names, warnings) =
            (kernels().map(|(name, _)| name), String::from_utf8_lossy(warnings).into());
        let program =
            Self::described(context, core, devices.to_vec(), origin.clone(), names, warnings);
        if program.may_make_all_kernels() {
            lock(&program.0.known)
                .declared
                .extend(kernels().map(|(name, params)| {
                    (name.into(), params.map(Declared::from_line).collect())
                }));
        }
        Some(program)
    }
}
