//! The drivers that the tests run on, each in a process that sees no other.

use super::setup::{EVERYTHING, Setup};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::install::{self, Need};
use xtask::shell::{exists, output, scratch};

pub const NAMES: [&str; 6] = ["pocl", "pocl-staged", "oclgrind", "rusticl", "intel", "pocl-7"];

const SYSTEM: &str = "/etc/OpenCL/vendors";
const OCLGRIND: [&str; 3] = [
    "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "/usr/lib64/liboclgrind-rt-icd.so",
    "/usr/lib/liboclgrind-rt-icd.so",
];

/// What a discrete GPU does by default.
pub const AS_ON_A_GPU: [(&str, &str); 3] =
    [("CL_HL_STAGING", "on"), ("CL_HL_WAIT", "sleep"), ("CL_HL_THREADS", "3")];

/// The tests that spend their time in the driver's compiler, and move little data.
pub const MOSTLY_BUILDS: &str =
    "algo:: arguments:: arrays:: cache:: header_trees:: kernel_files:: sources::";

const BUILT_IN: &str =
    "kernel void pocl_add_i8(global const char *a, global const char *b, global char *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";

fn library_in(icd: &str) -> Option<String> {
    fs::read_to_string(Path::new(SYSTEM).join(icd)).ok()
}

fn oclgrind() -> Option<String> {
    OCLGRIND.into_iter().find(|path| Path::new(path).exists()).map(String::from)
}

/// A list of drivers for the loader, with these `libraries` alone.
pub fn vendors(name: &str, libraries: impl IntoIterator<Item = String>) -> Result<PathBuf> {
    let folder = scratch().join("vendors").join(name);
    fs::create_dir_all(&folder)?;
    libraries
        .into_iter()
        .enumerate()
        .try_for_each(|(index, library)| fs::write(folder.join(format!("{index}.icd")), library))?;
    Ok(folder)
}

/// The loader's list for PoCL alone, which is installed if need be.
pub fn pocl() -> Result<PathBuf> {
    if library_in("pocl.icd").is_none() {
        install::system(Need::Pocl)?;
    }
    vendors("pocl", [library_in("pocl.icd").context("PoCL is not installed")?])
}

/// Installs the system's packages that the tests lack.
fn install_tools() -> Result<()> {
    let has_clblast = output(Command::new("/sbin/ldconfig").arg("-p"))
        .is_ok_and(|list| list.contains("libclblast.so"));
    let has_drivers = oclgrind().is_some() && library_in("rusticl.icd").is_some();
    if !(has_drivers && has_clblast && exists("clinfo") && exists("ip")) {
        install::system(Need::TestTools)?;
    }
    Ok(())
}

/// The driver `name`, one of [`NAMES`]. Those from conda-forge are `None` without micromamba.
pub fn prepare(name: &'static str) -> Result<Option<Setup>> {
    let pocl = pocl()?;
    install_tools()?;
    let pocl_6 = pocl_6()?.map(|prefix| ("CL_HL_TEST_POCL_6", prefix));
    Ok(Some(match name {
        // Doctests are compiled at each run, and are the same on every driver.
        "pocl" => Setup::new(name, pocl).variables(pocl_6).cargo_targets(EVERYTHING),
        "pocl-staged" => Setup::new(name, pocl).variables(AS_ON_A_GPU).skip(MOSTLY_BUILDS),
        "oclgrind" => {
            let library = oclgrind().context("Oclgrind is not installed")?;
            Setup::new(name, vendors(name, [library])?).variables([
                ("RUST_TEST_THREADS", "1"),
                ("OCLGRIND_DATA_RACES", "1"),
                ("CL_HL_POOL", "off"),
            ])
        }
        "rusticl" => {
            let rusticl = library_in("rusticl.icd").context("Rusticl is not installed")?;
            // Mesa's other driver is a platform with no device.
            let libraries = [rusticl].into_iter().chain(library_in("mesa.icd"));
            Setup::new(name, vendors(name, libraries)?).variables([("RUSTICL_ENABLE", "llvmpipe")])
        }
        _ => {
            let package = if name == "intel" { "intel-opencl-rt=2026" } else { "pocl-cpu=7.1" };
            let Some(prefix) = install::conda(&[package])? else {
                println!(
                    "Not testing on {name}: it is installed with micromamba, which is not here."
                );
                return Ok(None);
            };
            Setup::new(name, prefix.join("etc/OpenCL/vendors"))
        }
    }))
}

/// Where PoCL 6 is installed, for what fails in 7.1: the remote client, and built-in kernels.
fn pocl_6() -> Result<Option<PathBuf>> {
    let prefix = install::conda(&["pocl-cpu=6.0", "pocl-remote=6.0"])?;
    if let Some(prefix) = &prefix {
        // PoCL builds its built-in kernels from this file, which no package has.
        fs::write(prefix.join("share/pocl/common_builtin_kernels.cl"), BUILT_IN)?;
    }
    Ok(prefix)
}
