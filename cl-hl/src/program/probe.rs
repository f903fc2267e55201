//! Asks the compiler what drivers do not tell: the size and kind of a typedef or a struct, and the
//! offsets of fields. The source is built again with a kernel that writes the answers.

use super::cache::Entry;
use super::lex::{is_identifier, is_word_char};
use super::{Program, unit};
use crate::kernel::{Declared, Resolved};
use crate::sync::lock;
use crate::types::{Scalar, Type};
use crate::{Error, Pod, Result};
use cl_core::{Events, MemFlags, NdRange, QueueProperties};
use std::collections::BTreeSet;

/// Checks the size of a Rust struct and the offsets of its fields against a struct on the device,
/// whose fields have the same names. It is [`Program::check_layout`] with the offsets filled in.
///
/// ```
/// use cl_hl::types::Float3;
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Body { position: Float3, mass: f32, unused: [f32; 3] }
///
/// # let queue = cl_hl::Queue::new()?;
/// let program = queue.build("typedef struct { float3 position; float mass; } body; kernel void step() {}")?;
/// cl_hl::check_layout!(program, Body as "body" { position, mass })?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[macro_export]
macro_rules! check_layout {
    ($program:expr, $rust:ty as $device:literal { $($field:ident),* $(,)? }) => {
        $program.check_layout::<$rust>($device, &[$((stringify!($field), ::core::mem::offset_of!($rust, $field))),*])
    };
}

fn mentions(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_word_char) && !text[at + word.len()..].starts_with(is_word_char)
    })
}

impl Program {
    /// Fails unless the device's type `name` has `T`'s size, and each of `fields` is at its offset
    /// in bytes. The program is from source. [`check_layout!`] is the short form.
    pub fn check_layout<T: Pod>(&self, name: &str, fields: &[(&str, usize)]) -> Result<()> {
        let words = name.split(' ').chain(fields.iter().flat_map(|(field, _)| field.split('.')));
        if let Some(word) = words.into_iter().find(|word| !is_identifier(word)) {
            return Err(Error::invalid(format_args!("{word:?} is no name of a type or a field")));
        }
        let offsets =
            fields.iter().map(|(field, _)| format!("__builtin_offsetof({name}, {field})"));
        let questions: Vec<_> = [format!("sizeof({name})")].into_iter().chain(offsets).collect();
        let mut answers =
            Err(Error::invalid(format_args!("the program has no source that mentions {name}")));
        for index in self.units_with(name.rsplit(' ').next().unwrap_or(name)) {
            answers = answers.or_else(|_| self.ask(index, &questions));
        }
        let expected = [("the size".to_owned(), size_of::<T>())].into_iter().chain(
            fields.iter().map(|(field, offset)| (format!("the offset of `{field}`"), *offset)),
        );
        let differs = |((what, rust), device): ((String, usize), u32)| {
            (rust != device as usize)
                .then(|| format!("{what} is {rust} bytes in Rust and {device} on the device"))
        };
        let reasons: Vec<_> = expected.zip(answers?).filter_map(differs).collect();
        match reasons.is_empty() {
            true => Ok(()),
            false => Err(Error::Layout {
                rust: std::any::type_name::<T>(),
                device: name.into(),
                reason: reasons.join("; "),
            }),
        }
    }

    fn units_with(&self, word: &str) -> Vec<usize> {
        let units = &self.0.origin.units;
        (0..units.len())
            .filter(|&index| units.len() == 1 || mentions(&units[index].text, word))
            .collect()
    }

    /// What the compiler says of the unresolved types among `params`, of the kernel `name`.
    pub(super) fn resolve(&self, name: &str, params: &[Option<Declared>]) -> Result<Resolved> {
        let unresolved = |params: &[Option<Declared>]| {
            params.iter().flatten().filter_map(Declared::unresolved).collect::<BTreeSet<_>>()
        };
        let wanted = unresolved(params);
        if wanted.is_empty() {
            return Ok(Resolved::new());
        }
        for index in self.units_with(name) {
            let mut resolved =
                lock(&self.0.known).resolved.get(&index).cloned().unwrap_or_default();
            if wanted.iter().any(|ty| !resolved.contains_key(ty)) {
                // One build answers for all the unit's kernels, where listing them costs little.
                let mut all = wanted.clone();
                let is_asked_too = |other: &&String| {
                    self.may_make_all_kernels() && self.units_with(other).contains(&index)
                };
                for other in self.kernel_names().iter().filter(is_asked_too) {
                    all.extend(unresolved(&self.declared(other, None)?));
                }
                all.retain(|ty| !resolved.contains_key(ty));
                resolved.extend(self.ask_about(index, &all)?.unwrap_or_default());
            }
            // A type without a size, such as an opaque struct, spoils the build for the rest.
            for ty in &wanted {
                if !resolved.contains_key(ty) {
                    resolved.insert(
                        ty.clone(),
                        self.ask_about(index, [ty])?.and_then(|answer| answer[ty]),
                    );
                }
            }
            lock(&self.0.known).resolved.insert(index, resolved.clone());
            if wanted.iter().any(|ty| resolved[ty].is_some()) {
                return Ok(resolved);
            }
        }
        Ok(Resolved::new())
    }

    /// `None` if the compiler refuses the question.
    fn ask_about<'a>(
        &self,
        index: usize,
        types: impl IntoIterator<Item = &'a String> + Copy,
    ) -> Result<Option<Resolved>> {
        let questions: Vec<_> = types
            .into_iter()
            .flat_map(|ty| [format!("CL_HL_SIZE({ty})"), format!("CL_HL_KIND({ty})")])
            .collect();
        let answers = match self.ask(index, &questions) {
            Err(error @ Error::Build { .. }) => {
                log::debug!("the compiler cannot tell the size of a parameter's type: {error}");
                return Ok(None);
            }
            answers => answers?,
        };
        let read = |answer: &[u32]| {
            let lanes = Scalar::ALL
                .get(answer[1] as usize / 32)
                .filter(|_| answer[1] > 0)
                .map(|(scalar, ..)| (*scalar, (answer[1] % 32) as u8));
            (answer[0] > 0).then_some(Type { size: answer[0] as usize, lanes })
        };
        Ok(Some(types.into_iter().cloned().zip(answers.chunks_exact(2).map(read)).collect()))
    }

    /// The value of each C expression in `questions`, at the end of unit `index`.
    fn ask(&self, index: usize, questions: &[String]) -> Result<Vec<u32>> {
        let (origin, devices) = (&self.0.origin, &self.0.devices[..1]);
        let body: String = questions
            .iter()
            .enumerate()
            .map(|(at, question)| format!("cl_hl_out[{at}] = {question};\n"))
            .collect();
        let mut unit = origin.units[index].followed_by(&format!(
            "{}\nkernel void cl_hl_probe(global uint *cl_hl_out) {{\n{body}}}\n",
            include_str!("probe.cl")
        ));
        unit.options = unit.options.replace("-Werror", "");
        let entry = origin
            .cache_folder
            .as_ref()
            .and_then(|folder| Entry::new(folder, "answers", [&unit], devices));
        if let Some(answers) = entry
            .as_ref()
            .and_then(|entry| entry.load()?.pop())
            .filter(|bytes| bytes.len() == 4 * questions.len())
        {
            return Ok(bytemuck::pod_collect_to_vec(&answers));
        }

        let context = &self.0.core_context;
        let program = if origin.objects.is_empty() {
            unit.build(context, devices)?.0
        } else {
            let mut objects = origin.objects.clone();
            objects[index] = unit.compile(context, devices)?;
            unit::link(context, devices, "", &objects)?
        };
        let (kernel, mut answers) =
            (program.create_kernel("cl_hl_probe")?, vec![0u32; questions.len()]);
        let out = context.create_buffer_from(MemFlags::WRITE_ONLY, &answers)?;
        let queue = context.create_command_queue(devices[0].as_core(), QueueProperties::empty())?;
        let mut launched = None;
        // SAFETY: the kernel is ours alone, and its one work-item writes one word for each question.
        unsafe {
            kernel.set_arg_mem(0, Some(&out))?;
            queue.enqueue_nd_range_kernel(
                &kernel,
                NdRange { global: &[1], ..NdRange::default() },
                Events::none().record(&mut launched),
            )?;
        }
        queue.read_buffer(&out, 0, &mut answers, Events::after(&launched))?;
        entry.inspect(|entry| entry.store(&[bytemuck::cast_slice(&answers).to_vec()]));
        Ok(answers)
    }
}
