//! What must not compile, and the manual's snippets. The other tests are in `tests/suite`.

mod forbidden;
