//! Programs that a context keeps.

use crate::{Context, Program, Result};
use std::any::Any;
use std::hash::Hash;

impl Context {
    /// The program that is kept under `key`, which `build` makes on first use. Threads that ask
    /// at once share one build.
    ///
    /// It lives as long as the context, so a library can keep its kernels here. Start `key` with
    /// your crate's name.
    ///
    /// # Errors
    /// Whatever `build` returns; nothing is kept then. [`Error::Deadlock`](crate::Error::Deadlock)
    /// if `build` asks for the same key.
    pub fn keep_program(
        &self,
        key: &str,
        build: impl FnOnce() -> Result<Program>,
    ) -> Result<Program> {
        self.keep(key, build)
    }

    /// Like [`keep_program`](Self::keep_program), for generated programs, of which there can be
    /// any number: the context keeps the 64 that were used last.
    ///
    /// # Errors
    /// As [`keep_program`](Self::keep_program).
    pub fn keep_recent_program(
        &self,
        key: &str,
        build: impl FnOnce() -> Result<Program>,
    ) -> Result<Program> {
        self.keep_recent(key, build)
    }

    /// Like [`keep_program`](Self::keep_program), for a value of any type, such as a kernel with
    /// its work-group size. Each type has keys of its own, and two keys are the same if they feed a
    /// hasher the same bytes.
    ///
    /// A value that holds the context, as a queue or a buffer does, keeps it alive for ever.
    ///
    /// # Errors
    /// Whatever `make` returns; nothing is kept then. [`Error::Deadlock`](crate::Error::Deadlock)
    /// if `make` asks for the same key and type.
    pub fn keep<T: Any + Clone + Send>(
        &self,
        key: impl Hash,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.0.programs.get_or_make(key, make)
    }

    /// Like [`keep`](Self::keep), among the 64 of
    /// [`keep_recent_program`](Self::keep_recent_program).
    ///
    /// # Errors
    /// As [`keep`](Self::keep).
    pub fn keep_recent<T: Any + Clone + Send>(
        &self,
        key: impl Hash,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.0.recent_programs.get_or_make(key, make)
    }
}
