//! The tests that need a driver. They run on the device that `Queue::new` picks, and fail if there
//! is none. `cargo xtask test` runs them on every driver.

mod algo;
mod arguments;
mod arrays;
#[cfg(target_os = "linux")]
mod bounded;
mod buffers;
mod cache;
mod core_checks;
mod core_layer;
mod device_pool;
mod devices;
mod events;
mod examples;
mod exits;
mod external;
mod faults;
mod futures;
mod gl;
mod header_trees;
mod images;
mod interop;
mod kernel_files;
mod launches;
mod lifetimes;
mod load;
#[cfg(target_os = "linux")]
mod memory_limits;
mod memory_pool;
mod optional;
mod ordering;
mod programs;
mod quirks;
mod random_calls;
mod remote;
mod shortcuts;
mod soundness;
mod sources;
mod stalls;
mod steps;
mod support;
mod sys_layer;
mod trace;
mod transfers;
