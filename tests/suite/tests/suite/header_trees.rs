//! Random trees of headers mean the same through cl-hl as to the driver with plain `-I`.
//!
//! Each header adds terms to one sum, so the sum tells how often each part was included.

use crate::sources::{value_of, write};
use crate::support::*;
use cl_hl_source::{Recipe, Source, Tree};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use std::path::Path;

/// The main file, and then the headers. `src` and `lib` are the include folders.
const PATHS: [&str; 6] =
    ["src/main.cl", "src/one.h", "lib/two.h", "lib/three.h", "lib/sub/four.h", "src/sub/five.h"];

/// True and false ones on the driver's macros, and ones on macros that the headers change.
const CONDITIONS: [&str; 6] = [
    "ifdef M_PI_F",
    "ifndef CLK_LOCAL_MEM_FENCE",
    "if FLT_DIG > 3",
    "if CHAR_BIT == 7",
    "ifdef FLAG0",
    "if !defined(FLAG1)",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protection {
    None,
    Guard,
    PragmaAboveGuard,
    Once,
    OnceIf(&'static str),
    /// It looks like a guard, but the driver has defined the macro.
    DriversMacro,
}

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Relative,
    AngleBrackets,
    Macro,
    Stringified,
}

#[derive(Clone, Debug)]
enum Item {
    Term(i32),
    LineNumber,
    Define(usize),
    Undefine(usize),
    Include(usize, Spelling),
    Conditional(&'static str, Vec<Item>, Vec<Item>),
}

#[derive(Clone, Debug)]
struct Header {
    protection: Protection,
    items: Vec<Item>,
}

fn header() -> impl Strategy<Value = Header> {
    use Spelling::*;
    let spelling = select(&[Relative, AngleBrackets, Macro, Stringified]);
    let simple = prop_oneof![
        2 => (1..10_000).prop_map(Item::Term),
        1 => Just(Item::LineNumber),
        1 => (0..2usize).prop_map(Item::Define),
        1 => (0..2usize).prop_map(Item::Undefine),
        7 => (1..PATHS.len(), spelling).prop_map(|(target, how)| Item::Include(target, how)),
    ];
    let item = simple.prop_recursive(2, 6, 2, |inner| {
        (select(&CONDITIONS), vec(inner.clone(), 1..3), vec(inner, 0..2))
            .prop_map(|(condition, then, otherwise)| Item::Conditional(condition, then, otherwise))
    });
    let protection = prop_oneof![
        4 => select(&[Protection::Guard, Protection::PragmaAboveGuard, Protection::Once]),
        2 => select(&[Protection::None, Protection::DriversMacro]),
        1 => select(&CONDITIONS).prop_map(Protection::OnceIf),
    ];
    (protection, vec(item, 2..6)).prop_map(|(protection, items)| Header { protection, items })
}

impl Header {
    /// The text of file `index`, whose first term is `own_term`.
    fn text(&self, index: usize, own_term: i32) -> String {
        let body = format!("+ {own_term}\n{}", self.lines(index, &self.items));
        let guarded = |name: &str| format!("#ifndef {name}\n#define {name}\n{body}#endif\n");
        match self.protection {
            _ if index == 0 => format!(
                "#define TEXT(x) #x\n#define STR(x) TEXT(x)\nenum {{ VALUE = 0\n{body}}};\n\
                 kernel void run(global int *x) {{ *x = VALUE; }}\n"
            ),
            Protection::None => body,
            Protection::Guard => guarded(&format!("GUARD{index}")),
            Protection::PragmaAboveGuard => {
                format!("#pragma unknown\n{}", guarded(&format!("GUARD{index}")))
            }
            Protection::Once => format!("#pragma once\n{body}"),
            Protection::OnceIf(condition) => format!("#{condition}\n#pragma once\n#endif\n{body}"),
            Protection::DriversMacro => guarded("M_E_F"),
        }
    }

    fn lines(&self, index: usize, items: &[Item]) -> String {
        use Protection::{Guard, Once, PragmaAboveGuard};
        let ends_cycles = matches!(self.protection, Guard | PragmaAboveGuard | Once);
        let line = |item: &Item| match item {
            Item::Term(term) => format!("+ {term}\n"),
            Item::LineNumber => "+ __LINE__\n".into(),
            Item::Define(flag) => format!("#define FLAG{flag}\n"),
            Item::Undefine(flag) => format!("#undef FLAG{flag}\n"),
            Item::Include(target, _) if *target <= index && !ends_cycles => String::new(),
            Item::Include(target, spelling) => include(index, *target, *spelling),
            Item::Conditional(condition, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|items| self.lines(index, items));
                format!("#{condition}\n{then}#else\n{otherwise}#endif\n")
            }
        };
        items.iter().map(line).collect()
    }
}

fn include(from: usize, target: usize, spelling: Spelling) -> String {
    let (_, in_folder) = PATHS[target].split_once('/').unwrap();
    let to_root = "../".repeat(PATHS[from].matches('/').count());
    match spelling {
        Spelling::Relative => format!("#include \"{to_root}{}\"\n", PATHS[target]),
        Spelling::AngleBrackets => format!("#include <{in_folder}>\n"),
        Spelling::Macro => format!("#undef NEXT\n#define NEXT \"{in_folder}\"\n#include NEXT\n"),
        Spelling::Stringified => format!("#include STR({in_folder})\n"),
    }
}

/// The value of `source`, built by plain calls. The comment keeps the driver's cache out of it.
fn plain_value(queue: &Queue, source: &[u8], options: &str) -> Result<i32> {
    let comment = format!("\n// {}", fastrand::u64(..));
    let context = queue.context();
    let core = context.as_core().create_program_with_source(&[source, comment.as_bytes()])?;
    if core.build(&[], options).is_err() {
        let log = core.build_info(queue.device().as_core(), info::CL_PROGRAM_BUILD_LOG)?;
        return Err(Error::invalid(format_args!("the plain build with {options:?} failed: {log}")));
    }
    // SAFETY: it is not built again.
    value_of(queue, &unsafe { Program::from_core(context, core) }?)
}

/// Builds the tree in `root` in each way, and gives the value that all agree on.
fn agreed_value(queue: &Queue, root: &Path) -> Result<i32> {
    let [main, src, lib] = [PATHS[0], "src", "lib"].map(|name| root.join(name));
    let options = format!("-I {} -I {}", src.display(), lib.display());
    let expected = match is_wine() {
        // Its driver cannot open the files, so there is nothing better to compare with.
        true => pasted_value(queue, root)?,
        false => plain_value(queue, &std::fs::read(&main).unwrap(), &options)?,
    };
    let recipe = ProgramBuilder::new().file(main).include_dir(src).include_dir(lib);
    let program = recipe.cache_dir(root.join("cache")).build(queue.context())?;
    assert_eq!(value_of(queue, &program)?, expected);
    Ok(expected)
}

/// The value of the tree in `root` with its headers pasted in, as for a remote device.
fn pasted_value(queue: &Queue, root: &Path) -> Result<i32> {
    let recipe = Recipe {
        sources: vec![Source::File(root.join(PATHS[0]))],
        folders: vec![root.join("src"), root.join("lib")],
        ..Recipe::default()
    };
    let tree = Tree::read(recipe).unwrap();
    assert!(tree.is_reproducible());
    plain_value(queue, &tree.paste().unwrap(), "")
}

proptest! {
    // PoCL takes ten times as long for each build.
    #![proptest_config(ProptestConfig {
        max_shrink_iters: 10,
        ..seeded(if driver_is("PoCL") { 4 } else { 20 })
    })]
    #[test]
    fn each_agrees_with_the_driver_before_and_after_any_edit(headers in vec(header(), PATHS.len())) {
        let (queue, root) = (queue(), tempfile::tempdir()?);
        let save = |index: usize, own_term| {
            write(root.path(), PATHS[index], headers[index].text(index, own_term))
        };
        (0..PATHS.len()).for_each(|index| save(index, 10_000));
        prop_assert_eq!(agreed_value(&queue, root.path())?, pasted_value(&queue, root.path())?);
        for index in 0..PATHS.len() {
            save(index, 20_000);
            agreed_value(&queue, root.path())?;
        }
    }
}
