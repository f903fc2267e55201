//! The verbs that move or set a buffer's data.
//!
//! `path` chooses the way that a transfer takes, and `write`, `read` and `staged` go it. `region`
//! and `host` describe its two sides.

mod copy;
mod create;
mod fill;
mod host;
mod layout;
mod owned;
mod packed;
mod path;
mod pinned;
mod read;
mod rect;
mod region;
mod staged;
mod write;

pub(crate) use host::{Sink, Source};
pub use layout::Layout;
pub use owned::{HostMemory, Part, Transfer};
pub use packed::Packed;
pub(crate) use path::CHEAP_COPY;
pub use pinned::Pinned;
pub(crate) use read::Read;
pub(crate) use region::{DeviceRegion, Place};

use crate::Queue;
use path::{Facts, Host, Path, Verb};

impl Queue {
    /// The way for `bytes` on this queue. `start` is the host memory, unless that is in pieces.
    #[inline]
    fn path(&self, verb: Verb, bytes: usize, start: Option<*const u8>) -> Path {
        let staging = &self.context().0.staging;
        let may_be_pinned = staging.is_on && bytes > CHEAP_COPY;
        let host = match start {
            None => Host::Pieces,
            Some(start) if may_be_pinned && staging.user_ranges.contains(start) => Host::Pinned,
            Some(_) => Host::Slice,
        };
        path::choose(Facts {
            verb,
            bytes,
            host,
            stages: staging.is_on,
            polls: self.order().polls(),
            copy_threads: staging.threads,
        })
    }
}
