//! Ends with a launch in flight, in the way that its argument names. The suite runs it, since only
//! a program of its own has a real main thread.

use cl_hl::{Buffer, Kernel, Queue, Result};
use std::cell::OnceCell;
use std::sync::OnceLock;

type Work = (Queue, Kernel, Buffer<u32>);

static IN_STATIC: OnceLock<Work> = OnceLock::new();
thread_local!(static IN_LOCAL: OnceCell<Work> = const { OnceCell::new() });

fn start() -> Result<Work> {
    let queue = Queue::new()?;
    // A new source, so that the driver is still compiling for the launch when the process ends.
    let source = format!(
        "kernel void spin(global uint *x) {{ for (uint i = 0; i < 2000; i++) x[0] = x[0] * x[0] + {}u; }}",
        std::process::id()
    );
    let (spin, x) = (queue.build(&source)?.kernel("spin")?, queue.zeros(1)?);
    // SAFETY: one work-item touches the one element.
    unsafe { queue.launch(&spin, 1, (&x,))? };
    queue.flush().map(|()| (queue, spin, x))
}

fn main() -> Result<()> {
    let keep_in_local = || start().map(|work| IN_LOCAL.with(|local| drop(local.set(work))));
    match std::env::args().nth(1).as_deref() {
        Some("return") => start().map(drop),
        Some("exit") => start().map(|_work| std::process::exit(0)),
        Some("static") => start().map(|work| drop(IN_STATIC.set(work))),
        Some("local") => keep_in_local(),
        Some("other-local") => std::thread::spawn(keep_in_local).join().expect("no panic"),
        Some("other-static") => {
            std::thread::spawn(|| start().map(|work| drop(IN_STATIC.set(work))))
                .join()
                .expect("no panic")
        }
        Some("other-exit") => std::thread::spawn(|| start().map(|_work| std::process::exit(0)))
            .join()
            .expect("no panic"),
        _ => panic!("name a way to end"),
    }
}
