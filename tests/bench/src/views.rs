//! Launches on views that no sub-buffer can stand for, beside launches on whole buffers.

use crate::timing::{Table, check, warm_up};
use crate::{Result, Rig};
use cl_hl::{AsView, View};

pub fn run(rig: &Rig, most_bytes: usize) -> Result {
    let (queue, table) = (&rig.hl, Table::new("Launch on a view", &["cl-hl", "whole buffers"]));
    let source = "kernel void count(global uint *x, uint n) { if (get_global_id(0) < n) x[get_global_id(0)]++; }";
    let count = queue.build(source)?.kernel("count")?;
    let launch_on = |views: &[View<'_, u32>]| -> Result {
        for view in views {
            // SAFETY: each work-item below the length touches its own element.
            unsafe {
                queue.launch(&count, view.len().next_multiple_of(256), (view, view.len() as u32))
            }?;
        }
        Ok(queue.finish()?)
    };

    let len = most_bytes.min(400_000_000) / 4;
    let (x, whole) = (queue.zeros::<u32>(len)?, queue.zeros::<u32>(len)?);
    let (rest, whole) = ([x.slice(1..)?], [whole.view()]);
    let race = |title: &str, views: &[View<'_, u32>], wholes: &[View<'_, u32>]| {
        table.race(
            title,
            views.len(),
            &mut [
                ("cl-hl", &mut || launch_on(views)),
                ("whole buffers", &mut || launch_on(wholes)),
            ],
        )
    };
    warm_up(|| launch_on(&rest))?;
    race(&format!("`x[1..]` of {} MB", len / 250_000), &rest, &whole)?;
    let counts = queue.download(&x)?;
    check(counts[0] == 0 && counts[1] > 0 && counts[1..].iter().all(|count| *count == counts[1]))?;

    let arrays = Vec::from_iter((0..1000).map(|_| vec![0u32; fastrand::usize(50..=100)]));
    let packed = queue.upload_packed(&arrays)?;
    let buffers =
        arrays.iter().map(|array| queue.upload(array)).collect::<cl_hl::Result<Vec<_>>>()?;
    let items =
        (0..packed.len()).map(|index| packed.item(index)).collect::<cl_hl::Result<Vec<_>>>()?;
    race("Each item of a `Packed`", &items, &Vec::from_iter(buffers.iter().map(AsView::view)))?;
    let counts = queue.download(&packed)?;
    check(counts[0] > 0 && counts.iter().all(|count| *count == counts[0]))
}
