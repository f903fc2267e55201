//! Safe transfers: they take slices, and block until the driver is done with them.

use crate::{CommandQueue, Event, Events, Mem, Pitch, Placement, Result};
use bytemuck::{NoUninit, Pod};

/// Runs a blocking call, which drivers call a success even when it, or what it waited for, failed.
#[inline]
fn confirmed(
    call: &'static str,
    events: Events<'_>,
    transfer: impl FnOnce(Events<'_>) -> Result<()>,
) -> Result<()> {
    let check = |event: &Event| event.status()?.error().map_or(Ok(()), |status| status.check(call));
    let mut unwanted = None;
    let own = events.own.unwrap_or(&mut unwanted);
    // PoCL 3.1 hangs behind an event that has failed already.
    events.wait.iter().copied().try_for_each(check)?;
    transfer(Events::after(events.wait.iter().copied()).record(own))?;
    // PoCL's `basic` device returns before a command that had to wait has run.
    if let Some(own) = own
        && !own.status()?.has_ended()
    {
        own.wait()?;
    }
    events.wait.iter().copied().chain(own.as_ref()).try_for_each(check)
}

/// Runs a blocking write. Only one that waits for others needs an event to confirm it.
#[inline]
fn written(
    call: &'static str,
    events: Events<'_>,
    write: impl FnOnce(Events<'_>) -> Result<()>,
) -> Result<()> {
    if events.wait.is_empty() { write(events) } else { confirmed(call, events, write) }
}

impl CommandQueue {
    /// Fills `into` from `buffer` at byte `offset`. It fails if an event that it waited for did.
    pub fn read_buffer<T: Pod>(
        &self,
        buffer: &Mem,
        offset: usize,
        into: &mut [T],
        events: Events<'_>,
    ) -> Result<()> {
        // SAFETY: the call blocks, and any bytes make a `T`.
        confirmed("clEnqueueReadBuffer", events, |events| unsafe {
            self.enqueue_read_buffer(
                buffer,
                true,
                offset,
                size_of_val(into),
                into.as_mut_ptr().cast(),
                events,
            )
        })
    }

    /// Writes `data` to `buffer` at byte `offset`.
    pub fn write_buffer<T: NoUninit>(
        &self,
        buffer: &Mem,
        offset: usize,
        data: &[T],
        events: Events<'_>,
    ) -> Result<()> {
        // SAFETY: the call blocks.
        written("clEnqueueWriteBuffer", events, |events| unsafe {
            self.enqueue_write_buffer(
                buffer,
                true,
                offset,
                size_of_val(data),
                data.as_ptr().cast(),
                events,
            )
        })
    }

    /// Reads a box of `region` at `at` into its place `in_host` in `into`.
    pub fn read_buffer_rect<T: Pod>(
        &self,
        buffer: &Mem,
        at: Placement,
        in_host: Placement,
        region: [usize; 3],
        into: &mut [T],
        events: Events<'_>,
    ) -> Result<()> {
        const CALL: &str = "clEnqueueReadBufferRect";
        in_host.check(CALL, region, size_of_val(into))?;
        // SAFETY: the call blocks, the box is within `into`, and any bytes make a `T`.
        confirmed(CALL, events, |events| unsafe {
            self.enqueue_read_buffer_rect(
                buffer,
                true,
                at,
                in_host,
                region,
                into.as_mut_ptr().cast(),
                events,
            )
        })
    }

    /// Writes a box of `region` from its place `in_host` in `data` to `at`.
    pub fn write_buffer_rect<T: NoUninit>(
        &self,
        buffer: &Mem,
        at: Placement,
        in_host: Placement,
        region: [usize; 3],
        data: &[T],
        events: Events<'_>,
    ) -> Result<()> {
        in_host.check("clEnqueueWriteBufferRect", region, size_of_val(data))?;
        // SAFETY: the call blocks, and the box is within `data`.
        written("clEnqueueWriteBufferRect", events, |events| unsafe {
            self.enqueue_write_buffer_rect(
                buffer,
                true,
                at,
                in_host,
                region,
                data.as_ptr().cast(),
                events,
            )
        })
    }

    /// Reads a region of `image` into `into`, which is laid out with `pitch`.
    pub fn read_image<T: Pod>(
        &self,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        pitch: Pitch,
        into: &mut [T],
        events: Events<'_>,
    ) -> Result<()> {
        const CALL: &str = "clEnqueueReadImage";
        image.check_host_image(CALL, region, pitch, size_of_val(into))?;
        // SAFETY: the call blocks, the region is within `into`, and any bytes make a `T`.
        confirmed(CALL, events, |events| unsafe {
            self.enqueue_read_image(
                image,
                true,
                origin,
                region,
                pitch,
                into.as_mut_ptr().cast(),
                events,
            )
        })
    }

    /// Writes a region of `image` from `data`, which is laid out with `pitch`.
    pub fn write_image<T: NoUninit>(
        &self,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        pitch: Pitch,
        data: &[T],
        events: Events<'_>,
    ) -> Result<()> {
        image.check_host_image("clEnqueueWriteImage", region, pitch, size_of_val(data))?;
        // SAFETY: the call blocks, and the region is within `data`.
        written("clEnqueueWriteImage", events, |events| unsafe {
            self.enqueue_write_image(
                image,
                true,
                origin,
                region,
                pitch,
                data.as_ptr().cast(),
                events,
            )
        })
    }
}
