//! The workspace's own commands.

mod package;
mod test;

use anyhow::{Result, ensure};
use clap::Parser;
use std::ffi::OsString;
use std::process::Command;
use xtask::install::{self, Need};
use xtask::shell::{cargo, output, root, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Blur and gamma-correct a picture. Installs PoCL if there is no device.
    Demo(Rest),
    /// Run every test on every driver. Installs what is missing.
    Test(test::Options),
    /// Time cl-hl beside ocl, opencl3, raw calls and Boost.Compute.
    Bench(Rest),
    /// Write cl-sys's bindings from the Khronos headers.
    Regen(Rest),
    /// Check that the crates are fit to publish.
    Package,
}

/// Arguments for the program that a task runs.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Rest {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

fn main() -> Result<()> {
    let (command, Rest { args }) = match Task::parse() {
        Task::Test(options) => return test::all(&options),
        Task::Package => return package::check(),
        Task::Regen(rest) => ("run --quiet --package xtask --features regen --bin regen --", rest),
        Task::Demo(rest) => {
            ensure_device()?;
            ("run --release --package cl-hl --example demo --", rest)
        }
        Task::Bench(rest) => {
            ensure_device()?;
            build_boost_peer()?;
            ("run --release --package bench --", rest)
        }
    };
    // The program has said why it failed.
    std::process::exit(cargo(command).args(args).status()?.code().unwrap_or(1))
}

fn ensure_device() -> Result<()> {
    run(&mut cargo("build --release --package cl-hl --example devices"))?;
    let has_device = || {
        output(&mut cargo("run --release --package cl-hl --example devices -- --short"))
            .map(|list| !list.is_empty())
    };
    if !has_device()? {
        install::system(Need::Pocl)?;
        ensure!(
            has_device()?,
            "PoCL is installed, but OpenCL still finds no device; see docs/troubleshooting.md"
        );
    }
    Ok(())
}

/// Puts the Boost.Compute peer beside the benchmark. It needs all that `ocl` needs to link, too.
fn build_boost_peer() -> Result<()> {
    let target = std::env::var_os("CARGO_TARGET_DIR")
        .map_or(root().join("target"), Into::into)
        .join("release");
    let (source, peer) = (root().join("tests/bench/boost-peer.cpp"), target.join("boost-peer"));
    let modified = |path: &std::path::Path| path.metadata().and_then(|about| about.modified()).ok();
    if modified(&peer) > modified(&source) {
        return Ok(());
    }
    let build = || {
        output(Command::new("c++").args(["-O2", "-w", "-o"]).args([&peer, &source]).arg("-lOpenCL"))
            .map(drop)
    };
    build().or_else(|_| install::system(Need::Peers).and_then(|()| build()))
}
