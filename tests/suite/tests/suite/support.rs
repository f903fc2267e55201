//! What the tests share.

pub use cl_hl::*;
pub use std::assert_matches;
use std::fmt::Debug;
use std::io::Write;
use std::process::Command;

pub type Test = std::result::Result<(), Box<dyn std::error::Error>>;

pub fn queue() -> Queue {
    Queue::new().expect("the tests need an OpenCL device")
}

/// A queue on the paths that only a discrete GPU takes by default.
pub fn staged_queue() -> Queue {
    let device = Device::best().expect("the tests need an OpenCL device");
    let context = Context::builder(std::slice::from_ref(&device))
        .staging(true)
        .copy_threads(3)
        .waiting(Waiting::Sleep);
    context.build().unwrap().queue(&device).unwrap()
}

pub fn kernel(queue: &Queue, source: &str) -> Kernel {
    let program = queue.build(source).unwrap();
    program.kernel(&program.kernel_names()[0]).unwrap()
}

/// Whether the device's platform has `name` in its name or version.
pub fn driver_is(name: &str) -> bool {
    let device = Device::best().expect("the tests need an OpenCL device");
    format!("{} {}", device.platform().name(), device.platform().version_text()).contains(name)
}

/// Oclgrind interprets kernels, crashes when two threads use it, and hangs on user events.
pub fn is_simulated() -> bool {
    driver_is("Oclgrind")
}

/// Wine passes calls to a driver of Linux, which sees neither the program's files nor its variables.
/// It has no callbacks and no separate compiling.
pub fn is_wine() -> bool {
    cfg!(windows) && driver_is("Linux")
}

pub fn random<T: Pod>(len: usize, seed: u64) -> Vec<T> {
    let mut data = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut data));
    data
}

/// Fails unless `result` is an error whose message has each of `parts`.
#[track_caller]
pub fn refused<T, E: std::fmt::Display>(result: std::result::Result<T, E>, parts: &[&str]) {
    let Err(error) = result else { panic!("expected an error with {parts:?}") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

/// Like `assert_eq!`, without printing megabytes.
#[track_caller]
pub fn same<T: PartialEq + Debug>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len());
    if let Some(at) = got.iter().zip(expected).position(|(got, expected)| got != expected) {
        panic!("element {at} of {} is {:?}, not {:?}", got.len(), got[at], expected[at]);
    }
}

/// The name of the test that `closure` is in.
pub fn test_name<F>(_: &F) -> &'static str {
    let path = std::any::type_name::<F>().trim_end_matches("::{{closure}}");
    path.split_once("::").expect("a test is in a module").1
}

pub fn note_skip(test: &str, reason: &str) {
    eprintln!("skipped {test}: it needs {reason}");
    if let Some(path) = std::env::var_os("CL_HL_TEST_SKIPS") {
        let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
        file.write_all(format!("{test}\t{reason}\n").as_bytes()).unwrap();
    }
}

/// Ends the test as skipped unless the driver has what it needs. `cargo xtask test` lists these,
/// and does not count them as passed.
macro_rules! needs {
    (threads) => {
        needs!(!is_simulated(), "threads or user events")
    };
    (no_wine) => {
        needs!(!is_wine(), "a driver that is not behind Wine")
    };
    (several_devices) => {
        needs!(driver_is("PoCL") && !is_wine(), "several devices")
    };
    ($feature:expr) => {
        needs!(Device::best()?.supports($feature), &$feature.to_string())
    };
    ($has:expr, $what:expr) => {
        let has: bool = $has;
        if !has {
            note_skip(test_name(&|| ()), $what);
            return Ok(());
        }
    };
}
pub(crate) use needs;

/// Runs a test's body in processes of its own.
pub struct Child(&'static str);

/// In such a process, runs `body` and exits. Otherwise gives the means to start one. It comes first
/// in its test.
pub fn child<F: FnOnce() -> Test>(body: F) -> Child {
    let name = test_name(&body);
    if std::env::var_os("CL_HL_TEST_CHILD").is_some() {
        body().unwrap();
        println!("the child's body ran");
        std::process::exit(0);
    }
    Child(name)
}

impl Child {
    pub fn command(&self, wrapper: &[&str]) -> Command {
        let program = std::env::current_exe().unwrap();
        let mut words = wrapper.iter().map(std::ffi::OsStr::new).chain([program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args([self.0, "--exact", "--nocapture"]).env("CL_HL_TEST_CHILD", "1");
        command
    }

    /// Runs the body with these variables, and gives what it printed.
    #[track_caller]
    pub fn run(&self, variables: &[(&str, &str)]) -> String {
        succeeded(self.command(&[]).envs(variables.iter().copied()))
    }
}

#[track_caller]
pub fn succeeded(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success() && printed.contains("the child's body ran"),
        "{command:?}: {}\n{printed}\n{errors}",
        output.status
    );
    printed.into_owned()
}

/// Runs `body` in a process of its own, with the test driver in front of the real one.
#[track_caller]
pub fn with_test_driver<F: FnOnce() -> Test>(body: F) {
    if std::env::var_os("CL_HL_TEST_CHILD").is_some() {
        test_driver::install();
    }
    child(body).run(&[]);
}

/// PoCL's variable for three unequal devices. Its driver names changed after version 3.
pub fn three_devices() -> (&'static str, &'static str) {
    ("POCL_DEVICES", if driver_is("PoCL 3") { "pthread pthread basic" } else { "cpu cpu basic" })
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2027);
    proptest::test_runner::Config {
        rng_seed,
        cases,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Default::default()
    }
}

/// A kernel that keeps the device busy for `n` steps, and then adds one to `x[0]`.
pub const SPIN: &str = "kernel void spin(global uint *x, uint n) {
    uint v = x[0];
    for (uint i = 0; i < n; i++) v = v * v + i;
    x[0] += 1;
    x[1] = v;
}";

/// Where PoCL 6 is installed. Its tests are the same in every run, so only those on PoCL 3 have it.
pub fn pocl_6() -> Option<String> {
    let prefix = std::env::var("CL_HL_TEST_POCL_6").ok()?;
    (driver_is("PoCL 3") || driver_is("PoCL 6")).then_some(prefix)
}

/// Where the example `name` is built.
pub fn example(name: &str) -> std::path::PathBuf {
    let program = std::env::current_exe().unwrap();
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let mut paths = program.ancestors().map(|folder| folder.join("examples").join(&file));
    paths.find(|path| path.exists()).expect("build the examples first, as `cargo xtask test` does")
}

/// A figure of `/proc/self/status`, such as `VmRSS`, in MiB.
pub fn process_mib(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}
