//! New buffers with contents.

use super::path::{AT_CREATION_BEHIND_A_BUS, Path, Verb};
use crate::memory::Allocation;
use crate::{Buffer, BufferBuilder, MemFlags, Pod, Queue, Result};

/// # New buffers
impl Queue {
    /// A new buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// Only the [shared ones](Queue#errors).
    #[doc(alias = "clCreateBuffer")]
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let (pool, bytes) = (&self.context().0.pool, size_of_val(data));
        let verb =
            if self.is_observed() || pool.must_keep_all() { Verb::Write } else { Verb::Upload };
        let memory =
            match (self.path(verb, bytes, Some(data.as_ptr().cast())), pool.block_size(bytes)) {
                (Path::PooledOrAtCreation, Some(size)) => match self.take_from_pool(size, bytes) {
                    Some(memory) => memory,
                    None => {
                        return Ok(Buffer::new(
                            self.new_block_of(bytemuck::cast_slice(data), size)?,
                            data.len(),
                        ));
                    }
                },
                (Path::AtCreation | Path::PooledOrAtCreation, _) => {
                    return self.buffer().copy_at_creation(data);
                }
                _ => self.allocate(bytes)?,
            };
        // All of it is written before it is given out.
        let buffer = Buffer::new(memory, data.len());
        self.write(&buffer, data).map(|()| buffer)
    }

    /// A new block of `size` for the pool, which starts with `data`.
    fn new_block_of(&self, data: &[u8], size: usize) -> Result<Allocation> {
        let (context, flags) = (self.context(), MemFlags::READ_WRITE);
        let mut padded = [0; AT_CREATION_BEHIND_A_BUS];
        padded[..data.len()].copy_from_slice(data);
        let create = || context.as_core().create_buffer_from(flags, &padded[..size]);
        Ok(Allocation::create(context, size, flags, create)?.into_pooled(data.len()))
    }

    /// A new buffer of `len` zeros.
    ///
    /// # Errors
    /// [`Error::Overflow`](crate::Error::Overflow) if the size in bytes overflows.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: all of it is filled before it is given out.
        let buffer = unsafe { self.uninit(len) }?;
        self.fill_bytes(buffer.memory.span(), &[0]).map(|()| buffer)
    }
}

impl BufferBuilder<'_> {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// As [`uninit`](Self::uninit).
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: all of it is filled before it is given out.
        let buffer = unsafe { self.uninit(len) }?;
        self.queue.fill_bytes(buffer.memory.span(), &[0]).map(|()| buffer)
    }

    /// A buffer that holds a copy of `data`.
    ///
    /// # Errors
    /// As [`uninit`](Self::uninit), and [`Error::Access`](crate::Error::Access) for shared virtual
    /// memory that the host may not write.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let path = self.queue.path(Verb::Upload, size_of_val(data), Some(data.as_ptr().cast()));
        let is_writable =
            !self.flags.intersects(MemFlags::HOST_NO_ACCESS | MemFlags::HOST_READ_ONLY);
        if self.svm.is_none() && (!is_writable || path == Path::AtCreation) {
            return self.copy_at_creation(data);
        }
        // SAFETY: all of it is written before it is given out.
        let buffer = unsafe { self.uninit(data.len()) }?;
        self.queue.write(&buffer, data).map(|()| buffer)
    }
}
