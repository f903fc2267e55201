//! Building, linking and binaries.

use crate::sources::value_of;
use crate::support::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, Mutex};

#[test]
fn failures_carry_the_log_and_the_kernels_that_exist() {
    let queue = queue();
    refused(queue.build("kernel void k() { undeclared = 1; }"), &["did not build", "undeclared"]);
    refused(
        queue.build("kernel void b() {} kernel void a() {}").unwrap().kernel("c\0"),
        &["no kernel", "a, b"],
    );
    refused(ProgramBuilder::new().build(queue.context()), &["needs a source"]);
}

#[test]
fn options_reach_the_compiler() -> Test {
    let queue = queue();
    let recipe = ProgramBuilder::new().source(
        "kernel void run(global int *x) { x[0] = RAW + sizeof(1.0) + __OPENCL_C_VERSION__; }",
    );
    let recipe = recipe
        .option(BuildOption::SinglePrecisionConstant)
        .language(Version::new(1, 1))
        .raw_options("-DRAW=1000");
    let program = recipe.devices(std::slice::from_ref(queue.device())).build(queue.context())?;
    assert_eq!(
        (value_of(&queue, &program)?, program.status(queue.device())?),
        (1114, BuildStatus::SUCCESS)
    );
    Ok(())
}

#[test]
fn a_faultless_source_has_no_warnings() -> Test {
    let source = format!("kernel void set(global int *x) {{ *x = {}; }}", std::process::id());
    assert_eq!(queue().build(&source)?.warnings(), "");
    Ok(())
}

#[test]
fn warnings_reach_the_log_crate() -> Test {
    struct Keep(Mutex<String>);
    impl log::Log for Keep {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            self.0.lock().unwrap().push_str(&record.args().to_string());
        }
        fn flush(&self) {}
    }
    static KEPT: Keep = Keep(Mutex::new(String::new()));
    let builds = child(|| {
        log::set_logger(&KEPT).map_err(|error| error.to_string())?;
        log::set_max_level(log::LevelFilter::Warn);
        let queue = queue();
        // A driver's own cache drops warnings, so the source is new to it.
        let source =
            format!("#warning mind the gap\nkernel void k{}(int a) {{}}", fastrand::u64(..));
        let program = queue.build(&source)?;
        assert!(
            KEPT.0.lock().unwrap().contains("mind the gap")
                && program.log(queue.device())?.contains("mind the gap")
        );
        refused(
            ProgramBuilder::new()
                .source(source)
                .option(BuildOption::WarningsAsErrors)
                .source("int f(void) { int x; x == 1; return 0; }")
                .build(queue.context()),
            &["error"],
        );
        Ok(())
    });
    needs!(!driver_is("rusticl") && !is_simulated(), "a compiler that reports warnings");
    builds.run(&[]);
    Ok(())
}

#[test]
fn objects_and_libraries_link() -> Test {
    needs!(Feature::Linker);
    let queue = queue();
    let context = queue.context();
    let compile = |source| ProgramBuilder::new().source(source).compile(context);
    let (math, main) = (
        compile("int answer(void) { return 42; }")?,
        compile("int answer(void); kernel void run(global int *x) { *x = answer(); }")?,
    );
    assert_eq!(value_of(&queue, &context.link(&[&main, &context.link_library(&[&math])?])?)?, 42);
    refused(compile("int f(void) { return nope; }"), &["nope"]);
    refused(context.link(&[]), &["needs objects"]);
    refused(crate::support::queue().context().link(&[&main]), &["another context"]);
    Ok(())
}

#[test]
fn a_kernel_without_parameters_costs_the_others_nothing() -> Test {
    needs!(Feature::Linker);
    let queue = queue();
    let recipe = ProgramBuilder::new()
        .source("kernel void idle() {} kernel void run(global int *x) { *x = 6; }");
    let (built, linked) = (
        recipe.build(queue.context())?,
        queue.context().link(&[&recipe.compile(queue.context())?])?,
    );
    refused(built.kernel("run")?.typed::<(Buffer<f32>,)>(), &["int*"]);
    for program in [built, linked] {
        // SAFETY: it does nothing.
        unsafe { queue.launch(&program.kernel("idle")?, 1, ())? };
        assert_eq!(value_of(&queue, &program)?, 6);
    }
    Ok(())
}

#[test]
fn a_binary_runs_in_another_context_with_its_count_checked() -> Test {
    let (first, second) = (queue(), queue());
    let binary =
        first.build("kernel void run(global int *x) { *x = 5; }")?.binary(first.device())?;
    // SAFETY: this driver has just written it.
    let program = unsafe {
        ProgramBuilder::new().build_binaries(second.context(), &[(second.device(), &binary)])
    }?;
    assert_eq!(value_of(&second, &program)?, 5);
    // SAFETY: it is refused.
    refused(unsafe { second.launch(&program.kernel("run")?, 1, ()) }, &["takes 1"]);
    Ok(())
}

#[test]
fn builds_run_on_several_threads_at_once() -> Test {
    needs!(threads);
    let queue = &queue();
    let build = |value: i32| {
        value_of(
            queue,
            &queue.build(&format!(
                "typedef int t; kernel void run(global t *x) {{ *x = {}; }}",
                value / 2
            ))?,
        )
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..6).map(|value| scope.spawn(move || build(value))).collect();
        assert_eq!(
            threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Result<Vec<_>>>()?,
            [0, 0, 1, 1, 2, 2]
        );
        Ok(())
    })
}

#[test]
fn a_program_may_have_no_kernel() -> Test {
    let (queue, cache) = (queue(), tempfile::tempdir()?);
    let recipe = ProgramBuilder::new().source("int f(void) { return 1; }").cache_dir(cache.path());
    let mut programs = vec![recipe.build(queue.context())?, recipe.build(queue.context())?];
    programs.push(queue.build("")?);
    if queue.device().supports(Feature::Linker) {
        programs.push(queue.context().link(&[&recipe.compile(queue.context())?])?);
    }
    for program in programs {
        assert!(program.kernel_names().is_empty());
        refused(program.kernel("f"), &["no kernel", "none"]);
    }
    Ok(())
}

#[test]
fn threads_that_ask_for_one_kept_program_build_it_once() -> Test {
    needs!(threads);
    let (queue, builds, start) = (queue(), AtomicUsize::new(0), Barrier::new(6));
    let ask = || {
        start.wait();
        let program = queue.context().keep_program("test", || {
            builds.fetch_add(1, Ordering::SeqCst);
            queue.build("kernel void run(global int *x) { *x = 8; }")
        });
        assert_eq!(value_of(&queue, &program.unwrap()).unwrap(), 8);
    };
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(ask))));
    assert_eq!(builds.into_inner(), 1);
    Ok(())
}

#[test]
fn threads_build_the_same_headers_from_memory_at_once() -> Test {
    needs!(threads);
    let queue = queue();
    let recipe = ProgramBuilder::new()
        .header("value.h", "#define VALUE 3")
        .source("#include \"value.h\"\nkernel void run(global int *x) { *x = VALUE; }")
        .cache(false);
    let build = || assert_eq!(value_of(&queue, &recipe.build(queue.context()).unwrap()), Ok(3));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(build))));
    Ok(())
}
