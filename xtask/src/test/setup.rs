//! One run of the tests: how they are built, what starts them, and the driver that they see.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use xtask::shell::{cargo, root, scratch};

/// The packages that are left out need a link library or OpenGL, or have no tests.
macro_rules! workspace {
    ($targets:literal) => {
        concat!(
            "--workspace --exclude bench --exclude opengl-example --exclude vulkan-example",
            $targets
        )
    };
}

/// Cargo's arguments for all tests, and for those that need a driver.
pub const EVERYTHING: &str = workspace!("");
const SUITE: &str = workspace!(" --test suite");

/// The one kind of machine that has the platforms.
pub const HOST: &str = "x86_64-unknown-linux-gnu";

pub struct Setup {
    pub name: &'static str,
    variables: Vec<(&'static str, OsString)>,
    /// Cargo's arguments that choose the packages and their tests.
    tests: &'static str,
    profile: &'static str,
    target: Option<String>,
    /// Keys of cargo's table `target.…`, with their values in TOML.
    settings: Vec<(&'static str, String)>,
    /// The test programs' arguments that choose some of their tests, where all would take too long.
    subset: Vec<String>,
}

impl Setup {
    /// `vendors` is the loader's list of drivers, so that the tests see no other.
    pub fn new(name: &'static str, vendors: PathBuf) -> Self {
        let variables = vec![
            ("OCL_ICD_VENDORS", vendors.into()),
            ("CL_HL_CACHE_DIR", scratch().join("cache").into()),
        ];
        Self {
            name,
            variables,
            tests: SUITE,
            profile: "dev",
            target: None,
            settings: Vec::new(),
            subset: Vec::new(),
        }
    }

    pub fn variables(
        mut self,
        variables: impl IntoIterator<Item = (&'static str, impl Into<OsString>)>,
    ) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name, value.into())));
        self
    }

    pub fn cargo_targets(self, tests: &'static str) -> Self {
        Self { tests, ..self }
    }

    /// Runs only the tests whose names have one of the words of `parts`.
    pub fn only(mut self, parts: &str) -> Self {
        self.subset.extend(parts.split_whitespace().map(String::from));
        self
    }

    /// Leaves out the tests whose names have one of the words of `parts`.
    pub fn skip(mut self, parts: &str) -> Self {
        self.subset.extend(parts.split_whitespace().map(|part| format!("--skip={part}")));
        self
    }

    pub fn profile(self, profile: &'static str) -> Self {
        Self { profile, ..self }
    }

    pub fn built_for(self, target: &str) -> Self {
        Self { target: Some(target.into()), ..self }
    }

    pub fn setting(mut self, key: &'static str, value: String) -> Self {
        self.settings.push((key, value));
        self
    }

    /// Puts `words` before the command line of each test program.
    pub fn run_by<const N: usize>(self, words: [PathBuf; N]) -> Self {
        self.setting("runner", format!("{words:?}"))
    }

    /// The command that builds the tests, and the examples that they start.
    pub fn build(&self) -> Command {
        let mut command = self.cargo("build");
        command.arg("--examples");
        if self.tests == EVERYTHING {
            command.arg("--tests");
        }
        command
    }

    /// The command that runs the tests whose names have one of `filters`; without any, the subset.
    pub fn test(&self, filters: &[String]) -> Command {
        let mut command = self.cargo("test");
        command.args(["--no-fail-fast", "--"]).args(if filters.is_empty() {
            &self.subset
        } else {
            filters
        });
        command
    }

    fn cargo(&self, verb: &str) -> Command {
        let mut command = cargo(&format!("{verb} --profile={} {}", self.profile, self.tests));
        command.args(self.target.iter().map(|target| format!("--target={target}")));
        let table = self.target.as_deref().unwrap_or(HOST);
        if self.target.is_some() {
            // Either would replace the target's own flags.
            command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        }
        for (key, value) in &self.settings {
            command.arg(format!("--config=target.{table}.{key}={value}"));
        }
        command.current_dir(root()).env_remove("CL_HL_DEVICE").envs(self.variables.iter().cloned());
        command
    }
}
