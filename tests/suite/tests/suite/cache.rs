//! The disk cache is never stale, and never hands a driver a damaged binary.

use crate::sources::value_of;
use crate::support::*;
use std::fs;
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
fn includes_by_macro_or_option_are_cached_and_never_stale() {
    with_test_driver(|| {
        let (queue, cache, sources) = (queue(), tempfile::tempdir()?, tempfile::tempdir()?);
        let with_header = |text: &str| recipe(cache.path()).header("value.h", text);
        let folder = sources.path().display();
        let by_macro = "#define TEXT(x) #x\n#define STR(x) TEXT(x)\n#include STR(FOLDER/real.h)";
        let for_host = "#ifdef HOST\n#include <stdexcept>\n#endif\n#include \"real.h\"";
        for recipe in [
            with_header(by_macro).define("FOLDER", &folder),
            with_header(by_macro).raw_options(format!("-D FOLDER={folder}")),
            with_header("#include \"real.h\"").raw_options(format!("-I {folder}")),
            with_header(for_host).include_dir(sources.path()),
        ] {
            for value in [1, 2] {
                fs::write(sources.path().join("real.h"), format!("#define VALUE {value}"))?;
                let twice = [build(&queue, &recipe), build(&queue, &recipe)];
                assert_eq!(twice, [(value, false), (value, true)]);
            }
        }
        Ok(())
    });
}

#[test]
fn what_cannot_be_traced_is_built_each_time() {
    with_test_driver(|| {
        needs!(no_wine);
        let (queue, cache, sources) = (queue(), tempfile::tempdir()?, tempfile::tempdir()?);
        let recipe = recipe(cache.path()).include_dir(sources.path()).language(Version::new(1, 2));
        let by_drivers_macro = recipe.clone().header(
            "value.h",
            "#define TEXT(x) #x\n#define STR(x) TEXT(x)\n#include STR(__OPENCL_C_VERSION__.h)",
        );
        for value in [1, 2] {
            fs::write(sources.path().join("120.h"), format!("#define VALUE {value}"))?;
            assert_eq!(build(&queue, &by_drivers_macro), (value, false));
        }
        let by_clock = recipe.header("value.h", "#define VALUE V[7]").raw_options("-DV=__TIME__");
        let (first_digit, _) = build(&queue, &by_clock);
        let is_fresh = |_| {
            std::thread::sleep(std::time::Duration::from_millis(1100));
            build(&queue, &by_clock).0 != first_digit
        };
        assert!((0..3).any(is_fresh));
        assert!(files(cache.path()).is_empty());
        Ok(())
    });
}

#[test]
fn a_drivers_own_cache_sees_the_same_build_each_time() {
    with_test_driver(|| {
        let (queue, sources) = (queue(), tempfile::tempdir()?);
        let folder = sources.path().join("with space");
        fs::create_dir(&folder)?;
        fs::write(folder.join("real.h"), "#define VALUE 1")?;
        let recipe = recipe(&folder).cache(false).include_dir(&folder);
        let recipe = recipe.header("value.h", "#define NAME \"real.h\"\n#include NAME");
        let given_to_driver = || -> Result<_> {
            let program = recipe.build(queue.context())?;
            // SAFETY: it is only asked about.
            let core = unsafe { program.as_core() };
            let options =
                core.build_info(queue.device().as_core(), info::CL_PROGRAM_BUILD_OPTIONS)?;
            Ok((core.info(info::CL_PROGRAM_SOURCE)?, options))
        };
        assert_eq!(given_to_driver()?, given_to_driver()?);
        Ok(())
    });
}

#[test]
fn a_file_that_changes_during_its_build_is_not_cached() {
    with_test_driver(|| {
        needs!(no_wine);
        let (queue, cache, sources) = (queue(), tempfile::tempdir()?, tempfile::tempdir()?);
        let header = sources.path().join("value.h");
        fs::write(&header, "#define VALUE 1")?;
        test_driver::intercept(move |call| {
            if call.name == "clBuildProgram" {
                fs::write(&header, "#define VALUE 2").unwrap();
            }
            None
        });
        assert_eq!(build(&queue, &recipe(cache.path()).include_dir(sources.path())), (2, false));
        assert!(files(cache.path()).is_empty());
        Ok(())
    });
}

#[test]
fn options_from_the_environment_count() -> Test {
    let prints_value = child(|| {
        let queue = queue();
        let recipe = ProgramBuilder::new().source(MAIN).cache(true);
        println!("value {}", value_of(&queue, &recipe.build(queue.context())?)?);
        Ok(())
    });
    let variables = [
        ("Intel", "OPENCL_PROGRAM_COMPILE_OPTIONS"),
        ("PoCL", "POCL_EXTRA_BUILD_FLAGS"),
        ("Oclgrind", "OCLGRIND_BUILD_OPTIONS"),
    ];
    let variable = variables.iter().find(|(driver, _)| driver_is(driver)).map_or("", |it| it.1);
    needs!(!variable.is_empty() && !is_wine(), "a variable with options for the compiler");
    let (cache, sources) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for (value, extra) in [(1, 10), (1, 20), (2, 20)] {
        fs::write(sources.path().join("value.h"), format!("#define VALUE {value}"))?;
        let options = format!("-DEXTRA={extra} -I {}", sources.path().display());
        let printed = prints_value
            .run(&[(variable, &options), ("CL_HL_CACHE_DIR", cache.path().to_str().unwrap())]);
        assert!(printed.contains(&format!("value {}\n", value + extra)), "{printed}");
    }
    Ok(())
}

#[test]
fn a_damaged_or_foreign_entry_never_reaches_the_driver() {
    with_test_driver(|| {
        let (queue, cache) = (queue(), tempfile::tempdir()?);
        let recipe = recipe(cache.path()).header("value.h", "#define VALUE 1");
        build(&queue, &recipe);
        let [entry] = &files(cache.path())[..] else { panic!("one entry") };
        let whole = fs::read(entry)?;
        let mut flipped = whole.clone();
        flipped[whole.len() * 3 / 4] ^= 1;
        for damaged in [&whole[..whole.len() - 1], &whole[..20], &[], &flipped] {
            fs::write(entry, damaged)?;
            assert_eq!(build(&queue, &recipe), (1, false));
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
            assert_eq!([mode(entry), mode(entry.parent().unwrap())], [0o600, 0o700]);
            fs::set_permissions(entry, fs::Permissions::from_mode(0o666))?;
            assert_eq!([build(&queue, &recipe), build(&queue, &recipe)], [(1, false), (1, true)]);
        }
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
