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

#[test]
fn a_command_that_never_ends_is_in_the_trace() -> Test {
    let runs = child(|| {
        let queue = queue();
        let x = queue.upload(&[0u32; 25])?;
        // SAFETY: nothing is dropped.
        let gate = unsafe { queue.context().user_event() }?;
        queue.after(gate.event()).fill(&x, 1)?;
        std::mem::forget((queue, x, gate));
        Ok(())
    });
    needs!(threads);
    let file = tempfile::NamedTempFile::new()?;
    runs.run(&[("CL_HL_TRACE", file.path().to_str().unwrap())]);
    let trace: Value = serde_json::from_slice(&std::fs::read(file.path())?)?;
    let fills = Vec::from_iter(
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == "fill"),
    );
    assert_matches!(fills[..], [fill] if fill["ph"] == "B" && fill["args"]["bytes"] == 100);
    Ok(())
}
