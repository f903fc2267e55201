//! `CL_HL_TRACE`.

use crate::support::*;
use serde_json::Value;

#[test]
fn the_trace_is_whole_json_with_a_track_for_each_queue() -> Test {
    let runs = child(|| {
        let queue = queue();
        let (other, spin, x) = (queue.sibling()?, kernel(&queue, SPIN), queue.upload(&[0u32; 25])?);
        // SAFETY: the kernel touches two elements.
        (0..300).try_for_each(|_| unsafe { other.launch(&spin, 1, (&x, 10u32)) })?;
        queue.download(&x.slice(..10)?)?;
        queue.fill(&x, 1)?;
        // The process exits with this queue alive, and its last command never waited for.
        std::mem::forget(queue);
        Ok(())
    });
    let file = tempfile::NamedTempFile::new()?;
    runs.run(&[("CL_HL_TRACE", file.path().to_str().unwrap())]);
    let trace: Value = serde_json::from_slice(&std::fs::read(file.path())?)?;
    let named = |name: &str| {
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["name"] == name)
            .collect::<Vec<_>>()
    };
    let (write, launches, read, fill) =
        (named("write")[0], named("spin"), named("read")[0], named("fill")[0]);
    assert_eq!((named("thread_name").len(), launches.len()), (2, 300));
    assert_eq!(
        [write, read, fill].map(|event| event["args"]["bytes"].as_u64()),
        [100, 40, 100].map(Some)
    );
    assert!(
        write["tid"] == read["tid"]
            && launches.iter().all(|launch| launch["tid"] != read["tid"]
                && launch["ph"] == "X"
                && launch["dur"].is_number())
    );
    let start = |event: &Value| event["ts"].as_f64().unwrap();
    assert!(start(write) <= start(launches[0]) && start(launches[299]) <= start(read));
    Ok(())
}
