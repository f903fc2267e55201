//! What a Rust type and an OpenCL C type have to agree on.

use std::any::TypeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// Each with its name in OpenCL C, its name in Rust, and its size.
    pub const ALL: [(Self, &str, &str, usize); 11] = [
        (Self::Char, "char", "i8", 1),
        (Self::Uchar, "uchar", "u8", 1),
        (Self::Short, "short", "i16", 2),
        (Self::Ushort, "ushort", "u16", 2),
        (Self::Int, "int", "i32", 4),
        (Self::Uint, "uint", "u32", 4),
        (Self::Long, "long", "i64", 8),
        (Self::Ulong, "ulong", "u64", 8),
        (Self::Half, "half", "f16", 2),
        (Self::Float, "float", "f32", 4),
        (Self::Double, "double", "f64", 8),
    ];

    /// Whether a Rust value of this kind may go to a parameter of `wanted`.
    #[inline]
    fn serves(self, wanted: Self) -> bool {
        self == wanted || (self, wanted) == (Self::Ushort, Self::Half)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub size: usize,
    /// Its scalar and their number; `None` for a struct, or an enum.
    pub lanes: Option<(Scalar, u8)>,
}

impl Type {
    #[inline(always)]
    pub fn of<T: 'static>() -> Self {
        let wide = usize::BITS == 64;
        let lanes = match TypeId::of::<T>() {
            id if id == TypeId::of::<usize>() => {
                Some((if wide { Scalar::Ulong } else { Scalar::Uint }, 1))
            }
            id if id == TypeId::of::<isize>() => {
                Some((if wide { Scalar::Long } else { Scalar::Int }, 1))
            }
            _ => super::vector::lanes_of::<T>(),
        };
        Self { size: size_of::<T>(), lanes }
    }

    /// The built-in type that a driver calls `name`.
    pub fn parse(name: &str) -> Option<Self> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)]
            .into_iter()
            .find(|(digits, _)| *digits == &name[base.len()..])?
            .1;
        let base = match base.split_whitespace().collect::<Vec<_>>()[..] {
            [word] | ["signed", word] => word.to_owned(),
            ["unsigned", word] => format!("u{word}"),
            _ => return None,
        };
        let (scalar, .., size) = Scalar::ALL.into_iter().find(|(_, known, ..)| *known == base)?;
        Some(Self {
            size: size * usize::from(lanes).next_power_of_two(),
            lanes: Some((scalar, lanes)),
        })
    }

    /// Whether a value of this Rust type may go to a parameter of `wanted`.
    #[inline]
    pub fn serves_value(self, wanted: Self) -> bool {
        self.size == wanted.size
            && self
                .lanes
                .zip(wanted.lanes)
                .is_none_or(|((given, _), (wanted, _))| given.serves(wanted))
    }

    /// Whether memory of this Rust type may go to a pointer to `wanted`.
    #[inline]
    pub fn serves_pointer(self, wanted: Self) -> bool {
        match (self.lanes, wanted.lanes) {
            (Some((Scalar::Uchar, 1)), _) => true,
            (Some((given, lanes)), Some((scalar, wanted_lanes))) => {
                given.serves(scalar)
                    && (lanes == 1 || wanted_lanes == 1 || self.size == wanted.size)
            }
            // A Rust struct may be several of the parameter's numbers.
            (None, Some(_)) => self.size.is_multiple_of(wanted.size),
            (_, None) => self.size == wanted.size,
        }
    }

    /// The alignment that a kernel may rely on for it, at most.
    #[inline]
    pub fn alignment(self) -> usize {
        1 << (self.size | 128).trailing_zeros()
    }

    /// Its name in OpenCL C and in Rust, if it is built in.
    pub fn names(self) -> Option<(String, String)> {
        let (scalar, lanes) = self.lanes?;
        let (_, c, rust, _) = Scalar::ALL[scalar as usize];
        Some(if lanes == 1 {
            (c.into(), rust.into())
        } else {
            (format!("{c}{lanes}"), format!("cl_hl::types::{scalar:?}{lanes}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_name_is_matched_whole() {
        for name in ["Point", "print", "int5", "uint_", "float4x4", "struct int", "int04", ""] {
            assert_eq!(Type::parse(name), None, "{name}");
        }
        assert_eq!(Type::parse("signed char"), Some(Type::of::<i8>()));
        assert_eq!(Type::parse("unsigned int"), Some(Type::of::<u32>()));
        assert_eq!(Type::parse("float3"), Some(Type::of::<crate::types::Float3>()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_name_that_parses_is_that_types_own(name in "(u|é|_)?(char|int|long|half|float|Point)[0-9]{0,2}") {
            prop_assert!(Type::parse(&name).is_none_or(|ty| ty.names().unwrap().0 == name));
        }
    }
}
