//! What can go wrong.

use cl_core::Status;
use cl_core::sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY};
use std::fmt::{self, Display};
use std::time::Duration;

/// What every fallible call returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Debug` prints the message too, so that `main` can return it.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// The driver refused a call, or the library named in `CL_HL_LIBRARY` cannot be used.
    #[error(transparent)]
    Driver(cl_core::Error),
    /// There is no device, or none of those asked for.
    #[error("{reason}")]
    NoDevice { reason: String },
    /// The device lacks a feature.
    #[error("the device \"{device}\" does not support {feature}")]
    Unsupported { feature: String, device: String },
    /// An environment variable has a value that cannot be used.
    #[error("{name} is {value:?}, but must be {expected}")]
    Setting { name: &'static str, value: String, expected: String },
    /// A source file cannot be read.
    #[error("cannot use the source {file}: {reason}")]
    Source { file: String, reason: String },
    /// The compiler or linker refused a program.
    #[error("the program did not build ({status}):\n{log}")]
    Build { status: Status, log: String },
    /// The program has no such kernel.
    #[error("the program has no kernel {name:?}; it has: {}", if available.is_empty() { "none".into() } else { available.join(", ") })]
    UnknownKernel { name: String, available: Vec<String> },
    /// A launch has too few or too many arguments.
    #[error("the kernel {kernel} takes {expected} arguments, but was given {given}")]
    ArgumentCount { kernel: String, expected: usize, given: usize },
    /// An argument does not suit its parameter. `index` counts from 0.
    #[error("argument {index} of the kernel {kernel} {reason}")]
    Argument { kernel: String, index: usize, reason: String },
    /// The work-items do not suit the kernel or the device.
    #[error("cannot launch the kernel {kernel}: {reason}")]
    WorkSize { kernel: String, reason: String },
    /// A Rust type is not laid out as the device's is.
    #[error("{rust} and the device's {device} differ: {reason}")]
    Layout { rust: &'static str, device: String, reason: String },
    /// A range of elements, pixels or items lies outside its whole.
    #[error("the range {start}..{end} is out of bounds for a length of {len}")]
    OutOfBounds { start: usize, end: usize, len: usize },
    /// The two sides of a transfer or copy differ in length.
    #[error("the source has {from} elements and the destination {to}; slice the longer one")]
    LengthMismatch { from: usize, to: usize },
    /// A size cannot be counted in a `usize`.
    #[error("{what} overflows the address space")]
    Overflow { what: String },
    /// Memory ran out, even after the pools gave theirs back; or one object is too large.
    #[error("out of memory: {reason}")]
    OutOfMemory { reason: String },
    /// An object was given to a queue of another context.
    #[error(
        "{what} belongs to another context; each `Queue::new` has its own, so make further \
         queues with `queue.sibling()`, or move data with `copy_across`"
    )]
    OtherContext { what: &'static str },
    /// A queued command failed: this one, or one that it depends on.
    #[error("a queued command failed with {status}; go on with a new queue and new buffers")]
    CommandFailed { status: Status },
    /// A wait ran out of time. The work goes on.
    #[error("the work did not end within {0:?}")]
    Timeout(Duration),
    /// The work was given up before it ran.
    #[error("the work was cancelled")]
    Cancelled,
    /// A job of a [`DevicePool`](crate::DevicePool) panicked.
    #[error("the job panicked: {message}")]
    Panicked { message: String },
    /// The system refused a thread or a file.
    #[error("cannot {action}: {reason}")]
    System { action: &'static str, reason: String },
    /// Any other request that cannot be met as it stands.
    #[error("{reason}")]
    Invalid { reason: String },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

pub(crate) fn is_out_of_memory(status: Status) -> bool {
    matches!(status.0, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY)
}

impl From<cl_core::Error> for Error {
    #[cold]
    fn from(error: cl_core::Error) -> Self {
        match error.status() {
            Some(status) if is_out_of_memory(status) => {
                Self::OutOfMemory { reason: error.to_string() }
            }
            _ => Self::Driver(error),
        }
    }
}

impl Error {
    /// The driver's code, where the driver gave one.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Driver(error) => error.status(),
            Self::Build { status, .. } | Self::CommandFailed { status } => Some(*status),
            _ => None,
        }
    }

    /// An [`Error::Invalid`] with a message of your own, as for a job of a pool.
    #[cold]
    pub fn invalid(reason: impl Display) -> Self {
        Self::Invalid { reason: reason.to_string() }
    }

    #[cold]
    pub(crate) fn overflow(what: impl Display) -> Self {
        Self::Overflow { what: what.to_string() }
    }

    #[cold]
    pub(crate) fn system(action: &'static str, reason: impl Display) -> Self {
        Self::System { action, reason: reason.to_string() }
    }

    #[cold]
    pub(crate) fn command_failed(status: Status) -> Self {
        match is_out_of_memory(status) {
            true => Self::OutOfMemory { reason: format!("a queued command failed with {status}") },
            false => Self::CommandFailed { status },
        }
    }
}

#[inline]
pub(crate) fn same_length(from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

/// The size in bytes of `len` elements of `T`.
#[inline]
pub(crate) fn bytes_of<T>(len: usize) -> Result<usize> {
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok());
    bytes.ok_or_else(|| {
        Error::overflow(format_args!("the size of {len} elements of {} bytes", size_of::<T>()))
    })
}
