//! Installing with the system's package manager, and from conda-forge.

use crate::shell::{exists, output, run, scratch};
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Command;

/// Something that a task needs from the system.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    /// PoCL and an OpenCL loader.
    Pocl,
    /// The other drivers of the test suite, and the clients that it compares with.
    TestTools,
    /// The loader's link library, which `ocl` wants, and Boost.Compute with a C++ compiler.
    Peers,
    /// libclang, for bindgen.
    Clang,
}

/// A package manager's install command, and its packages in the order of [`Need`].
const MANAGERS: [(&str, [&str; 4]); 6] = [
    (
        "apt-get install -y",
        [
            "pocl-opencl-icd ocl-icd-libopencl1",
            "oclgrind mesa-opencl-icd clinfo libclblast-dev iproute2",
            "ocl-icd-opencl-dev libboost-dev g++",
            "libclang-dev",
        ],
    ),
    (
        "dnf install -y",
        [
            "pocl ocl-icd",
            "oclgrind mesa-libOpenCL clinfo clblast-devel iproute",
            "ocl-icd-devel boost-devel gcc-c++",
            "clang-devel",
        ],
    ),
    (
        "pacman -S --needed --noconfirm",
        [
            "pocl ocl-icd",
            "opencl-mesa clinfo clblast iproute2",
            "opencl-headers boost gcc",
            "clang",
        ],
    ),
    (
        "zypper install -y",
        ["pocl libOpenCL1", "", "ocl-icd-devel boost-devel gcc-c++", "clang-devel"],
    ),
    ("apk add", ["pocl opencl-icd-loader", "", "opencl-dev boost-dev g++", "clang-libclang"]),
    ("brew install", ["pocl", "", "boost", "llvm"]),
];

/// Shows the command that installs `need`, asks if there is a terminal, and runs it.
pub fn system(need: Need) -> Result<()> {
    let found = MANAGERS.iter().find(|(install, packages)| {
        !packages[need as usize].is_empty() && install.split(' ').next().is_some_and(exists)
    });
    let Some((install, packages)) = found else {
        if cfg!(windows) && matches!(need, Need::Pocl) {
            bail!(
                "install your graphics card's driver, or run: conda install -c conda-forge intel-opencl-rt"
            );
        }
        bail!(
            "no known package manager here; on Debian the packages are: {}",
            MANAGERS[0].1[need as usize]
        );
    };
    let as_user =
        install.starts_with("brew") || output(Command::new("id").arg("-u"))?.trim() == "0";
    let sudo = if as_user { "" } else { "sudo " };
    let refresh = if install.starts_with("apt-get") {
        format!("{sudo}apt-get update && ")
    } else {
        String::new()
    };
    let line = format!("{refresh}{sudo}{install} {}", packages[need as usize]);

    eprintln!("Some packages are missing. This installs them:\n\n    {line}\n");
    if io::stdin().is_terminal() {
        eprint!("Run it? [Y/n] ");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_else(|| "n".into());
        ensure!(
            matches!(&*answer.trim().to_lowercase(), "" | "y" | "yes"),
            "to go on, run: {line}"
        );
    }
    run(Command::new("sh").args(["-c", &line]).env("DEBIAN_FRONTEND", "noninteractive"))
        .with_context(|| format!("cannot install; run this as an administrator: {line}"))
}

/// The folder of an environment with these conda-forge packages, or `None` without micromamba.
pub fn conda(packages: &[&str]) -> Result<Option<PathBuf>> {
    if !exists("micromamba") {
        return Ok(None);
    }
    let prefix = scratch().join("conda").join(packages.join("_").replace('=', "-"));
    let complete = prefix.join(".complete");
    if !complete.exists() {
        eprintln!("Installing {} from conda-forge into {}", packages.join(", "), prefix.display());
        let options =
            ["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge", "-p"];
        run(Command::new("micromamba").args(options).arg(&prefix).args(packages))?;
        std::fs::write(complete, "")?;
    }
    Ok(Some(prefix))
}
