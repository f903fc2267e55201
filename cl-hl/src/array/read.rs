//! Reading arrays back to the host.

use super::layout::mismatch;
use super::{Array, ArrayView, Element, Ops};
use crate::{Cause, Error, Queue, Result, View};

impl<T: Element> ArrayView<'_, T> {
    /// Gives `read` its elements in row-major order, through a copy if they are not so already.
    fn read<R>(&self, read: impl FnOnce(&Queue, View<'_, T::Stored>) -> Result<R>) -> Result<R> {
        match self.layout.contiguous() {
            Some(range) => read(self.queue, self.memory.slice(range)?),
            None => read(self.queue, self.eval()?.buffer.slice(..)?),
        }
    }

    fn check_single(&self) -> Result<()> {
        match self.len() {
            1 => Ok(()),
            _ => Err(mismatch(
                self.shape(),
                &[],
                "differ in their number of elements; `item` reads one",
            )),
        }
    }

    /// Waits for its elements, in row-major order.
    ///
    /// # Errors
    /// [`Error::Access`] if its buffer's flags forbid the host to read it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.read(|queue, elements| queue.download(&elements)).map(T::from_stored)
    }

    /// Waits for its only element.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] unless it has exactly one element; otherwise as
    /// [`to_vec`](Self::to_vec).
    pub fn item(&self) -> Result<T> {
        self.check_single()?;
        Ok(self.to_vec()?[0])
    }

    /// Like [`to_vec`](Self::to_vec), without blocking the thread while the device works.
    ///
    /// # Errors
    /// [`Error::Access`] if its buffer's flags forbid the host to read it.
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        let transfer = self.read(|queue, elements| {
            let no_room = |()| {
                let reason = format!("the host has no room for the shape {:?}", self.shape());
                Error::OutOfMemory { reason: Cause::new(reason), status: None }
            };
            let host = bytemuck::try_zeroed_vec(elements.len()).map_err(no_room)?;
            Ok(queue.read_owned(&elements, host)?)
        })?;
        transfer.await.map(T::from_stored)
    }

    /// Like [`item`](Self::item), without blocking the thread while the device works.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] unless it has exactly one element; otherwise as
    /// [`to_vec`](Self::to_vec).
    pub async fn item_async(&self) -> Result<T> {
        self.check_single()?;
        Ok(self.to_vec_async().await?[0])
    }
}

impl<T: Element> Array<T> {
    /// Waits for its elements, in row-major order.
    ///
    /// # Errors
    /// [`Error::Access`] if its buffer's flags forbid the host to read it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }

    /// Waits for its only element.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] unless it has exactly one element; otherwise as
    /// [`to_vec`](Self::to_vec).
    pub fn item(&self) -> Result<T> {
        self.view().item()
    }

    /// Like [`to_vec`](Self::to_vec), without blocking the thread while the device works.
    ///
    /// # Errors
    /// [`Error::Access`] if its buffer's flags forbid the host to read it.
    pub async fn to_vec_async(&self) -> Result<Vec<T>> {
        self.view().to_vec_async().await
    }

    /// Like [`item`](Self::item), without blocking the thread while the device works.
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`] unless it has exactly one element; otherwise as
    /// [`to_vec`](Self::to_vec).
    pub async fn item_async(&self) -> Result<T> {
        self.view().item_async().await
    }
}
