//! The drivers that the tests run on, each in a process that sees no other.

use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use xtask::install::{self, Need};
use xtask::shell::{exists, scratch};

pub struct Driver {
    pub name: &'static str,
    /// The loader's list of drivers for this run.
    pub vendors: PathBuf,
    pub variables: &'static [(&'static str, &'static str)],
}

const SYSTEM: &str = "/etc/OpenCL/vendors";
const OCLGRIND: [&str; 3] = [
    "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "/usr/lib64/liboclgrind-rt-icd.so",
    "/usr/lib/liboclgrind-rt-icd.so",
];

/// What a discrete GPU does by default.
const AS_ON_A_GPU: &[(&str, &str)] =
    &[("CL_HL_STAGING", "on"), ("CL_HL_WAIT", "sleep"), ("CL_HL_THREADS", "3")];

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

fn vendors(name: &str, libraries: impl IntoIterator<Item = String>) -> Result<PathBuf> {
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

/// Installs what is missing. The drivers from conda-forge are left out without micromamba.
pub fn all() -> Result<Vec<Driver>> {
    let pocl = pocl()?;
    let has_clblast = xtask::shell::output(std::process::Command::new("/sbin/ldconfig").arg("-p"))
        .is_ok_and(|list| list.contains("libclblast.so"));
    if oclgrind().is_none()
        || library_in("rusticl.icd").is_none()
        || !exists("clinfo")
        || !exists("ip")
        || !has_clblast
    {
        install::system(Need::TestTools)?;
    }
    // Mesa's other driver is a platform with no device.
    let mesa = [library_in("rusticl.icd").context("Rusticl is not installed")?]
        .into_iter()
        .chain(library_in("mesa.icd"));
    let mut drivers = vec![
        Driver { name: "pocl", vendors: pocl.clone(), variables: &[] },
        Driver { name: "pocl-staged", vendors: pocl, variables: AS_ON_A_GPU },
        Driver {
            name: "oclgrind",
            vendors: vendors("oclgrind", [oclgrind().context("Oclgrind is not installed")?])?,
            variables: &[
                ("RUST_TEST_THREADS", "1"),
                ("OCLGRIND_DATA_RACES", "1"),
                ("CL_HL_POOL", "off"),
            ],
        },
        Driver {
            name: "rusticl",
            vendors: vendors("rusticl", mesa)?,
            variables: &[("RUSTICL_ENABLE", "llvmpipe")],
        },
    ];
    for (name, package) in [("intel", "intel-opencl-rt=2026"), ("pocl-7", "pocl-cpu=7.1")] {
        let Some(prefix) = install::conda(&[package])? else {
            println!("Not testing on {name}: it is installed with micromamba, which is not here.");
            continue;
        };
        drivers.push(Driver { name, vendors: prefix.join("etc/OpenCL/vendors"), variables: &[] });
    }
    Ok(drivers)
}

/// Where PoCL 6 is installed, for what fails in 7.1: the remote client, and built-in kernels.
pub fn pocl_6() -> Result<Option<PathBuf>> {
    let prefix = install::conda(&["pocl-cpu=6.0", "pocl-remote=6.0"])?;
    if let Some(prefix) = &prefix {
        // PoCL builds its built-in kernels from this file, which no package has.
        fs::write(prefix.join("share/pocl/common_builtin_kernels.cl"), BUILT_IN)?;
    }
    Ok(prefix)
}
