//! Checks what users will get: the packages, a git dependency, the oldest Rust, and other systems.

use crate::drivers;
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;
use xtask::install;
use xtask::shell::{cargo, output, root, run, scratch};

const CRATES: [&str; 3] = ["cl-hl-sys", "cl-core", "cl-hl"];
const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn check() -> Result<()> {
    let target = scratch().join("package");
    let packages = CRATES.map(|name| format!("--package={name}"));
    run(cargo("package --allow-dirty --no-verify")
        .args(&packages)
        .arg("--target-dir")
        .arg(&target)
        .current_dir(root()))?;

    let (outside, version) = (tempfile::tempdir()?, env!("CARGO_PKG_VERSION"));
    let mut patches = format!("cl-hl = \"{version}\"\n[patch.crates-io]\n");
    for name in CRATES {
        run(Command::new("tar")
            .arg("xmf")
            .arg(target.join(format!("package/{name}-{version}.crate")))
            .current_dir(&outside))?;
        patches += &format!("{name} = {{ path = \"../{name}-{version}\" }}\n");
    }
    run_readme_example(&outside.path().join("from-packages"), &patches, &target)?;
    let commit = output(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root()))?;
    let from_git = format!(
        "cl-hl = {{ git = {:?}, rev = {:?} }}",
        format!("file://{}", root().display()),
        commit.trim()
    );
    run_readme_example(&outside.path().join("from-git"), &from_git, &target)?;

    let oldest = env!("CARGO_PKG_RUST_VERSION");
    let toolchain: Vec<_> = ["rust".into()]
        .into_iter()
        .chain(TARGETS.map(|target| format!("rust-std-{target}")))
        .map(|name| format!("{name}={oldest}"))
        .collect();
    let Some(prefix) = install::conda(&Vec::from_iter(toolchain.iter().map(String::as_str)))?
    else {
        println!(
            "Not checking Rust {oldest}, Windows and macOS: that toolchain is installed with micromamba, which is not here."
        );
        return Ok(());
    };
    for triple in [None, Some(TARGETS[0]), Some(TARGETS[1])] {
        let mut check = Command::new(prefix.join("bin/cargo"));
        check
            .args(["check", "--locked", "--all-features"])
            .args(&packages)
            .args(triple.map(|triple| format!("--target={triple}")));
        run(check
            .env("RUSTC", prefix.join("bin/rustc"))
            .arg("--target-dir")
            .arg(&target)
            .current_dir(root()))?;
    }
    println!(
        "The three crates package, run outside the checkout, and check with Rust {oldest} here and for {}.",
        TARGETS.join(" and ")
    );
    Ok(())
}

fn run_readme_example(folder: &Path, dependency: &str, target: &Path) -> Result<()> {
    let readme = fs::read_to_string(root().join("README.md"))?;
    let example = readme
        .split_once("```rust\n")
        .and_then(|(_, rest)| rest.split_once("```"))
        .context("the README has no example")?
        .0;
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src/main.rs"), example)?;
    fs::write(
        folder.join("Cargo.toml"),
        format!(
            "[package]\nname = \"application\"\nedition = \"2024\"\n[dependencies]\n{dependency}"
        ),
    )?;
    run(cargo("run --quiet --target-dir")
        .arg(target)
        .current_dir(folder)
        .env("OCL_ICD_VENDORS", drivers::pocl()?))
}
