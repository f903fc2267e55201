//! Source files as people save them, includes, and defines.

use crate::support::*;
use std::fs;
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

fn write(folder: &Path, name: &str, text: impl AsRef<[u8]>) {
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
    refused(queue.build_file(folder.path().join("absent.cl")), &["absent.cl", "No such file"]);
    refused(queue.build("kernel void k() {}\n/* open"), &["line 2", "never ends"]);
    Ok(())
}

#[test]
fn paths_stay_data() -> Test {
    let (queue, root) = (queue(), tempfile::tempdir()?);
    let folder = root.path().join("a \"b\" {c} -Dx 'é日本' \\ ??");
    write(&folder, "sub dir/first.h", "#include \"../second.h\"\n#include <memory/third.h>");
    write(&folder, "second.h", "#define TWO 2");
    let recipe = ProgramBuilder::new()
        .include_dir(&folder)
        .header("memory/third.h", "#include \"fourth.h\"")
        .header("memory/fourth.h", "#define VALUE (TWO + 40)");
    assert_eq!(value(&queue, recipe.clone().source("#include \"sub dir/first.h\""))?, 42);
    // An include by macro is the compiler's to find.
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
    assert!(matches!(failed, Err(Error::Build { .. })));
    refused(failed, &["bad.h:2:", "in_header", "main.cl:5:", "main.cl:9:"]);
    refused(queue.build("\n#include \"absent.h\""), &["source:2:", "cannot include absent.h"]);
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
    refused(value(&queue, recipe.source("#include \"loop.h\"")), &["loop.h", "includes itself"]);
    Ok(())
}

#[test]
fn shared_headers_cost_no_more_than_their_text_and_limits_are_refused() -> Test {
    let queue = queue();
    // Each level includes both headers of the next, so a naive expansion doubles at each.
    let ladder = |levels: usize, guarded: bool| {
        let names =
            (0..levels).flat_map(|level| ["a", "b"].map(|side| (level, format!("{side}{level}"))));
        let recipe = names.fold(ProgramBuilder::new(), |recipe, (level, name)| {
            let body = if level + 1 < levels {
                format!("#include \"a{0}\"\n#include \"b{0}\"", level + 1)
            } else {
                format!("#define VALUE 5 //{}", "-".repeat(9999))
            };
            recipe.header(
                &name,
                if guarded {
                    format!("#ifndef {name}\n#define {name}\n{body}\n#endif")
                } else {
                    body
                },
            )
        });
        value(&queue, recipe.source("#if 0\n#include \"a0\"\n#endif\n#include \"a0\""))
    };
    assert_eq!(ladder(60, true)?, 5);
    refused(ladder(250, true), &["more than 200 deep"]);
    refused(ladder(60, false), &["limit of 64 MiB"]);
    Ok(())
}
