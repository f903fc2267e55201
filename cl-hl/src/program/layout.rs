//! Compares a Rust struct with a struct on the device.

use super::Program;
use super::probe::Asking;
use crate::kernel::{Answer, Resolved};
use crate::types::Type;
use crate::{Error, Pod, Result};
use cl_hl_source::is_identifier;
use std::any::type_name;
use std::collections::BTreeSet;

/// Checks the size of a Rust struct, and the offsets and types of its fields, against a struct on
/// the device whose fields have the same names.
///
/// ```
/// use cl_hl::types::Float3;
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Body { position: Float3, mass: f32, unused: [f32; 3] }
///
/// # let queue = cl_hl::Queue::new()?;
/// let program = queue.build("typedef struct { float3 position; float mass; } body;")?;
/// cl_hl::check_layout!(program, Body as "body" { position, mass })?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[macro_export]
macro_rules! check_layout {
    ($program:expr, $rust:ty as $device:literal { $($field:ident),* $(,)? }) => {
        $program.check_fields::<$rust>($device, &[$($crate::Program::field(
            stringify!($field),
            ::core::mem::offset_of!($rust, $field),
            |value: $rust| value.$field,
        )),*])
    };
}

/// A field of a Rust struct.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    name: &'a str,
    offset: usize,
    /// Its type and that type's name, where they are known.
    ty: Option<(Type, &'static str)>,
}

impl Field<'_> {
    /// A type that is one byte longer than the field's offset in the device's type `parent`.
    fn offset_question(&self, parent: &str) -> String {
        format!("char[__builtin_offsetof({parent}, {}) + 1]", self.name)
    }

    fn type_question(&self, parent: &str) -> String {
        format!("__typeof__((({parent} *)0)->{})", self.name)
    }
}

impl Program {
    /// Fails unless the device's type `name` has `T`'s size, and each of `fields` is at its offset
    /// in bytes. The program is from source. [`check_layout!`] checks the fields' types too.
    ///
    /// # Errors
    /// [`Error::Layout`], with every difference. [`Error::Build`] if the source lacks the type or a
    /// field, [`Error::Invalid`] if a name is no identifier or there is no source, and
    /// [`Error::Unsupported`] if the driver does not report types.
    pub fn check_layout<T: Pod>(&self, name: &str, fields: &[(&str, usize)]) -> Result<()> {
        let fields = fields.iter().map(|&(name, offset)| Field { name, offset, ty: None });
        self.check_fields::<T>(name, &Vec::from_iter(fields))
    }

    /// For [`check_layout!`]: the field that `_select` gives.
    #[doc(hidden)]
    pub fn field<T, F: 'static>(name: &str, offset: usize, _select: fn(T) -> F) -> Field<'_> {
        let ty = Some((Type::of_field::<F>(), type_name::<F>()));
        Field { name: name.trim_start_matches("r#"), offset, ty }
    }

    /// For [`check_layout!`].
    ///
    /// # Errors
    /// As [`check_layout`](Self::check_layout).
    #[doc(hidden)]
    pub fn check_fields<T: Pod>(&self, name: &str, fields: &[Field<'_>]) -> Result<()> {
        let mut words =
            name.split(' ').chain(fields.iter().flat_map(|field| field.name.split('.')));
        if let Some(word) = words.find(|word| !is_identifier(word)) {
            return Err(Error::invalid(format_args!("{word:?} is no name of a type or a field")));
        }
        let mut questions = BTreeSet::from([name.to_owned()]);
        for field in fields {
            questions.insert(field.offset_question(name));
            questions.extend(field.ty.map(|_| field.type_question(name)));
        }
        let no_source = Error::invalid("the program is not from source, so its types are unknown");
        let mut answers = Err(no_source);
        for index in 0..self.0.origin.units.len() {
            answers = answers.or_else(|_| self.ask(index, &questions, Asking::UsersTypes));
        }
        let differences = differences(size_of::<T>(), name, fields, &answers?);
        if differences.is_empty() {
            return Ok(());
        }
        Err(Error::Layout {
            rust: type_name::<T>(),
            device: name.into(),
            reason: differences.join("; "),
        })
    }
}

/// How a Rust struct of `size` and `fields` differs from the device's type `name`.
fn differences(size: usize, name: &str, fields: &[Field<'_>], answers: &Resolved) -> Vec<String> {
    let layout = |question: &str| match answers.get(question) {
        Some(Answer::Layout(ty)) => *ty,
        _ => Type::of::<()>(),
    };
    let compare = |what: &str, rust: usize, device: usize| {
        (rust != device)
            .then(|| format!("{what} is {rust} bytes in Rust and {device} on the device"))
    };
    let mut differences = Vec::from_iter(compare("the size", size, layout(name).whole_size()));
    for field in fields {
        let offset = layout(&field.offset_question(name)).whole_size().saturating_sub(1);
        differences.extend(compare(
            &format!("the offset of `{}`", field.name),
            field.offset,
            offset,
        ));
        let on_device = layout(&field.type_question(name));
        if let Some((ty, rust)) = field.ty.filter(|(ty, _)| !ty.serves_field(on_device)) {
            differences.push(format!(
                "`{}` is `{rust}` ({} bytes) in Rust and {on_device} on the device",
                field.name,
                ty.whole_size()
            ));
        }
    }
    differences
}
