//! Checks what users will get: the packages, a git dependency, and other systems.

use crate::test::drivers;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;
use xtask::shell::{cargo, output, root, run, scratch};

const CRATES: [&str; 5] = ["cl-hl-sys", "cl-core", "cl-hl-source", "cl-hl-macros", "cl-hl"];
const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn check() -> Result<()> {
    let target = scratch().join("package");
    let packages = CRATES.map(|name| format!("--package={name}"));
    run(cargo("package --allow-dirty --no-verify")
        .args(&packages)
        .arg("--target-dir")
        .arg(&target)
        .current_dir(root()))?;

    run(cargo("check --package=cl-hl --no-default-features").current_dir(root()))?;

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
    check_kernel_files(&outside.path().join("from-packages"), &target)?;
    let commit = output(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(root()))?;
    let from_git = format!(
        "cl-hl = {{ git = {:?}, rev = {:?} }}",
        format!("file://{}", root().display()),
        commit.trim()
    );
    run_readme_example(&outside.path().join("from-git"), &from_git, &target)?;

    check_other_systems(&target)?;
    println!("The crates package, and the README's example runs from them and from git.");
    Ok(())
}

/// Type-checks the crates for [`TARGETS`], if rustup can get their standard libraries.
fn check_other_systems(target: &Path) -> Result<()> {
    if let Err(error) = run(Command::new("rustup").args(["target", "add"]).args(TARGETS)) {
        println!("Not checking for {}: {error:#}", TARGETS.join(" and "));
        return Ok(());
    }
    run(cargo("check --locked --all-features")
        .args(CRATES.map(|name| format!("--package={name}")))
        .args(TARGETS.map(|triple| format!("--target={triple}")))
        .arg("--target-dir")
        .arg(target)
        .current_dir(root()))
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
    run(&mut cargo_run(folder, target)?)
}

fn cargo_run(folder: &Path, target: &Path) -> Result<Command> {
    let mut command = cargo("run --quiet --target-dir");
    command.arg(target).current_dir(folder).env("OCL_ICD_VENDORS", drivers::pocl()?);
    Ok(command)
}

/// Makes the application in `folder` use `kernels!`, and then edits, breaks and removes its files.
fn check_kernel_files(folder: &Path, target: &Path) -> Result<()> {
    let write = |name: &str, text: &[u8]| fs::write(folder.join("src").join(name), text);
    write("main.rs", include_bytes!("package/application.rs"))?;
    // As an editor for Windows may save it.
    let source = b"\xef\xbb\xbf#include \"answer.h\"\r\n// Gr\xf6\xdfe\r\n\
        kernel void tell(global Answer *out) { out->value = VALUE; }\r\n";
    write("tell.cl", source)?;
    let header =
        |ty, value| format!("#define VALUE {value}\ntypedef struct {{ {ty} value; }} Answer;");

    write("answer.h", header("integer", 1).as_bytes())?;
    let refusal = cargo_run(folder, target)?.output()?.stderr;
    let refusal = String::from_utf8_lossy(&refusal);
    let parts = ["src/answer.h:2: `integer` is no known type", "--> src/main.rs:3"];
    ensure!(parts.iter().all(|part| refusal.contains(part)), "expected {parts:?} in: {refusal}");
    for value in [1, 2] {
        write("answer.h", header("int", value).as_bytes())?;
        let printed = output(&mut cargo_run(folder, target)?)?;
        ensure!(printed.trim() == format!("{value} {value}"), "after an edit, it prints {printed}");
    }
    fs::remove_dir_all(folder.join("src"))?;
    let mut binary = Command::new(target.join("debug/application"));
    let printed = output(binary.env("OCL_ICD_VENDORS", drivers::pocl()?))?;
    ensure!(printed.trim() == "2 2", "without its files, it prints {printed}");
    Ok(())
}
