//! Packages of Debian 13, unpacked into folders. The system's own packages are left alone.

use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::shell::{exists, output, run, scratch};

/// Backports has the Mesa of current distributions.
const SUITES: [&str; 2] = ["trixie", "trixie-backports"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// A folder with `packages` of `architecture`, and all that they depend on. It is kept until the
/// list changes. The packages' own scripts do not run.
pub fn root(architecture: &str, packages: &[&str]) -> Result<PathBuf> {
    let root = scratch().join("debian").join(architecture);
    let (complete, list) = (root.join(".complete"), packages.join("\n"));
    if fs::read_to_string(&complete).is_ok_and(|unpacked| unpacked == list) {
        return Ok(root);
    }
    ensure!(
        exists("apt-get") && Path::new(KEYRING).exists(),
        "the other platforms need the packages apt and debian-archive-keyring"
    );
    eprintln!("Unpacking {} from Debian into {}", packages.join(", "), root.display());
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    // The system's are mounted over these; see `enter.sh`.
    fs::create_dir_all(root.join("usr/local"))?;
    fs::create_dir_all(root.join("usr/src"))?;

    let state = tempfile::tempdir_in(scratch())?;
    download(state.path(), architecture, packages)?;
    for entry in fs::read_dir(state.path().join("archives"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "deb") {
            run(Command::new("dpkg-deb").arg("--extract").arg(path).arg(&root))?;
        }
    }
    fs::write(complete, list)?;
    Ok(root)
}

/// Runs an apt of its own in the folder `state`, which believes that nothing is installed.
fn download(state: &Path, architecture: &str, packages: &[&str]) -> Result<()> {
    for folder in ["lists/partial", "archives/partial", "empty"] {
        fs::create_dir_all(state.join(folder))?;
    }
    let source =
        |suite| format!("deb [signed-by={KEYRING}] http://deb.debian.org/debian {suite} main\n");
    fs::write(state.join("sources.list"), SUITES.map(source).concat())?;
    fs::write(state.join("status"), "")?;
    let state = state.display();
    let settings = [
        format!("Dir::State={state}"),
        format!("Dir::State::Status={state}/status"),
        format!("Dir::Cache={state}"),
        format!("Dir::Etc::SourceList={state}/sources.list"),
        format!("Dir::Etc::SourceParts={state}/empty"),
        format!("APT::Architecture={architecture}"),
        format!("APT::Architectures={architecture}"),
        "Acquire::Retries=3".into(),
    ];
    let apt = |args: &[&str]| {
        let options = settings.iter().flat_map(|setting| ["-o", setting]);
        output(Command::new("apt-get").args(options).args(args)).map(drop)
    };
    apt(&["update", "--error-on=any"])?;
    let install = ["install", "--yes", "--download-only", "--no-install-recommends"];
    apt(&[&install, packages].concat())
}
