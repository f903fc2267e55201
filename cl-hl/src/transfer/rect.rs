//! Rectangles and boxes within buffers and host slices.

use super::{DeviceRegion, Place, Sink, Source};
use crate::order::Label;
use crate::{AsView, Dims, Error, Layout, Pod, Queue, Result, View};

/// The box of `size` in `view`, unless it is empty.
fn locate<'a, T: Pod>(
    queue: &Queue,
    view: View<'a, T>,
    layout: Layout,
    size: [usize; 3],
) -> Result<Option<DeviceRegion<'a>>> {
    let (mem, found) = (view.span.mem_for(queue)?, layout.locate::<T>(size, view.len())?);
    Ok(mem.zip(found).map(|(mem, (start, pitch))| DeviceRegion {
        memory: view.span.memory,
        mem,
        place: Place::Rect { offset: view.span.offset + start, pitch },
        size: [size[0] * size_of::<T>(), size[1], size[2]],
    }))
}

/// # Rectangles
impl Queue {
    /// Writes a box of `size` elements from its place `from` in `data` to its place `to` in `buffer`.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the box crosses the edge of a layout, [`Error::OutOfBounds`] if it
    /// ends past the elements, [`Error::Overflow`] if its end overflows, and [`Error::Access`] if
    /// the host may not write the buffer.
    #[doc(alias = "clEnqueueWriteBufferRect")]
    pub fn write_rect<T: Pod>(
        &self,
        buffer: &impl AsView<Element = T>,
        to: Layout,
        data: &[T],
        from: Layout,
        size: impl Into<Dims>,
    ) -> Result<()> {
        let size = size.into().padded(1);
        let found = locate(self, buffer.view(), to, size)?.zip(Source::boxed(data, from, size)?);
        found.map_or(Ok(()), |(region, source)| self.write_region(&region, &source))
    }

    /// Reads a box of `size` elements from its place `from` in `buffer` to its place `to` in `into`.
    ///
    /// # Errors
    /// As [`write_rect`](Self::write_rect) for the box, and [`Error::Access`] if the host may not
    /// read the buffer.
    #[doc(alias = "clEnqueueReadBufferRect")]
    pub fn read_rect<T: Pod>(
        &self,
        buffer: &impl AsView<Element = T>,
        from: Layout,
        into: &mut [T],
        to: Layout,
        size: impl Into<Dims>,
    ) -> Result<()> {
        let size = size.into().padded(1);
        let found = locate(self, buffer.view(), from, size)?.zip(Sink::boxed(into, to, size)?);
        found.map_or(Ok(()), |(region, sink)| self.read_region(&region, sink))
    }

    /// Copies a box of `size` elements on the device. Within one buffer, the places do not overlap.
    ///
    /// # Errors
    /// As [`write_rect`](Self::write_rect) for the box, and [`Error::Overlap`] if the two places
    /// share a byte.
    #[doc(alias = "clEnqueueCopyBufferRect")]
    pub fn copy_rect<T: Pod>(
        &self,
        from: &impl AsView<Element = T>,
        from_layout: Layout,
        to: &impl AsView<Element = T>,
        to_layout: Layout,
        size: impl Into<Dims>,
    ) -> Result<()> {
        let size = size.into().padded(1);
        let Some((from, to)) = locate(self, from.view(), from_layout, size)?.zip(locate(
            self,
            to.view(),
            to_layout,
            size,
        )?) else {
            return Ok(());
        };
        let copy = |from: &DeviceRegion<'_>, to: &DeviceRegion<'_>| {
            let uses = [from.memory.read(), to.memory.written()];
            let one = |from: DeviceRegion<'_>, to: DeviceRegion<'_>| {
                self.submit(Label::Bytes("copy", from.bytes()), &uses, |queue, events| {
                    from.copy(queue, &to, events)
                })
            };
            match from.overhangs() || to.overhangs() {
                true => {
                    let _step = self.order().reserve(&uses)?;
                    from.ends()
                        .try_for_each(|(at, size)| one(from.part(at, size), to.part(at, size)))
                }
                false => one(*from, *to),
            }
        };
        if from.mem == to.mem && from.overlaps(&to) {
            return Err(Error::overlap(format_args!("a copy's boxes of {size:?} in one buffer")));
        }
        if from.mem != to.mem || from.placement().pitch == to.placement().pitch {
            return copy(&from, &to);
        }
        // OpenCL refuses two layouts within one buffer.
        let scratch = self.allocate(from.bytes())?;
        let Some(packed) = DeviceRegion::of(scratch.span(), self)? else { return Ok(()) };
        let packed = DeviceRegion {
            size: from.size,
            place: Place::Rect { offset: 0, pitch: super::region::packed(from.size) },
            ..packed
        };
        let _step = self.order().reserve(&[to.memory.written()])?;
        copy(&from, &packed).and_then(|()| copy(&packed, &to))
    }
}
