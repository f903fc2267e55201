//! A process ends with its own exit code, whatever is in flight.

use crate::support::*;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Runs `examples/exits.rs`, which ends in the way `way` with the code 7. A process that is still
/// there after a minute is taken to hang.
fn ends(way: &str) -> Test {
    let cache = tempfile::tempdir()?;
    let mut command = Command::new(example("exits"));
    let mut child =
        command.arg(way).env("POCL_CACHE_DIR", cache.path()).stdout(Stdio::null()).spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    let status = child.try_wait()?;
    child.kill()?;
    assert_eq!(status.map(|status| status.code()), Some(Some(7)), "{way}: {status:?}");
    Ok(())
}

#[test]
fn with_a_launch_in_flight() -> Test {
    ["return", "exit", "static", "local", "other-local", "other-static", "other-exit"]
        .into_iter()
        .try_for_each(ends)
}

#[test]
fn from_a_thread_that_made_no_queue() -> Test {
    needs!(threads);
    ["worker-sorts", "bystander-exits"].into_iter().try_for_each(ends)
}

#[test]
fn while_other_threads_are_launching() -> Test {
    needs!(threads);
    ["pool", "launching", "building"].into_iter().try_for_each(ends)
}

#[test]
fn after_giving_up_on_its_work() -> Test {
    needs!(threads);
    ["timeout", "job-timeout", "user-event"].into_iter().try_for_each(ends)
}

#[test]
#[cfg(unix)]
fn as_a_forked_child() -> Test {
    needs!(threads);
    ends("fork")
}
