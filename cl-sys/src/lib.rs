#![doc = include_str!("../README.md")]

#[allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals, unused_imports)]
#[allow(
    clippy::approx_constant,
    clippy::excessive_precision,
    clippy::missing_transmute_annotations
)]
#[allow(clippy::type_complexity)]
mod generated;
mod loader;

pub use generated::*;
pub use loader::{LoadError, api, install, load};
