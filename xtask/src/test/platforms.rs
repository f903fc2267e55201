//! The platforms beyond this machine's own: current Mesa, OpenGL, Windows and AArch64, and the
//! suite under AddressSanitizer. All that they need is unpacked into the build folder.

use super::setup::{HOST, Setup};
use super::{debian, drivers};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::shell::{output, root, run, scratch};

pub const NAMES: [&str; 5] = ["mesa-26", "opengl", "windows", "aarch64", "asan"];

const WINDOWS: &str = "x86_64-pc-windows-gnu";
const AARCH64: &str = "aarch64-unknown-linux-gnu";

const POCL: &str = "libpocl.so.2";
const RUSTICL: &str = "libRusticlOpenCL.so.1";

/// What the suite itself uses.
const BASE: &str = "dash coreutils libc-bin libgcc-s1 clinfo ocl-icd-libopencl1 pocl-opencl-icd";
const MESA: &str = "mesa-opencl-icd/trixie-backports mesa-vulkan-drivers/trixie-backports \
    libegl-mesa0/trixie-backports libgl1-mesa-dri/trixie-backports mesa-libgallium/trixie-backports \
    libgbm1/trixie-backports libegl1 libopengl0";
const EMULATORS: &str = "wine64 qemu-user qemu-system-x86 linux-image-amd64 busybox-static";
const LINKERS: &str = "gcc-mingw-w64-x86-64-win32 gcc-aarch64-linux-gnu libc6-dev-arm64-cross";

/// The platform `name`, one of [`NAMES`].
pub fn prepare(name: &'static str) -> Result<Setup> {
    match name {
        "mesa-26" => mesa(name),
        "opengl" => opengl(name),
        "windows" => windows(name),
        "aarch64" => aarch64(name),
        _ => sanitizer(name),
    }
}

fn unpack(architecture: &str, lists: &[&str]) -> Result<PathBuf> {
    output(Command::new("unshare").args(["--map-root-user", "--mount", "true"]))
        .context("the other platforms need user namespaces")?;
    debian::root(architecture, &Vec::from_iter(lists.iter().flat_map(|it| it.split_whitespace())))
}

/// The Debian for this machine's processor.
fn tools() -> Result<PathBuf> {
    unpack("amd64", &[BASE, MESA, EMULATORS, LINKERS])
}

fn script(name: &str) -> PathBuf {
    root().join("xtask/src/test/scripts").join(name)
}

/// A setup that sees only the driver `library`, of the unpacked Debian.
fn on_driver(name: &'static str, library: &str) -> Result<Setup> {
    Ok(Setup::new(name, drivers::vendors(name, [library.into()])?))
}

fn mesa(name: &'static str) -> Result<Setup> {
    Ok(on_driver(name, RUSTICL)?
        .variables([("RUSTICL_ENABLE", "llvmpipe")])
        .run_by([script("enter.sh"), tools()?]))
}

/// Rusticl and OpenGL both run on zink, and that on Mesa's Vulkan driver for CPUs.
fn opengl(name: &'static str) -> Result<Setup> {
    let tools = tools()?;
    Ok(on_driver(name, RUSTICL)?
        .variables([
            ("RUSTICL_ENABLE", "zink"),
            ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
            ("GALLIUM_DRIVER", "zink"),
            ("LIBGL_ALWAYS_SOFTWARE", "1"),
            ("VK_DRIVER_FILES", "/usr/share/vulkan/icd.d/lvp_icd.json"),
        ])
        .profile("unoptimized")
        .cargo_targets("--package opengl-example --test sharing")
        .run_by([script("enter.sh"), tools.clone(), script("guest.sh"), tools]))
}

/// Wine's `opencl.dll` passes the calls to PoCL.
fn windows(name: &'static str) -> Result<Setup> {
    let tools = tools()?;
    add_wines_zlib(&tools)?;
    let dlltool = launcher(&tools, "x86_64-w64-mingw32-dlltool")?;
    let setup = on_driver(name, POCL)?
        .setting("rustflags", format!("[{:?}]", format!("-Cdlltool={}", dlltool.display())))
        // Wine spells the names of files by the locale.
        .variables([("LC_ALL", "C.UTF-8")])
        .variables([("WINEPREFIX", scratch().join("wine"))])
        .variables([("WINEDEBUG", "-all"), ("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=")])
        .skip("algo:: arrays:: four_gibibytes")
        .run_by([script("enter.sh"), tools.clone(), script("wine.sh")]);
    cross_compiled(setup, WINDOWS, &tools, "x86_64-w64-mingw32-gcc-win32")
}

/// Wine loads only libraries that are marked as its own. The package's script would do this.
fn add_wines_zlib(tools: &Path) -> Result<()> {
    let mut library = fs::read(tools.join("usr/x86_64-w64-mingw32/lib/zlib1.dll"))?;
    library[64..81].copy_from_slice(b"Wine builtin DLL\0");
    Ok(fs::write(tools.join("usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll"), library)?)
}

fn aarch64(name: &'static str) -> Result<Setup> {
    let tools = tools()?;
    let emulator = format!("EMULATOR={}", tools.join("usr/bin/qemu-aarch64").display());
    let setup = on_driver(name, POCL)?.run_by([
        "env".into(),
        emulator.into(),
        script("enter.sh"),
        unpack("arm64", &[BASE])?,
    ]);
    // Under the emulator, each build of a kernel takes a quarter of a minute.
    let setup = setup
        .only("buffers:: core_layer:: device_pool:: events:: external:: futures:: images:: lifetimes::")
        .only("sys_layer:: trace:: transfers::")
        .skip("four_gibibytes a_large_transfer every_size packed_arrays over_a_buffer");
    cross_compiled(setup, AARCH64, &tools, "aarch64-linux-gnu-gcc")
}

/// `setup` for `target`, which the program `linker` of `tools` links.
fn cross_compiled(setup: Setup, target: &'static str, tools: &Path, linker: &str) -> Result<Setup> {
    run(Command::new("rustup").args(["--quiet", "target", "add", target]).current_dir(root()))?;
    Ok(setup
        .profile("unoptimized")
        .built_for(target)
        .setting("linker", format!("{:?}", launcher(tools, linker)?)))
}

/// A script that runs the program `name` of `tools`, since rustc takes its tools without arguments.
fn launcher(tools: &Path, name: &str) -> Result<PathBuf> {
    let path = scratch().join(name);
    fs::write(
        &path,
        format!("#!/bin/sh\nexec {:?} {tools:?} {name} \"$@\"\n", script("enter.sh")),
    )?;
    run(Command::new("chmod").arg("+x").arg(&path))?;
    Ok(path)
}

/// On PoCL with a GPU's staging and waits, since most of our own `unsafe` is there.
fn sanitizer(name: &'static str) -> Result<Setup> {
    Ok(Setup::new(name, drivers::pocl()?)
        .variables(drivers::AS_ON_A_GPU)
        .variables([
            // The stable toolchain has the sanitizer, but its flag is unstable.
            ("RUSTC_BOOTSTRAP", "1"),
            // Drivers keep memory until the process ends; the test driver counts our own handles.
            // LLVM, within PoCL, replaces the signal stack.
            ("ASAN_OPTIONS", "detect_leaks=0:use_sigaltstack=0:allocator_may_return_null=1"),
        ])
        .skip(drivers::MOSTLY_BUILDS)
        .skip("four_gibibytes")
        .profile("sanitized")
        .built_for(HOST)
        .setting("rustflags", "['-Zsanitizer=address']".into()))
}
