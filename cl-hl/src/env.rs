//! Environment variables. An empty one counts as unset.

use crate::{Error, Result};
use std::path::PathBuf;

pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn text(name: &str) -> Option<String> {
    Some(path(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// The variable `name` as `parse` reads it in lower case; an error that says what is `expected`.
pub fn setting<T>(
    name: &'static str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let read = |value: String| {
        parse(&value.to_lowercase()).ok_or_else(|| Error::Setting {
            name,
            value,
            expected: expected.into(),
        })
    };
    text(name).map(read).transpose()
}

pub fn switch(name: &'static str) -> Result<Option<bool>> {
    setting(name, "on or off", |value| match value {
        "on" | "1" => Some(true),
        "off" | "0" => Some(false),
        _ => None,
    })
}
