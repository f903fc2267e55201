//! Which way a transfer takes.

use crate::staging::LARGE_BLOCK;

/// Up to this, a copy on the host costs less than a call that blocks in the driver.
pub const CHEAP_COPY: usize = 64 << 10;

/// Up to this, it costs less than the two wake-ups of a thread in such a call, which polling avoids.
const CHEAPER_THAN_SLEEP: usize = 512 << 10;

/// Above this, fresh memory costs more in page faults than a command does.
const AT_CREATION_IN_SHARED_MEMORY: usize = 16 << 20;

/// Above this, NVIDIA copies at creation more slowly than a command does.
pub const AT_CREATION_BEHIND_A_BUS: usize = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Write,
    Read,
    /// A write to a new buffer, for which no event or trace needs a command.
    Upload,
    /// A read into a new `Vec`, which is ours until it is returned.
    Download,
}

/// What the host's side of a transfer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Slice,
    /// A slice of memory that the user has pinned.
    Pinned,
    /// Several slices, which no driver call takes as they are.
    Pieces,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub verb: Verb,
    pub bytes: usize,
    pub host: Host,
    /// Whether the context stages its transfers, as it does behind a bus.
    pub stages: bool,
    /// Whether it polls for a command's end, and so waits less than a blocking call does.
    pub polls: bool,
    pub copy_threads: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// The driver copies as it makes the buffer, so there is no command.
    AtCreation,
    /// A write to a block of the pool if one is there, and otherwise as `AtCreation`.
    PooledOrAtCreation,
    /// The bytes are copied to the queue's ring, and written from there without a wait.
    Ring,
    /// One command reads into a block of ours, from which the bytes are copied.
    Bounce,
    /// One command reads into the new `Vec`.
    IntoResult,
    /// Chunks go through blocks of ours, which behind a bus are pinned, and copied by several threads.
    /// Without enough blocks it is
    /// `Direct`, or for pieces a copy on the heap.
    Staged,
    /// The driver's blocking call.
    Direct,
}

pub fn choose(facts: Facts) -> Path {
    let Facts { verb, bytes, host, stages, polls, copy_threads } = facts;
    let writes = matches!(verb, Verb::Write | Verb::Upload);
    match (verb, host) {
        (Verb::Upload, _) if !stages && bytes <= AT_CREATION_IN_SHARED_MEMORY => Path::AtCreation,
        (Verb::Upload, _) if bytes <= AT_CREATION_BEHIND_A_BUS => Path::PooledOrAtCreation,
        (Verb::Download, _) if !stages => Path::IntoResult,
        _ if writes && bytes <= CHEAP_COPY => Path::Ring,
        (_, Host::Pieces) if writes => Path::Staged,
        (_, Host::Pieces) => Path::Bounce,
        _ if bytes <= CHEAP_COPY => Path::Bounce,
        _ if !stages && !(polls && bytes <= CHEAPER_THAN_SLEEP) => Path::Direct,
        _ if !stages && !writes => Path::Bounce,
        (_, Host::Pinned) => Path::Direct,
        // One thread alone copies no faster than the driver does.
        _ if copy_threads == 1 && bytes > LARGE_BLOCK => Path::Direct,
        _ => Path::Staged,
    }
}

#[cfg(test)]
mod tests {
    use super::{Host::*, Path::*, Verb::*, *};

    #[test]
    fn each_transfer_takes_its_path() {
        const KIB: usize = 1 << 10;
        const MIB: usize = 1 << 20;
        // The verb, its bytes and its host memory; the path in shared memory, and behind a bus.
        let table = [
            (Upload, 4 * KIB, Slice, AtCreation, PooledOrAtCreation),
            (Upload, 4 * KIB + 1, Slice, AtCreation, Ring),
            (Upload, 16 * MIB, Slice, AtCreation, Staged),
            (Upload, 16 * MIB + 1, Slice, Direct, Staged),
            (Write, 64 * KIB, Slice, Ring, Ring),
            (Write, 64 * KIB, Pieces, Ring, Ring),
            (Write, 64 * KIB + 1, Slice, Staged, Staged),
            (Write, 64 * KIB + 1, Pieces, Staged, Staged),
            (Write, 512 * KIB + 1, Slice, Direct, Staged),
            (Write, 64 * MIB, Pinned, Direct, Direct),
            (Read, 64 * KIB, Slice, Bounce, Bounce),
            (Read, 64 * KIB + 1, Slice, Bounce, Staged),
            (Read, 512 * KIB + 1, Slice, Direct, Staged),
            (Read, 4 * MIB, Pieces, Bounce, Bounce),
            (Read, MIB, Pinned, Direct, Direct),
            (Download, 1, Slice, IntoResult, Bounce),
            (Download, 64 * MIB, Slice, IntoResult, Staged),
        ];
        for (verb, bytes, host, shared, behind_bus) in table {
            let path =
                |stages| choose(Facts { verb, bytes, host, stages, polls: true, copy_threads: 8 });
            assert_eq!(
                [path(false), path(true)],
                [shared, behind_bus],
                "{verb:?} {bytes} {host:?}"
            );
        }
        let alone = |bytes| Facts {
            verb: Read,
            bytes,
            host: Slice,
            stages: true,
            polls: false,
            copy_threads: 1,
        };
        assert_eq!(choose(Facts { stages: false, ..alone(64 * KIB + 1) }), Direct);
        assert_eq!([alone(4 * MIB), alone(4 * MIB + 1)].map(choose), [Staged, Direct]);
    }
}
