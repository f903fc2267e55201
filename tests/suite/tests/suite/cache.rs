//! The disk cache is never stale, and never hands a driver a damaged binary.

use crate::sources::value_of;
use crate::support::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const MAIN: &str = "#include \"value.h\"\nkernel void run(global int *x) { *x = VALUE + EXTRA; }";

fn files(root: &Path) -> Vec<PathBuf> {
    let paths = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    paths(root).iter().flat_map(|folder| paths(folder)).collect()
}

/// The program's value, and whether it came from a binary.
fn build(queue: &Queue, recipe: &ProgramBuilder) -> (i32, bool) {
    let mut value = 0;
    let calls = test_driver::calls_in(|| {
        value = value_of(queue, &recipe.build(queue.context()).unwrap()).unwrap()
    });
    (value, calls.contains(&"clCreateProgramWithBinary"))
}

fn recipe(cache: &Path) -> ProgramBuilder {
    ProgramBuilder::new().source(MAIN).define("EXTRA", 0).cache(true).cache_dir(cache)
}

#[test]
fn any_change_rebuilds() {
    with_test_driver(|| {
        let (queue, cache, sources) = (queue(), tempfile::tempdir()?, tempfile::tempdir()?);
        let recipe = recipe(cache.path())
            .include_dir(sources.path().join("first"))
            .include_dir(sources.path());
        fs::write(sources.path().join("value.h"), "#define VALUE 1")?;
        assert_eq!([build(&queue, &recipe), build(&queue, &recipe)], [(1, false), (1, true)]);
        fs::write(sources.path().join("value.h"), "#define VALUE 2")?;
        assert_eq!(build(&queue, &recipe), (2, false));
        fs::create_dir(sources.path().join("first"))?;
        fs::write(sources.path().join("first/value.h"), "#define VALUE 3")?;
        assert_eq!(build(&queue, &recipe), (3, false));
        assert_eq!(build(&queue, &recipe.clone().define("EXTRA", 10)), (13, false));
        assert_eq!(build(&queue, &recipe.clone().option(BuildOption::MadEnable)), (3, false));
        assert_eq!(
            [build(&queue, &recipe.clone().cache(false)), build(&queue, &recipe)],
            [(3, false), (3, true)]
        );

        for (key, text) in [(sys::CL_DRIVER_VERSION, "newer"), (sys::CL_DEVICE_NAME, "another")] {
            test_driver::intercept(move |call| {
                call.asks("clGetDeviceInfo", key).then(|| call.answer(text.as_bytes()))
            });
            assert_eq!(
                build(&Queue::on(&Device::from_core(queue.device().as_core().clone())?)?, &recipe),
                (3, false)
            );
        }
        Ok(())
    });
}

#[test]
fn includes_that_only_the_compiler_can_find_bypass_it() {
    with_test_driver(|| {
        let (queue, cache, sources) = (queue(), tempfile::tempdir()?, tempfile::tempdir()?);
        let by_macro = recipe(cache.path())
            .header("value.h", "#define NAME \"real.h\"\n#include NAME")
            .include_dir(sources.path());
        let by_option = recipe(cache.path())
            .header("value.h", "#include \"real.h\"")
            .raw_options(format!("-I {}", sources.path().display()));
        for (value, recipe) in [(1, &by_macro), (2, &by_macro), (3, &by_option), (4, &by_option)] {
            fs::write(sources.path().join("real.h"), format!("#define VALUE {value}"))?;
            assert_eq!(build(&queue, recipe), (value, false));
        }
        assert!(files(cache.path()).is_empty());
        Ok(())
    });
}

#[test]
fn a_damaged_or_foreign_entry_never_reaches_the_driver() {
    with_test_driver(|| {
        let (queue, cache) = (queue(), tempfile::tempdir()?);
        let recipe = recipe(cache.path()).header("value.h", "#define VALUE 1");
        build(&queue, &recipe);
        let [entry] = &files(cache.path())[..] else { panic!("one entry") };
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!([mode(entry), mode(entry.parent().unwrap())], [0o600, 0o700]);
        let whole = fs::read(entry)?;
        let mut flipped = whole.clone();
        flipped[whole.len() * 3 / 4] ^= 1;
        for damaged in [&whole[..whole.len() - 1], &whole[..20], &[], &flipped] {
            fs::write(entry, damaged)?;
            assert_eq!(build(&queue, &recipe), (1, false));
        }
        fs::set_permissions(entry, fs::Permissions::from_mode(0o666))?;
        assert_eq!([build(&queue, &recipe), build(&queue, &recipe)], [(1, false), (1, true)]);
        // No folder can be made under a file.
        assert_eq!(build(&queue, &recipe.cache_dir(entry.join("cache"))), (1, false));
        Ok(())
    });
}

#[test]
fn the_oldest_entries_go_when_it_is_full() -> Test {
    let (queue, cache) = (queue(), tempfile::tempdir()?);
    let recipe = recipe(cache.path()).header("value.h", "#define VALUE 1");
    recipe.build(queue.context())?;
    let entry = files(cache.path()).remove(0);
    fs::remove_file(&entry)?;
    for (name, age) in [("old", 200), ("new", 100)] {
        let file = fs::File::create(entry.with_file_name(name))?;
        file.set_len(20 << 20)?;
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age))?;
    }
    recipe.build(queue.context())?;
    assert_eq!(
        [entry.with_file_name("old"), entry.with_file_name("new"), entry].map(|path| path.exists()),
        [false, true, true]
    );
    Ok(())
}

#[test]
fn it_is_on_where_it_pays_and_the_environment_moves_or_stops_it() -> Test {
    let builds = child(|| Ok(queue().build(SPIN).map(drop)?));
    for (switch, kept) in [("", !driver_is("PoCL")), ("on", true), ("off", false)] {
        let cache = tempfile::tempdir()?;
        builds.run(&[("CL_HL_CACHE_DIR", cache.path().to_str().unwrap()), ("CL_HL_CACHE", switch)]);
        assert_eq!(files(cache.path()).len(), usize::from(kept), "{switch:?}");
    }
    Ok(())
}
