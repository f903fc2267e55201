//! Source files as people save them, includes, and defines.

use crate::remote::{REMOTE, on_two_servers, run_client};
use crate::support::*;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

const MAIN: &str = "kernel void run(global int *x) { x[0] = VALUE; }\n";

pub fn value_of(queue: &Queue, program: &Program) -> Result<i32> {
    let x = queue.zeros::<i32>(1)?;
    // SAFETY: one work-item writes the one element.
    unsafe { queue.launch(&program.kernel("run")?, 1, (&x,))? };
    Ok(queue.download(&x)?[0])
}

fn value(queue: &Queue, recipe: ProgramBuilder) -> Result<i32> {
    value_of(queue, &recipe.source(MAIN).build(queue.context())?)
}

pub fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), text).unwrap();
}

#[test]
fn a_file_builds_however_it_was_saved() -> Test {
    let (queue, folder) = (queue(), tempfile::tempdir()?);
    let saved: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("{text}// no final newline \\").into(),
        |text| [b"// caf\xe9\n", text.as_bytes()].concat(),
    ];
    for save in saved {
        write(folder.path(), "value.h", save("#define VALUE \\\n 7\n"));
        write(folder.path(), "main.cl", save(&format!("#include \"value.h\"\n{MAIN}")));
        assert_eq!(value_of(&queue, &queue.build_file(folder.path().join("main.cl"))?)?, 7);
    }
    let utf16: Vec<u8> =
        "\u{feff}#define VALUE 7".encode_utf16().flat_map(u16::to_le_bytes).collect();
    write(folder.path(), "value.h", utf16);
    refused(queue.build_file(folder.path().join("main.cl")), &["value.h", "UTF-16", "UTF-8"]);
    refused(queue.build_file(folder.path().join("value.h")), &["value.h", "UTF-16"]);
    refused(queue.build_file(folder.path().join("absent.cl")), &["absent.cl", "os error 2"]);
    refused(queue.build("kernel void k() {}\n/* open"), &["source:2:", "unterminated"]);
    let absent = queue.build_file(folder.path().join("absent.cl")).unwrap_err();
    assert_eq!(absent.downcast_ref::<std::io::Error>().unwrap().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn paths_stay_data() -> Test {
    let (queue, root) = (queue(), tempfile::tempdir()?);
    let (folder, odd_name) = match cfg!(windows) {
        true => ("a {c} -Dx 'é日本' %PATH%", "odd 'name'.cl"),
        false => ("a \"b\" {c} -Dx 'é日本' \\ ??", "odd \"name\".cl"),
    };
    let folder = root.path().join(folder);
    write(&folder, "sub dir/first.h", "#include \"../second.h\"\n#include <memory/third.h>");
    write(&folder, "second.h", "#define TWO 2");
    let recipe = ProgramBuilder::new()
        .include_dir(&folder)
        .header("memory/third.h", "#include \"fourth.h\"")
        .header("memory/fourth.h", "#define VALUE (TWO + 40)");
    assert_eq!(value(&queue, recipe.clone().source("#include \"sub dir/first.h\""))?, 42);
    write(&folder, "main.cl", format!("#include \"sub dir/first.h\"\n{MAIN}"));
    write(&folder, odd_name, format!("#include \"sub dir/first.h\"\n{MAIN}"));
    for name in ["main.cl", odd_name] {
        let program = recipe.clone().file(folder.join(name)).build(queue.context())?;
        assert_eq!(value_of(&queue, &program)?, 42);
    }
    write(&folder, "bad.h", "\n#error here");
    let place = format!("{}:2:", folder.join("bad.h").display());
    refused(value(&queue, recipe.clone().source("#include <bad.h>")), &[&place]);
    assert_eq!(
        value(&queue, recipe.define_str("NAME", "sub dir/first.h").source("#include NAME"))?,
        42
    );
    Ok(())
}

#[test]
fn defines_stay_data() -> Test {
    let queue = queue();
    let recipe =
        ProgramBuilder::new().define("VALUE", 0).define("SUM(a, b)", "((a) + // why\n (b))");
    assert_eq!(
        value(&queue, recipe.clone().define("VALUE", "SUM('\"', ' ') + ((int[]){1, 2})[1]"))?,
        68
    );
    let text = "a \"b\" {c}\\ é\n??/ -DX */";
    let copy = recipe.clone().define_str("TEXT", text).source("constant char text[] = TEXT; kernel void copy(global char *x) { x[get_global_id(0)] = text[get_global_id(0)]; }");
    let out = queue.zeros::<u8>(text.len())?;
    // SAFETY: each work-item copies its own byte.
    unsafe { queue.launch(&copy.build(queue.context())?.kernel("copy")?, text.len(), (&out,))? };
    assert_eq!(queue.download(&out)?, text.as_bytes());
    refused(value(&queue, recipe.clone().define("A B", 1)), &["\"A B\"", "name"]);
    refused(value(&queue, recipe.clone().define("A", "1 /*")), &["open comment"]);
    refused(value(&queue, recipe.define("A", "1 \\")), &["backslash"]);
    Ok(())
}

#[test]
fn messages_point_at_the_users_file_and_line() -> Test {
    let (queue, folder) = (queue(), tempfile::tempdir()?);
    write(folder.path(), "good.h", "// one\n// two\n// three\n");
    write(folder.path(), "bad.h", "\nint f(void) { return in_header; }\n");
    write(
        folder.path(),
        "main.cl",
        "#if 0\n#include \"good.h\"\n#endif\n#include \"bad.h\"\nint g(void) { return in_main; }\n#if 0\n#include \"good.h\"\n#endif\nint h(void) { return later; }",
    );
    let failed = ProgramBuilder::new()
        .define("A", 1)
        .file(folder.path().join("main.cl"))
        .build(queue.context());
    assert_matches!(failed, Err(Error::Build { .. }));
    refused(failed, &["bad.h:2:", "in_header", "main.cl:5:", "main.cl:9:"]);
    refused(queue.build("\n#include \"absent.h\""), &["source:2:", "absent.h", "not found"]);
    let windows_path = r"C:\new\main.cl";
    for (text, place) in [("\n#error here", ":2:"), ("#include \"empty.h\"\n\n#error here", ":3:")]
    {
        let recipe = ProgramBuilder::new().header("empty.h", "").named_source(windows_path, text);
        refused(recipe.build(queue.context()), &[&format!("{windows_path}{place}")]);
    }
    let recipe = ProgramBuilder::new().header("lib/bad.h", "\n\n#error here");
    let message = value(&queue, recipe.source("#include <lib/bad.h>")).unwrap_err().to_string();
    assert!(message.contains("lib/bad.h:3:") && !message.contains("cl-hl"), "{message}");
    Ok(())
}

#[test]
fn conditions_and_guards_mean_what_they_mean_to_a_compiler() -> Test {
    let queue = queue();
    let recipe = ProgramBuilder::new()
        .header("once.h", "#pragma once\n#include \"guarded.h\"\nenum { ONE = 1 };")
        .header("guarded.h", "#ifndef G\n#define G\n#include \"once.h\"\n#define TEN 10\n#endif")
        .header("again.h", "+ 100")
        .header("loop.h", "#include \"loop.h\"");
    let body = "#if 0\n#include \"once.h\"\n#include \"absent.h\"\n#include <stdio.h>\n#else\n#include \"once.h\"\n#endif\n#include \"once.h\"
        #undef G\n#undef TEN\n#include \"guarded.h\"\n/*\n#include \"loop.h\"\n*/ enum { VALUE = ONE + TEN\n#include \"again.h\"\n#include \"again.h\"\n};";
    assert_eq!(value(&queue, recipe.clone().source(body))?, 211);
    let own_header = "#pragma once\n#include \"own.h\"\nenum { VALUE = 6 };";
    let both = recipe.clone().header("own.h", own_header).named_source("own.h", own_header);
    assert_eq!(value(&queue, both)?, 6);
    refused(value(&queue, recipe.source("#include \"loop.h\"")), &["loop.h", "nested too deeply"]);
    Ok(())
}

/// Sources that mean something else, or nothing, to whoever judges their conditions in advance.
fn check_hard_includes(queue: &Queue, folder: &Path) -> Test {
    write(folder, "pi.h", "#ifndef M_PI_F\n#define M_PI_F 3.14f\n#include \"guarded.h\"\n#endif");
    write(folder, "guarded.h", "#ifndef GUARDED\n#define GUARDED\n+ 1\n#endif");
    write(folder, "not_once.h", "#ifdef NEVER\n#pragma once\n#endif\n+ 1");
    write(folder, "once.h", "#pragma once\n+ 1");
    write(folder, "open_comment.h", "/* never closed");
    write(folder, "open_condition.h", "#endif\n#if 1");
    write(folder, "no_text.h", "\0\0");
    let one_more_level = "#ifndef ONE\n#define ONE\n#elif !defined(TWO)\n#define TWO\n\
        #elif !defined(THREE)\n#define THREE\n#else\n#define DONE\n#endif";
    let itself = format!("+ 1\n{one_more_level}\n#ifndef DONE\n#include \"itself.h\"\n#endif");
    write(folder, "itself.h", itself);
    let all: String = (0..24).map(|index| format!("#include \"all/{index}.h\"\n")).collect();
    for index in 0..24 {
        let guarded = format!("#ifndef H{index}\n#define H{index}\n{all}+ 1\n#endif");
        write(folder, &format!("all/{index}.h"), format!("#pragma unknown\n{guarded}"));
    }
    for (text, expected) in [
        ("#include \"pi.h\"\n#include \"guarded.h\"", 1),
        ("#include \"not_once.h\"\n#include \"not_once.h\"", 2),
        ("#line 500\n#include \"once.h\"\n+ __LINE__", 502),
        ("#include \"itself.h\"", 4),
        ("#include \"once.h\"\n#define NAME <once.h>\n#include NAME", 1),
        ("#include \"once.h\"\n#include <all/../once.h>", 1),
        ("#if 0\n#include \"open_comment.h\"\n#include \"open_condition.h\"\n#endif", 0),
        ("#if 0\n#include \"no_text.h\"\n#endif\n#include \"once.h\"", 1),
        ("#if __has_include(\"once.h\") && !__has_include(<absent.h>)\n+ 3\n#endif", 3),
        (
            "#define N \"pi.h\"\n#ifdef M_PI_F\n#undef N\n#define N \"once.h\"\n#endif\n#include N",
            1,
        ),
        (&all, 24),
    ] {
        write(folder, "main.cl", format!("enum {{ VALUE = 0\n{text}\n}};\n{MAIN}"));
        let recipe = ProgramBuilder::new().file(folder.join("main.cl"));
        let program =
            recipe.raw_options(format!("-I {}", folder.display())).build(queue.context())?;
        assert_eq!(value_of(queue, &program)?, expected, "{text}");
    }
    write(folder, "latin1.h", b"enum { VALUE = (uchar)'\xe9' + sizeof(\"\xe9\") };");
    let latin1 = ProgramBuilder::new().include_dir(folder).source("#include \"latin1.h\"");
    if driver_is("NVIDIA") {
        refused(value(queue, latin1), &["latin1.h:1:", "encoding"]);
    } else {
        assert_eq!(value(queue, latin1)?, 0xe9 + 2);
    }
    Ok(())
}

#[test]
fn only_the_compiler_judges_conditions() -> Test {
    check_hard_includes(&queue(), tempfile::tempdir()?.path())
}

#[test]
fn includes_reach_a_server_that_cannot_see_the_files() -> Test {
    let client = child(|| {
        let queue = Queue::on(&Device::all()?[0])?;
        let folder = std::path::PathBuf::from(std::env::var("HIDDEN_FOLDER")?);
        check_hard_includes(&queue, &folder)?;
        let on_server = format!("#include \"{}/once.h\"", folder.display());
        let plain = queue.context().as_core().create_program_with_source(&[&on_server])?;
        assert!(plain.build(&[], "").is_err());
        let log = plain.build_info(queue.device().as_core(), info::CL_PROGRAM_BUILD_LOG)?;
        assert!(log.contains("not found"), "the server sees the files: {log}");

        write(&folder, "bad.h", "\n#error here");
        let recipe = ProgramBuilder::new().include_dir(&folder).header("v.h", "#define VALUE 9");
        assert_eq!(value(&queue, recipe.clone().source("#include \"v.h\""))?, 9);
        refused(value(&queue, recipe.source("#include \"bad.h\"")), &["bad.h:2:"]);
        Ok(())
    });
    let start = on_two_servers().unwrap_or_default();
    needs!(!start.is_empty(), REMOTE);
    let folder = tempfile::tempdir()?;
    let mut command = client.command(&Vec::from_iter(start.iter().map(String::as_str)));
    let printed = run_client(command.env("HIDDEN_FOLDER", folder.path()));
    assert!(printed.contains("the child's body ran"), "{printed}");
    Ok(())
}

#[test]
fn digit_separators_start_no_literal() -> Test {
    needs!(driver_is("Intel"), "C++ for OpenCL");
    let recipe =
        ProgramBuilder::new().raw_options("-cl-std=CLC++").header("v.h", "#define VALUE n");
    let source = "constant int n = 1'000; constant char text[] = \"'/*\";\n#include \"v.h\"";
    assert_eq!(value(&queue(), recipe.source(source))?, 1000);
    Ok(())
}

#[test]
fn the_working_folder_hides_no_header_and_no_temporary_file_is_left_or_needed() -> Test {
    let builds = child(|| {
        let queue = queue();
        let includes = |name: &str| ProgramBuilder::new().source(format!("#include \"{name}\""));
        assert_eq!(value(&queue, includes("value.h"))?, 1);
        assert_eq!(value(&queue, includes("value.h").include_dir("folder"))?, 2);
        assert_eq!(value(&queue, includes("value.h").header("value.h", "#define VALUE 3"))?, 3);
        assert_eq!(value(&queue, includes("../up.h").header("../up.h", "#define VALUE 4"))?, 4);
        let within_condition = ProgramBuilder::new().header("value.h", "#define VALUE 6");
        let parts = ["#ifdef M_PI_F", "#include \"value.h\"", "#endif"];
        assert_eq!(
            value(&queue, parts.into_iter().fold(within_condition, |it, part| it.source(part)))?,
            6
        );
        assert_eq!(value(&queue, includes("/v.h").header("/v.h", "#define VALUE 5"))?, 5);
        assert_eq!(value(&queue, includes("value.h").raw_options("-I folder"))?, 1);
        assert_eq!(value_of(&queue, &queue.build_file("folder/main.cl")?)?, 2);
        refused(value(&queue, includes("bad.h").header("bad.h", "#error here")), &["bad.h:1:"]);
        Ok(())
    });
    let root = tempfile::tempdir()?;
    write(root.path(), "value.h", "#define VALUE 1");
    write(root.path(), "folder/value.h", "#define VALUE 2");
    write(root.path(), "folder/main.cl", format!("#include \"value.h\"\n{MAIN}"));
    for name in ["plain", "with space", "absent"] {
        let temporary = root.path().join(name);
        if name != "absent" {
            fs::create_dir(&temporary)?;
        }
        let mut command = builds.command(&[]);
        succeeded(command.current_dir(&root).env("TMPDIR", &temporary).env("CL_HL_CACHE", "off"));
        let is_ours = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().contains("cl-hl");
        assert_eq!(
            fs::read_dir(temporary).into_iter().flatten().flatten().filter(is_ours).count(),
            0
        );
    }
    Ok(())
}

#[test]
fn a_float_is_defined_with_its_type_and_value() -> Test {
    let queue = queue();
    let singles = [2.0, 0.1, -0.0, 1e-45, f32::MAX, 7.038531e-26, f32::NEG_INFINITY, f32::NAN];
    let doubles = [2.0, 0.1, -1e300, 5e-324, f64::INFINITY, f64::NAN];
    /// The size and the value of each of `values` as a macro, which is a constant expression.
    fn on_device<T: Pod + std::fmt::Display>(
        queue: &Queue,
        c_type: &str,
        values: &[T],
    ) -> Result<Vec<T>> {
        let mut recipe = ProgramBuilder::new().define("T", c_type);
        let mut body = String::new();
        for (index, value) in values.iter().enumerate() {
            let checked = format!("sizeof(V{index}) == sizeof(T) ? V{index} : 7");
            recipe = recipe.define(format!("V{index}"), value);
            recipe = recipe.source(format!("constant T v{index} = {checked};"));
            body += &format!("x[{index}] = v{index};");
        }
        let program = recipe.source(format!("kernel void run(global T *x) {{ {body} }}"));
        let out = queue.zeros::<T>(values.len())?;
        // SAFETY: one work-item writes each element.
        unsafe { queue.launch(&program.build(queue.context())?.kernel("run")?, 1, (&out,))? };
        queue.download(&out)
    }
    // `Debug` tells any two floats apart, and prints every NaN alike.
    assert_eq!(format!("{:?}", on_device(&queue, "float", &singles)?), format!("{singles:?}"));
    if queue.device().supports(Feature::Fp64) {
        assert_eq!(format!("{:?}", on_device(&queue, "double", &doubles)?), format!("{doubles:?}"));
    }
    let recipe = ProgramBuilder::new()
        .define("DX", 2.0f32)
        .define("N", 4usize)
        .define("WORDS", format_args!("{} + {}", 1, 2))
        .define("JOIN(a, b)", "a##b")
        .define("VECTOR(n)", "JOIN(float, n)")
        .source("#if N == 4\n#define VALUE 1 / DX * 200 + sizeof(VECTOR(N)) + WORDS\n#endif");
    assert_eq!(value(&queue, recipe)?, 119);
    Ok(())
}

#[test]
fn a_half_is_defined_as_a_half() -> Test {
    needs!(Feature::Fp16);
    let recipe = ProgramBuilder::new()
        .define("H", types::f16::from_f32(0.1))
        .source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define VALUE as_ushort(H)");
    assert_eq!(value(&queue(), recipe)?, i32::from(types::f16::from_f32(0.1).to_bits()));
    Ok(())
}
