//! A kernel's parameters, as the driver declares them and as the checks need them.

use crate::types::Type;
use crate::{MemObjectType, Result, info};
use cl_core::sys::{CL_INVALID_OPERATION, CL_KERNEL_ARG_INFO_NOT_AVAILABLE};
use cl_core::{AccessQualifier, AddressQualifier, TypeQualifier};
use std::collections::HashMap;
use std::fmt;

/// What the compiler said of the types that drivers leave unresolved; `None` if it could not say.
pub type Resolved = HashMap<String, Option<Type>>;

/// A parameter in the driver's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    name: String,
    type_name: String,
    address: AddressQualifier,
    access: AccessQualifier,
    qualifiers: TypeQualifier,
}

/// What a parameter takes. A type of `None` takes anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Unknown,
    Value(Option<Type>),
    Buffer(Option<Type>),
    Local(Option<Type>),
    Image(MemObjectType),
    Pipe(Option<Type>),
    Sampler,
    DeviceQueue,
}

const IMAGES: [(&str, MemObjectType); 8] = [
    ("image1d_t", MemObjectType::IMAGE1D),
    ("image1d_array_t", MemObjectType::IMAGE1D_ARRAY),
    ("image1d_buffer_t", MemObjectType::IMAGE1D_BUFFER),
    ("image2d_t", MemObjectType::IMAGE2D),
    ("image2d_depth_t", MemObjectType::IMAGE2D),
    ("image2d_array_t", MemObjectType::IMAGE2D_ARRAY),
    ("image2d_array_depth_t", MemObjectType::IMAGE2D_ARRAY),
    ("image3d_t", MemObjectType::IMAGE3D),
];

pub fn image_type_name(kind: MemObjectType) -> &'static str {
    IMAGES.iter().find(|(_, own)| *own == kind).map_or("image", |(name, _)| name)
}

impl Declared {
    /// The parameters of `kernel`; `None` for those that the driver says nothing of.
    pub fn all(kernel: &cl_core::Kernel) -> Result<Vec<Option<Self>>> {
        let one = |index| -> cl_core::Result<Self> {
            Ok(Self {
                type_name: kernel.arg_info(index, info::CL_KERNEL_ARG_TYPE_NAME)?.trim().into(),
                name: kernel.arg_info(index, info::CL_KERNEL_ARG_NAME)?,
                address: kernel.arg_info(index, info::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
                access: kernel.arg_info(index, info::CL_KERNEL_ARG_ACCESS_QUALIFIER)?,
                qualifiers: kernel.arg_info(index, info::CL_KERNEL_ARG_TYPE_QUALIFIER)?,
            })
        };
        let known = |index| match one(index) {
            Err(error)
                if error.is(CL_KERNEL_ARG_INFO_NOT_AVAILABLE) || error.is(CL_INVALID_OPERATION) =>
            {
                Ok(None)
            }
            declared => Ok(Some(declared?).filter(|declared| !declared.type_name.is_empty())),
        };
        (0..kernel.info(info::CL_KERNEL_NUM_ARGS)?).map(known).collect()
    }

    /// One line for the cache. No part holds a tab or a line break.
    pub fn to_line(&self) -> String {
        format!(
            "{}\t{}\t{}\t{}\t{}",
            self.name,
            self.type_name,
            self.address.0,
            self.access.0,
            self.qualifiers.bits()
        )
    }

    pub fn from_line(line: &str) -> Option<Self> {
        let [name, type_name, address, access, qualifiers] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            name: name.into(),
            type_name: type_name.into(),
            address: AddressQualifier(address.parse().ok()?),
            access: AccessQualifier(access.parse().ok()?),
            qualifiers: TypeQualifier::from_bits_retain(qualifiers.parse().ok()?),
        })
    }

    /// What it takes, where `resolve` gives the type of a C type expression.
    fn takes(&self, mut resolve: impl FnMut(&str) -> Option<Type>) -> Takes {
        let words = self.type_name.split_whitespace().filter(|word| {
            !["const", "volatile", "restrict", "pipe"].contains(&word.trim_start_matches('_'))
        });
        let name = words.collect::<Vec<_>>().join(" ");
        let mut ty = |name: &str| Type::parse(name).or_else(|| resolve(name));
        let mut pointee = || match name.strip_suffix('*').map(str::trim) {
            Some(pointee) if pointee == "void" || pointee.contains(['*', '(']) => None,
            Some(pointee) => ty(pointee),
            None if name.contains(['*', '(']) => None,
            // A typedef of a pointer.
            None => ty(&format!("__typeof__(*({name})0)")),
        };
        if self.qualifiers.contains(TypeQualifier::PIPE) {
            return Takes::Pipe(ty(&name));
        }
        match (IMAGES.iter().find(|(image, _)| name.ends_with(image)), &*name, self.address) {
            (Some((_, kind)), ..) => Takes::Image(*kind),
            (_, "sampler_t", _) => Takes::Sampler,
            (_, "queue_t", _) => Takes::DeviceQueue,
            // An image under another name.
            _ if self.access != AccessQualifier::NONE
                && self.address != AddressQualifier::PRIVATE
                && !name.ends_with('*') =>
            {
                Takes::Unknown
            }
            (.., AddressQualifier::GLOBAL | AddressQualifier::CONSTANT) => Takes::Buffer(pointee()),
            (.., AddressQualifier::LOCAL) => Takes::Local(pointee()),
            _ => Takes::Value(ty(&name)),
        }
    }

    /// The C type expression that the compiler must be asked about, if there is one.
    pub fn unresolved(&self) -> Option<String> {
        let mut asked = None;
        self.takes(|name| {
            asked = Some(name.to_owned());
            None
        });
        asked
    }
}

/// One parameter of a kernel. It prints as it is declared.
#[derive(Clone, Debug)]
pub struct Param {
    declared: Option<Declared>,
    pub(super) takes: Takes,
    /// Whether the kernel may read and write what it is given.
    pub(super) reads: bool,
    pub(super) writes: bool,
    /// The alignment that the kernel may rely on for what it points to.
    pub(super) alignment: usize,
}

impl Param {
    pub(crate) fn new(declared: Option<Declared>, resolved: &Resolved) -> Self {
        let Some(known) = &declared else {
            return Self {
                declared,
                takes: Takes::Unknown,
                reads: true,
                writes: true,
                alignment: 128,
            };
        };
        let takes = known.takes(|name| *resolved.get(name)?);
        let (reads, writes) = match takes {
            Takes::Image(_) => (
                known.access != AccessQualifier::WRITE_ONLY,
                known.access != AccessQualifier::READ_ONLY,
            ),
            Takes::Buffer(_) => (
                true,
                known.address != AddressQualifier::CONSTANT
                    && !known.qualifiers.contains(TypeQualifier::CONST),
            ),
            // Reading a pipe changes it.
            _ => (true, true),
        };
        Self {
            declared,
            takes,
            reads,
            writes,
            alignment: if let Takes::Buffer(Some(ty)) = takes { ty.alignment() } else { 128 },
        }
    }

    pub(super) fn may_be_constant(&self) -> bool {
        self.declared.as_ref().is_none_or(|declared| declared.address == AddressQualifier::CONSTANT)
    }

    /// Its name, if the driver gives the signature.
    pub fn name(&self) -> Option<&str> {
        Some(&self.declared.as_ref()?.name)
    }

    /// Its type in OpenCL C, such as `float*`, if the driver gives the signature.
    pub fn type_name(&self) -> Option<&str> {
        Some(&self.declared.as_ref()?.type_name)
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Declared { name, type_name, address, access, qualifiers }) = &self.declared else {
            return f.write_str("?");
        };
        let constness = if qualifiers.contains(TypeQualifier::CONST)
            && *address != AddressQualifier::CONSTANT
        {
            "const "
        } else {
            ""
        };
        let prefix = match self.takes {
            Takes::Buffer(_) | Takes::Local(_) => format!("{address:?} {constness}"),
            Takes::Image(_) => format!("{access:?} "),
            Takes::Pipe(_) => format!("{access:?} pipe "),
            _ => String::new(),
        };
        write!(f, "{}{type_name} {name}", prefix.to_lowercase())
    }
}
