//! What must not compile, and the manual's snippets. The other tests are in `tests/suite`.

mod forbidden;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/algorithms.md")]
mod algorithms {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/programs.md")]
mod programs {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/arrays.md")]
mod arrays {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sharing.md")]
mod sharing {}
