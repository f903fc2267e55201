//! The other verbs, beside raw calls. Each is run in a batch, and then finished.

use crate::rig::raw;
use crate::timing::{Table, check, random, size};
use crate::{Result, Rig};
use cl_core::{Events, ImageDesc, MapFlags, NdRange, Pitch, Placement};
use cl_hl::{Feature, Format, Layout, MemFlags, MemObjectType, Svm};
use std::cell::RefCell;
use std::ptr::{self, null, null_mut};

type Verb<'a> = &'a dyn Fn() -> Result;

struct Race<'a> {
    rig: &'a Rig,
    table: &'a Table,
    /// The width and height, in words.
    side: usize,
}

impl Race<'_> {
    fn run(&self, name: &str, [ours, core, raw]: [Verb<'_>; 3]) -> Result {
        let (Rig { hl, core: queue, .. }, count) =
            (self.rig, if self.side < 100 { 100 } else { 1 });
        let batch = |verb: Verb<'_>| (0..count).try_for_each(|_| verb());
        self.table.race(
            &format!("{name}, {}", size(4 * self.side * self.side)),
            count,
            &mut [
                ("cl-hl", &mut || batch(ours).and_then(|()| Ok(hl.finish()?))),
                ("cl-core", &mut || batch(core).and_then(|()| Ok(queue.finish()?))),
                ("raw", &mut || batch(raw).and_then(|()| Ok(queue.finish()?))),
            ],
        )
    }
}

pub fn run(rig: &Rig) -> Result {
    let table = Table::new("Verb", &["cl-hl", "cl-core", "raw"]);
    for side in [23, 3701] {
        let race = Race { rig, table: &table, side };
        [buffers, rectangles, images, svm, arguments_and_events]
            .iter()
            .try_for_each(|verbs| verbs(&race))?;
    }
    Ok(())
}

fn buffers(race: &Race<'_>) -> Result {
    let (Rig { hl, core, .. }, len) = (race.rig, race.side * race.side);
    let (a, b, data) =
        (hl.zeros::<u32>(len)?, RefCell::new(hl.zeros::<u32>(len)?), vec![0u32; len]);
    let (x, y, queue, bytes, word) = (
        race.rig.core_buffer(&data)?,
        race.rig.core_buffer(&data)?,
        core.as_raw(),
        4 * len,
        0x0102_0304u32,
    );
    // SAFETY: every range is a whole buffer, and the host reads a map only while it lasts.
    unsafe {
        let raw_fill = |pattern: &[u8]| -> Result {
            let (start, size) = (pattern.as_ptr().cast(), pattern.len());
            Ok(raw!(clEnqueueFillBuffer(
                queue,
                x.as_raw(),
                start,
                size,
                0,
                bytes,
                0,
                null(),
                null_mut()
            ))?)
        };
        race.run(
            "Fill with a byte",
            [
                &|| Ok(hl.fill(&a.cast::<u8>()?, 7)?),
                &|| Ok(core.enqueue_fill_buffer(&x, &[7u8], 0, bytes, Events::none())?),
                &|| raw_fill(&[7]),
            ],
        )?;
        race.run(
            "Fill with a word",
            [
                &|| Ok(hl.fill(&a, word)?),
                &|| Ok(core.enqueue_fill_buffer(&x, &[word], 0, bytes, Events::none())?),
                &|| raw_fill(&word.to_ne_bytes()),
            ],
        )?;
        race.run(
            "Copy",
            [
                &|| Ok(hl.copy(&a, &*b.borrow())?),
                &|| Ok(core.enqueue_copy_buffer(&x, &y, 0, 0, bytes, Events::none())?),
                &|| {
                    Ok(raw!(clEnqueueCopyBuffer(
                        queue,
                        x.as_raw(),
                        y.as_raw(),
                        0,
                        0,
                        bytes,
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        let last = |start: *mut std::ffi::c_void| check(*start.cast::<u32>().add(len - 1) == word);
        race.run(
            "Map and unmap",
            [
                &|| check(hl.map_mut(&mut b.borrow_mut(), ..)?[len - 1] == word),
                &|| {
                    let start = core.enqueue_map_buffer(
                        &y,
                        true,
                        MapFlags::WRITE,
                        0,
                        bytes,
                        Events::none(),
                    )?;
                    last(start).and(Ok(core.enqueue_unmap_mem_object(&y, start, Events::none())?))
                },
                &|| {
                    let start = cl_sys::api()?.clEnqueueMapBuffer.ok_or("no map")?(
                        queue,
                        y.as_raw(),
                        1,
                        cl_sys::CL_MAP_WRITE,
                        0,
                        bytes,
                        0,
                        null(),
                        null_mut(),
                        null_mut(),
                    );
                    check(!start.is_null()).and_then(|()| last(start)).and(Ok(raw!(
                        clEnqueueUnmapMemObject(queue, y.as_raw(), start, 0, null(), null_mut())
                    )?))
                },
            ],
        )
    }
}

fn rectangles(race: &Race<'_>) -> Result {
    let (Rig { hl, core, .. }, side) = (race.rig, race.side);
    let (data, blank, back) = (
        random::<u32>(side * side),
        vec![0u32; side * (side + 5)],
        RefCell::new(vec![0u32; side * side]),
    );
    let (a, b, x, y) = (
        hl.upload(&blank)?,
        hl.upload(&blank)?,
        race.rig.core_buffer(&blank)?,
        race.rig.core_buffer(&blank)?,
    );
    let (wide, tight, region, zero, row) =
        (Layout::rows(side + 5), Layout::rows(side), [4 * side, side, 1], [0; 3], 4 * (side + 5));
    let (at, packed, queue) = (
        Placement { origin: zero, pitch: Pitch { row, slice: 0 } },
        Placement::default(),
        core.as_raw(),
    );
    // SAFETY: the box is within each buffer and slice, and the transfers block.
    unsafe {
        race.run(
            "Write a rectangle",
            [
                &|| Ok(hl.write_rect(&a, wide, &data, tight, [side; 2])?),
                &|| Ok(core.write_buffer_rect(&x, at, packed, region, &data, Events::none())?),
                &|| {
                    Ok(raw!(clEnqueueWriteBufferRect(
                        queue,
                        x.as_raw(),
                        1,
                        zero.as_ptr(),
                        zero.as_ptr(),
                        region.as_ptr(),
                        row,
                        0,
                        0,
                        0,
                        data.as_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        race.run(
            "Copy a rectangle",
            [
                &|| Ok(hl.copy_rect(&a, wide, &b, wide, [side; 2])?),
                &|| Ok(core.enqueue_copy_buffer_rect(&x, &y, at, at, region, Events::none())?),
                &|| {
                    Ok(raw!(clEnqueueCopyBufferRect(
                        queue,
                        x.as_raw(),
                        y.as_raw(),
                        zero.as_ptr(),
                        zero.as_ptr(),
                        region.as_ptr(),
                        row,
                        0,
                        row,
                        0,
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        let reads: [Verb<'_>; 3] = [
            &|| Ok(hl.read_rect(&b, wide, &mut back.borrow_mut(), tight, [side; 2])?),
            &|| {
                Ok(core.read_buffer_rect(
                    &y,
                    at,
                    packed,
                    region,
                    &mut back.borrow_mut(),
                    Events::none(),
                )?)
            },
            &|| {
                Ok(raw!(clEnqueueReadBufferRect(
                    queue,
                    y.as_raw(),
                    1,
                    zero.as_ptr(),
                    zero.as_ptr(),
                    region.as_ptr(),
                    row,
                    0,
                    0,
                    0,
                    back.borrow_mut().as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                ))?)
            },
        ];
        race.run("Read a rectangle", reads).and_then(|()| each_gives(reads, &back, &data))
    }
}

fn each_gives<T: cl_hl::Pod + PartialEq>(
    reads: [Verb<'_>; 3],
    back: &RefCell<Vec<T>>,
    expected: &[T],
) -> Result {
    reads.iter().try_for_each(|read| {
        back.borrow_mut().fill(T::zeroed());
        read().and_then(|()| check(*back.borrow() == expected))
    })
}

fn images(race: &Race<'_>) -> Result {
    let (Rig { hl, core, .. }, side, format) = (race.rig, race.side, Format::RGBA_UINT8);
    let (data, back) = (random::<[u8; 4]>(side * side), RefCell::new(vec![[0; 4]; side * side]));
    let desc = ImageDesc {
        kind: MemObjectType::IMAGE2D,
        width: side,
        height: side,
        depth: 0,
        array_size: 0,
        pitch: Pitch::default(),
        over: None,
    };
    let plain = || hl.context().as_core().create_image(MemFlags::READ_WRITE, format.raw(), &desc);
    let (a, b, x, y) = (
        hl.image(format, [side; 2]).zeros()?,
        hl.image(format, [side; 2]).zeros()?,
        plain()?,
        plain()?,
    );
    let (zero, region, queue, color) = ([0; 3], [side, side, 1], core.as_raw(), [1u32, 2, 3, 4]);
    // SAFETY: the region is each whole image and slice, and the transfers block.
    unsafe {
        race.run(
            "Fill an image",
            [
                &|| Ok(hl.fill_image(&a, color)?),
                &|| Ok(core.enqueue_fill_image(&x, color, zero, region, Events::none())?),
                &|| {
                    Ok(raw!(clEnqueueFillImage(
                        queue,
                        x.as_raw(),
                        color.as_ptr().cast(),
                        zero.as_ptr(),
                        region.as_ptr(),
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        race.run(
            "Write an image",
            [
                &|| Ok(hl.write_image(&a, &data)?),
                &|| {
                    Ok(core.write_image(
                        &x,
                        zero,
                        region,
                        Pitch::default(),
                        &data,
                        Events::none(),
                    )?)
                },
                &|| {
                    Ok(raw!(clEnqueueWriteImage(
                        queue,
                        x.as_raw(),
                        1,
                        zero.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        data.as_ptr().cast(),
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        race.run(
            "Copy an image",
            [
                &|| Ok(hl.copy_image(&a, &b)?),
                &|| Ok(core.enqueue_copy_image(&x, &y, zero, zero, region, Events::none())?),
                &|| {
                    Ok(raw!(clEnqueueCopyImage(
                        queue,
                        x.as_raw(),
                        y.as_raw(),
                        zero.as_ptr(),
                        zero.as_ptr(),
                        region.as_ptr(),
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        let reads: [Verb<'_>; 3] = [
            &|| Ok(hl.read_image(&b, &mut back.borrow_mut())?),
            &|| {
                Ok(core.read_image(
                    &y,
                    zero,
                    region,
                    Pitch::default(),
                    &mut back.borrow_mut(),
                    Events::none(),
                )?)
            },
            &|| {
                Ok(raw!(clEnqueueReadImage(
                    queue,
                    y.as_raw(),
                    1,
                    zero.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    back.borrow_mut().as_mut_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                ))?)
            },
        ];
        race.run("Read an image", reads).and_then(|()| each_gives(reads, &back, &data))
    }
}

fn svm(race: &Race<'_>) -> Result {
    let (Rig { hl, core, .. }, len) = (race.rig, race.side * race.side);
    if !hl.device().supports(Feature::CoarseSvm) {
        return Ok(());
    }
    let (data, queue, bytes) = (random::<u32>(len), core.as_raw(), 4 * len);
    let (ours, plain) = (
        RefCell::new(hl.buffer().svm(Svm::Coarse).zeros::<u32>(len)?),
        hl.context().as_core().svm_alloc(MemFlags::READ_WRITE, bytes, 0)?,
    );
    let start = plain.as_ptr();
    // SAFETY: every range is the whole allocation, which is read only while mapped, and freed last.
    unsafe {
        race.run(
            "Write SVM",
            [
                &|| Ok(hl.write(&*ours.borrow(), &data)?),
                &|| {
                    Ok(core.enqueue_svm_memcpy(
                        true,
                        start,
                        data.as_ptr().cast(),
                        bytes,
                        Events::none(),
                    )?)
                },
                &|| {
                    Ok(raw!(clEnqueueSVMMemcpy(
                        queue,
                        1,
                        start,
                        data.as_ptr().cast(),
                        bytes,
                        0,
                        null(),
                        null_mut()
                    ))?)
                },
            ],
        )?;
        let last = || check(*start.cast::<u32>().add(len - 1) == data[len - 1]);
        race.run(
            "Map and unmap SVM",
            [
                &|| check(hl.map_mut(&mut ours.borrow_mut(), ..)?[len - 1] == data[len - 1]),
                &|| {
                    core.enqueue_svm_map(true, MapFlags::WRITE, start, bytes, Events::none())?;
                    last().and(Ok(core.enqueue_svm_unmap(start, Events::none())?))
                },
                &|| {
                    raw!(clEnqueueSVMMap(
                        queue,
                        1,
                        cl_sys::CL_MAP_WRITE,
                        start,
                        bytes,
                        0,
                        null(),
                        null_mut()
                    ))?;
                    last().and(Ok(raw!(clEnqueueSVMUnmap(queue, start, 0, null(), null_mut()))?))
                },
            ],
        )?;
        Ok(hl.context().as_core().svm_free(plain)?)
    }
}

fn arguments_and_events(race: &Race<'_>) -> Result {
    let (Rig { hl, core, .. }, len, skip) =
        (race.rig, race.side * race.side, race.rig.hl.device().base_alignment() / 4);
    let (ours, plain, queue) = (
        hl.upload(&vec![1u32; skip + len])?,
        race.rig.core_buffer(&vec![1u32; skip + len])?,
        core.as_raw(),
    );
    let (add, core_add) =
        (race.rig.hl_program.kernel("add")?, race.rig.core_program.create_kernel("add")?);
    let (range, global) = (4 * skip..4 * (skip + len), len.next_multiple_of(64));
    // SAFETY: each work-item below `n` touches its own element, and only this thread has the kernels.
    unsafe {
        let with_sub_buffer = |enqueue: Verb<'_>| {
            let part = plain.create_sub_buffer(MemFlags::empty(), range.clone())?;
            (0..2).try_for_each(|index| core_add.set_arg_mem(index, Some(&part)))?;
            core_add.set_arg(2, &[0u32]).and(core_add.set_arg(3, &[len as u32]))?;
            enqueue()
        };
        let view = ours.slice(skip..)?;
        race.run(
            "Launch on a view",
            [
                &|| Ok(hl.launch(&add, global, (&view, &view, 0u32, len as u32))?),
                &|| {
                    with_sub_buffer(&|| {
                        Ok(core.enqueue_nd_range_kernel(
                            &core_add,
                            NdRange { global: &[global], ..NdRange::default() },
                            Events::none(),
                        )?)
                    })
                },
                &|| {
                    with_sub_buffer(&|| {
                        Ok(raw!(clEnqueueNDRangeKernel(
                            queue,
                            core_add.as_raw(),
                            1,
                            null(),
                            &global,
                            null(),
                            0,
                            null(),
                            null_mut()
                        ))?)
                    })
                },
            ],
        )?;
        check(hl.download(&ours)?.iter().all(|&word| word == 1))?;
        race.run(
            "Fill, and wait for its event",
            [
                &|| Ok(hl.record(|hl| hl.fill(&view, 0x0102_0304))?.1.wait()?),
                &|| {
                    let mut event = None;
                    core.enqueue_fill_buffer(
                        &plain,
                        &[0x0102_0304u32],
                        range.start,
                        range.len(),
                        Events::none().record(&mut event),
                    )?;
                    Ok(event.ok_or("no event")?.wait()?)
                },
                &|| {
                    let mut event = null_mut();
                    raw!(clEnqueueFillBuffer(
                        queue,
                        plain.as_raw(),
                        ptr::from_ref(&0x0102_0304u32).cast(),
                        4,
                        range.start,
                        range.len(),
                        0,
                        null(),
                        &mut event
                    ))?;
                    Ok(raw!(clWaitForEvents(1, &event)).and(raw!(clReleaseEvent(event)))?)
                },
            ],
        )
    }
}
