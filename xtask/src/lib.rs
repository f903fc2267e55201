//! What the `xtask` and `regen` programs share: running commands and installing packages.

pub mod install;
pub mod shell;
