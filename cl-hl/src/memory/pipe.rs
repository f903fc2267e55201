//! Pipes between kernels.

use super::{Allocation, Resource, Span};
use crate::error::bytes_of;
use crate::{Error, Feature, MemFlags, Pod, Queue, Result, info};
use std::fmt;
use std::marker::PhantomData;

/// A first-in, first-out queue of `T` that kernels write and read. The host cannot reach it.
///
/// Launches that share a pipe run in the order of issue. Build their kernels with
/// [`language`](crate::ProgramBuilder::language) 2.0 or 3.0.
pub struct Pipe<T> {
    pub(crate) memory: Allocation,
    packet: PhantomData<T>,
}

/// # Pipes and device-side queues
impl Queue {
    /// An empty pipe with room for `packets`.
    ///
    /// # Errors
    /// [`Error::Unsupported`] without pipes. [`Error::Invalid`] if `packets` is 0, or `T` has no
    /// size or is above the device's limit for a packet.
    #[doc(alias = "clCreatePipe")]
    pub fn pipe<T: Pod>(&self, packets: u32) -> Result<Pipe<T>> {
        let (context, device) = (self.context(), self.device());
        device.require(Feature::Pipes)?;
        let most = device.info(info::CL_DEVICE_PIPE_MAX_PACKET_SIZE)?;
        let Some(size) = u32::try_from(size_of::<T>())
            .ok()
            .filter(|size| (1..=most).contains(size) && packets > 0)
        else {
            return Err(Error::invalid(format_args!(
                "a pipe has at least one packet, of 1 to {most} bytes; not {packets} of {}",
                size_of::<T>()
            )));
        };
        let memory = Allocation::create(
            context,
            bytes_of::<T>(packets as usize)?,
            MemFlags::READ_WRITE,
            || context.as_core().create_pipe(size, packets),
        )?;
        Ok(Pipe { memory, packet: PhantomData })
    }
}

impl<T> Pipe<T> {
    /// The number of packets that it has room for.
    pub fn capacity(&self) -> usize {
        self.memory.bytes / size_of::<T>()
    }

    /// The handle in cl-core, which gives the raw one.
    pub fn as_core(&self) -> Option<&cl_core::Mem> {
        self.memory.export()
    }
}

impl<T> Resource for Pipe<T> {
    fn span(&self) -> Span<'_> {
        self.memory.span()
    }
}

impl<T> fmt::Debug for Pipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipe<{}>({})", std::any::type_name::<T>(), self.capacity())
    }
}
