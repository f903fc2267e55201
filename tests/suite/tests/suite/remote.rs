//! PoCL-Remote: a client and two servers. `pocld` has no authentication, so they run in a network
//! of their own.

use crate::examples::check_mandelbrot;
use crate::support::*;
use std::io::Write;
use std::process::{Command, Output};

/// What a test of PoCL-Remote needs.
pub const REMOTE: &str = "PoCL-Remote and a network namespace, in the runs on PoCL 3";

/// The start of a command line that runs a program as the client of two servers.
pub fn on_two_servers() -> Option<Vec<String>> {
    let script = ["sh", "-c", include_str!("two_servers.sh"), "-", &pocl_6()?].map(String::from);
    let isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"];
    let can_isolate = Command::new(isolated[0]).args(&isolated[1..]).arg("true").status().ok()?;
    can_isolate.success().then(|| isolated.map(String::from).into_iter().chain(script).collect())
}

/// PoCL-Remote's client now and then writes a time to a stack frame that has returned, and the
/// program dies of a segmentation fault. A failed check, an error and a hang are no such crash.
fn is_known_crash(code: Option<i32>, errors: &str) -> bool {
    const SEGMENTATION_FAULT: i32 = 128 + 11;
    code == Some(SEGMENTATION_FAULT) && !errors.contains("panicked") && !errors.contains("Error:")
}

/// Runs a client, which must succeed, and gives what it printed. It has two more tries after the
/// known crash.
#[track_caller]
pub fn run_client(command: &mut Command) -> String {
    for tries_left in (0..3).rev() {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [printed, errors] =
            [stdout, stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        if status.success() {
            return printed;
        }
        assert!(
            tries_left > 0 && is_known_crash(status.code(), &errors),
            "{status}\n{printed}\n{errors}"
        );
        // This goes past the test harness, which hides the output of a test that passes.
        writeln!(std::io::stderr(), "A client of PoCL-Remote crashed, and is run again.").unwrap();
    }
    unreachable!()
}

#[test]
fn only_a_segmentation_fault_without_a_failed_check_gets_another_try() {
    assert!(is_known_crash(Some(139), "Segmentation fault"));
    assert!(!is_known_crash(Some(139), "thread 'main' panicked at a wrong result"));
    // A panic, an error from `main`, the time limit, and an abort.
    assert!([101, 1, 124, 134].into_iter().all(|code| !is_known_crash(Some(code), "")));
}

#[test]
fn the_mandelbrot_example_runs_unchanged_on_two_servers() -> Test {
    let (folder, start) = (tempfile::tempdir()?, on_two_servers().unwrap_or_default());
    needs!(!start.is_empty(), REMOTE);
    let printed = run_client(
        Command::new(&start[0])
            .args(&start[1..])
            .arg(example("mandelbrot"))
            .arg("--width=800")
            .current_dir(&folder),
    );
    assert!(
        printed.matches("% of the bands").count() == 2 && !printed.contains(" 0.0%"),
        "{printed}"
    );
    check_mandelbrot(&folder.path().join("mandelbrot.png"))
}

#[test]
fn a_killed_server_is_reported() -> Test {
    let client = child(|| {
        let queue = Queue::on(&Device::all()?[0])?;
        let endless =
            kernel(&queue, "kernel void spin(volatile global uint *x) { while (!*x) {} }");
        let x = queue.zeros::<u32>(1)?;
        // SAFETY: one work-item reads the one element.
        let ((), launched) = queue.record(|queue| unsafe { queue.launch(&endless, 1, (&x,)) })?;
        let mut killer =
            Command::new("sh").args(["-c", "sleep 1; kill -9 $FIRST_SERVER"]).spawn()?;
        refused(queue.download(&x), &["CL_DEVICE_NOT_AVAILABLE"]);
        refused(queue.finish(), &["CL_DEVICE_NOT_AVAILABLE"]);
        refused(pollster::block_on(launched), &["CL_DEVICE_NOT_AVAILABLE"]);
        refused(queue.fill(&x, 1), &["CL_DEVICE_NOT_AVAILABLE"]);
        assert!(killer.wait()?.success());
        Ok(())
    });
    let start = on_two_servers().unwrap_or_default();
    needs!(!start.is_empty(), REMOTE);
    let printed =
        run_client(&mut client.command(&Vec::from_iter(start.iter().map(String::as_str))));
    assert!(printed.contains("the child's body ran"), "{printed}");
    Ok(())
}
