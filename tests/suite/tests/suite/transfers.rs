//! Every path between host and device gives the same bytes.

use crate::support::*;
use proptest::prelude::*;

#[test]
fn every_size_makes_the_round_trip_on_both_paths() -> Test {
    needs!(!is_simulated(), "a quick driver");
    let data = random::<u8>(40 << 20, 1);
    for queue in [queue(), staged_queue()] {
        let buffer = queue.zeros::<u8>(data.len())?;
        // The largest comes first, and has the staging memory pinned for the rest.
        for len in [
            (40 << 20) - 9,
            1,
            3,
            65_536,
            65_537,
            262_144,
            262_145,
            1 << 20,
            (1 << 20) + 1,
            4_194_305,
            17_000_003,
        ] {
            let (view, data) = (buffer.slice(7..7 + len)?, &data[len % 9..][..len]);
            queue.write(&view, data)?;
            let mut back = vec![0; len];
            queue.read(&view, &mut back)?;
            same(&back, data);
            same(&queue.download(&queue.upload(data)?)?, data);
        }
    }
    Ok(())
}

#[test]
fn a_large_transfer_is_staged_and_a_short_program_pins_nothing_large() {
    with_test_driver(|| {
        needs!(!is_simulated(), "a quick driver");
        let (queue, data) = (staged_queue(), random::<u8>(100 << 20, 2));
        let buffer = queue.zeros::<u8>(data.len())?;
        let count = |calls: &[&str], name| calls.iter().filter(|call| **call == name).count();
        let short = test_driver::calls_in(|| {
            queue.write(&buffer.slice(..1 << 20).unwrap(), &data[..1 << 20]).unwrap()
        });
        assert_eq!(
            [count(&short, "clCreateBuffer"), count(&short, "clEnqueueWriteBuffer")],
            [0, 1]
        );
        let first = test_driver::calls_in(|| queue.write(&buffer, &data).unwrap());
        assert!(count(&first, "clCreateBuffer") > 0 && count(&first, "clEnqueueWriteBuffer") > 4);
        let second = test_driver::calls_in(|| same(&queue.download(&buffer).unwrap(), &data));
        assert!(count(&second, "clCreateBuffer") == 0 && count(&second, "clEnqueueReadBuffer") > 4);

        let mut pinned = queue.pinned::<u8>(data.len())?;
        let direct = test_driver::calls_in(|| {
            queue.read(&buffer.slice(1..).unwrap(), &mut pinned[1..]).unwrap()
        });
        assert_eq!(count(&direct, "clEnqueueReadBuffer"), 1);
        same(&pinned[1..], &data[1..]);
        Ok(())
    });
}

#[test]
fn the_source_may_change_as_soon_as_a_write_returns() -> Test {
    for queue in [queue(), staged_queue()] {
        // These wrap the ring several times.
        let (buffer, mut chunk) = (queue.zeros::<u32>(1000 * 3000)?, vec![0; 3000]);
        for index in 0..1000 {
            chunk.fill(index as u32);
            queue.write(&buffer.slice(index * 3000..(index + 1) * 3000)?, &chunk)?;
        }
        assert!(
            queue
                .download(&buffer)?
                .iter()
                .enumerate()
                .all(|(at, &word)| word as usize == at / 3000)
        );
    }
    Ok(())
}

#[test]
fn writes_of_any_size_return_behind_a_blocked_queue() -> Test {
    needs!(threads);
    for queue in [queue(), staged_queue()] {
        let data = random::<u8>(12 << 20, 3);
        let buffer = queue.zeros::<u8>(data.len())?;
        // SAFETY: nothing is dropped before it is set.
        let gate = unsafe { queue.context().user_event() }?;
        queue.after(gate.event()).fill(&buffer, 1)?;
        // More than the ring holds, and then a large one.
        (0..6 << 20).step_by(1 << 16).try_for_each(|at| {
            queue.write(&buffer.slice(at..at + (1 << 16))?, &data[at..at + (1 << 16)])
        })?;
        queue.write(&buffer.slice(6 << 20..)?, &data[6 << 20..])?;
        refused(queue.finish_timeout(std::time::Duration::from_millis(5)), &["did not end"]);
        gate.complete()?;
        same(&queue.download(&buffer)?, &data);
    }
    Ok(())
}

#[test]
fn many_ranges_go_in_one_call() -> Test {
    for queue in [queue(), staged_queue()] {
        let mut models = [random::<u16>(6_000_000, 4), random(1000, 5)];
        let buffers = [queue.upload(&models[0])?, queue.upload(&models[1])?];
        let mut rng = fastrand::Rng::with_seed(6);
        let mut ranges =
            vec![(0, 100..200), (0, 200..300), (0, 150..250), (0, 9..9), (0, 5000..90_000)];
        ranges.extend((0..1500).map(|index| {
            let start = rng.usize(..models[index % 2].len() - 300);
            (index % 2, start..start + rng.usize(..300))
        }));
        let views =
            || ranges.iter().map(|(which, range)| buffers[*which].slice(range.clone()).unwrap());
        let mut hosts: Vec<Vec<u16>> =
            ranges.iter().map(|(_, range)| random(range.len(), rng.u64(..))).collect();
        queue.write_many(views().zip(hosts.iter().map(Vec::as_slice)))?;
        ranges
            .iter()
            .zip(&hosts)
            .for_each(|((which, range), host)| models[*which][range.clone()].copy_from_slice(host));
        queue.read_many(views().zip(hosts.iter_mut().map(Vec::as_mut_slice)))?;
        ranges
            .iter()
            .zip(&hosts)
            .for_each(|((which, range), host)| same(host, &models[*which][range.clone()]));
        refused(
            queue.write_many([
                (buffers[1].slice(..1)?, &[1][..]),
                (buffers[1].slice(..2)?, &[1][..]),
            ]),
            &["1", "2"],
        );
        same(&queue.download(&buffers[0])?, &models[0]);
        same(&queue.download(&buffers[1])?, &models[1]);
    }
    Ok(())
}

#[test]
fn packed_arrays_work_together_and_alone() -> Test {
    let count = if is_simulated() { 500 } else { 145_000 };
    let mut arrays: Vec<Vec<u32>> = (0..count)
        .map(|index| random(if index == 7 { 0 } else { 50 + index % 51 }, index as u64))
        .collect();
    let queues = [queue(), staged_queue()];
    for queue in &queues {
        let program = queue.build(
            "kernel void every(global uint *x, global const ulong *offsets) {
                size_t i = get_global_id(0);
                for (ulong at = offsets[i]; at < offsets[i + 1]; at++) x[at] ^= i;
            }
            kernel void one(global uint *x) { x[get_global_id(0)] = get_global_id(0); }",
        )?;
        let packed = queue.upload_packed(&arrays)?;
        // SAFETY: each work-item touches its own array, and then its own element.
        unsafe {
            queue.launch(&program.kernel("every")?, packed.len(), (&packed, packed.offsets()))?;
            queue.launch(&program.kernel("one")?, packed.item(3)?.len(), (&packed.item(3)?,))?;
        }
        queue.write(&packed.item(0)?, &[9; 50])?;
        arrays
            .iter_mut()
            .zip(0..)
            .for_each(|(array, index)| array.iter_mut().for_each(|word| *word ^= index));
        (arrays[3], arrays[0]) = ((0..53).collect(), vec![9; 50]);
        same(&queue.download(&packed.item(count - 1)?)?, &arrays[count - 1]);
        same(&queue.download_packed(&packed)?, &arrays);
        refused(packed.item(count), &["out of bounds"]);
        assert!(queue.download_packed(&queue.upload_packed::<u8>(&[[0; 0]; 0])?)?.is_empty());
    }
    Ok(())
}

/// A flat array's width, height and depth, and a box's origin in it.
type Placed = ([usize; 3], [usize; 3]);

fn layout(([width, height, _], origin): Placed) -> Layout {
    Layout::slices(width, height).at(origin)
}

fn copy_box(from: &[u16], from_at: Placed, to: &mut [u16], to_at: Placed, size: [usize; 3]) {
    let start = |([width, height, _], [x, y, z]): Placed, row: usize, slice: usize| {
        x + width * (y + row + height * (z + slice))
    };
    for (row, slice) in (0..size[1]).flat_map(|row| (0..size[2]).map(move |slice| (row, slice))) {
        to[start(to_at, row, slice)..][..size[0]]
            .copy_from_slice(&from[start(from_at, row, slice)..][..size[0]]);
    }
}

fn check_boxes(queue: &Queue, size: [usize; 3], margins: [[usize; 3]; 4], skip: usize) -> Test {
    let [device, host] = [0, 2].map(|at| {
        (
            std::array::from_fn(|axis| margins[at][axis] + size[axis] + margins[at + 1][axis]),
            margins[at],
        )
    });
    let volume = |(dims, _): Placed| dims.iter().product::<usize>();
    let (mut model, data) = (random::<u16>(volume(device), 1), random::<u16>(volume(host), 2));
    // The view starts within a row of its buffer, and shares it with the copy's target.
    let buffer = queue.upload(&[vec![0; skip], model.clone(), vec![0; data.len()]].concat())?;
    let (view, target) =
        (buffer.slice(skip..skip + model.len())?, buffer.slice(skip + model.len()..)?);
    queue.write_rect(&view, layout(device), &data, layout(host), size)?;
    copy_box(&data, host, &mut model, device, size);
    same(&queue.download(&view)?, &model);

    let (mut back, mut expected) = (vec![0; data.len()], vec![0; data.len()]);
    copy_box(&data, host, &mut expected, host, size);
    queue.read_rect(&view, layout(device), &mut back, layout(host), size)?;
    same(&back, &expected);
    let elsewhere = queue.zeros(data.len())?;
    for target in [target, elsewhere.view()] {
        queue.copy_rect(&view, layout(device), &target, layout(host), size)?;
        same(&queue.download(&target)?, &expected);
    }
    Ok(())
}

#[test]
fn boxes_match_a_copy_on_the_host() {
    let queues = [queue(), staged_queue()];
    proptest!(seeded(150), |(size in [0..9usize, 1..5, 1..4], margins in proptest::array::uniform4([0..3usize, 0..3, 0..3]), skip in 0..40usize)| {
        queues.iter().for_each(|queue| check_boxes(queue, size, margins, skip).unwrap());
    });
}

#[test]
fn large_boxes_are_staged_by_slices_rows_and_parts_of_rows() -> Test {
    needs!(!is_simulated(), "a quick driver");
    let queue = staged_queue();
    [[500, 300, 120], [2001, 1500, 2], [2_500_001, 2, 1]].into_iter().try_for_each(|size| {
        check_boxes(&queue, size, [[3, 1, 0], [2, 0, 1], [0, 0, 0], [1, 1, 0]], 5)
    })
}

#[test]
fn a_box_outside_its_buffer_or_slice_is_refused() -> Test {
    let queue = queue();
    let (buffer, rows) = (queue.zeros::<u8>(12)?, Layout::rows(4));
    refused(queue.read_rect(&buffer, rows, &mut [0; 5], Layout::rows(2), [2, 3]), &["0..6", "5"]);
    refused(queue.write_rect(&buffer, rows.at([0, 2]), &[0; 8], rows, [4, 2]), &["8..16", "12"]);
    refused(queue.write_rect(&buffer, rows.at(3), &[0; 8], rows, [2, 1]), &["over the edge"]);
    refused(
        queue.write_rect(&buffer, rows, &[0; 8], Layout::rows(usize::MAX), [2, 3]),
        &["overflows"],
    );
    refused(queue.copy_rect(&buffer, rows, &buffer, rows.at([1, 1]), [2, 2]), &["overlap"]);
    Ok(())
}
