//! Wrong arguments are refused before the driver sees them, and right ones never are.

use crate::support::*;
use cl_hl::types::{Float3, Float4, Int4};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Point(f32, f32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tight {
    position: [f32; 3],
    velocity: [f32; 3],
    force: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Padded {
    position: Float3,
    velocity: Float3,
    force: Float3,
}

const TYPES: &str = "
    typedef float real;
    typedef float4 quad;
    typedef struct { float x, y; } Point;
    struct Body { float3 position, velocity, force; };
    struct Opaque;
    typedef enum { OFF, ON } mode;
    typedef global real *reals;
";

/// One kernel for each of these parameters, named by its place in the list.
const PARAMS: [&str; 20] = [
    "float a",
    "uint a",
    "global float *a",
    "local float *a",
    "global float4 *a",
    "global void *a",
    "global half *a",
    "constant int *a",
    "real a",
    "global real *a",
    "global Point *a",
    "struct Body a",
    "global struct Body *a",
    "mode a",
    "quad a",
    "global struct Opaque *a",
    "global float3 *a",
    "reals a",
    "signed char a",
    "unsigned a",
];

fn source() -> String {
    PARAMS.iter().enumerate().fold(TYPES.into(), |source, (index, param)| {
        format!("{source}kernel void k{index}({param}) {{}}\n")
    })
}

fn call<P>(queue: &Queue, program: &Program, param: &str, arg: impl Arg<P>) -> Result<()> {
    let kernel = program
        .kernel(&format!("k{}", PARAMS.iter().position(|known| *known == param).unwrap()))?;
    // SAFETY: these kernels do nothing. With no work-item, only the checks run.
    unsafe { queue.launch(&kernel, 0, (arg,)) }
}

fn check_all(queue: &Queue, program: &Program) -> Test {
    let bytes = queue.zeros::<u8>(36 * 16)?;
    let (floats, read_only) =
        (bytes.cast::<f32>()?, queue.buffer().flags(MemFlags::READ_ONLY).zeros::<f32>(4)?);
    macro_rules! calls {
        ($($param:literal, $arg:expr $(=> $parts:expr)?;)*) => {$({
            let (outcome, parts): (_, &[&[&str]]) = (call(queue, program, $param, $arg), &[$(&$parts)?]);
            match parts {
                [parts] => refused(outcome, parts),
                _ => outcome?,
            }
        })*};
    }
    calls! {
        "float a", 2.5f32;
        "float a", 2.5 => ["k0", "`float a`", "f64", "as f32", "Unchecked"];
        "float a", 1i32 => ["float", "i32"];
        "float a", Unchecked(1i32);
        "float a", &floats => ["a buffer of `f32`"];
        "uint a", 1 => ["uint", "i32", "as u32"];
        "uint a", 1usize => ["usize"];
        "unsigned a", 1u32;
        "signed char a", 1i8;
        "global float *a", 1u64 => ["a value of `u64`", "&Buffer<f32>"];
        "global float *a", &bytes.cast::<i32>()? => ["global float* a", "i32", "cast::<f32>"];
        "global float *a", Local::<f32>::new(1) => ["local memory"];
        "global float *a", &bytes;
        "global float *a", &read_only;
        "global float *a", &bytes.cast::<Point>()?;
        "global float *a", &bytes.cast::<Float4>()?;
        "global float *a", Null;
        "global float *a", None::<&Buffer<f32>>;
        "global float *a", Some(&floats);
        "local float *a", &floats => ["local float* a", "Local::<f32>::new"];
        "local float *a", Null => ["null"];
        "local float *a", Local::<i32>::new(1) => ["i32"];
        "global float4 *a", &floats;
        "global float4 *a", &bytes.cast::<[f32; 4]>()?;
        "global float4 *a", &bytes.cast::<Int4>()? => ["Int4", "float4"];
        "global float3 *a", &bytes.cast::<[f32; 3]>()? => ["12 bytes", "16 bytes"];
        "global void *a", &bytes.cast::<Tight>()?;
        "global half *a", &bytes.cast::<u16>()?;
        "global half *a", &floats => ["half"];
        "constant int *a", &bytes.cast::<i32>()?;
        "real a", 1f32;
        "real a", 1f64 => ["real", "`float`", "f64"];
        "real a", 1i32 => ["`float`", "i32"];
        "global real *a", &bytes.cast::<u32>()? => ["`float`", "u32"];
        "reals a", &floats;
        "reals a", &bytes.cast::<u32>()? => ["`float`", "u32"];
        "quad a", Float4::splat(1.0);
        "quad a", Int4::splat(1) => ["float4"];
        "global Point *a", &bytes.cast::<Point>()?;
        "global Point *a", &bytes.cast::<i32>()? => ["Point", "8 bytes", "i32"];
        "struct Body a", Padded::zeroed();
        "struct Body a", Tight::zeroed() => ["36 bytes", "48 bytes", "check_layout"];
        "global struct Body *a", &bytes.cast::<Tight>()? => ["36 bytes", "48 bytes"];
        "mode a", 1i32;
        "mode a", 1u32;
        "mode a", 1u8 => ["4 bytes"];
        "global struct Opaque *a", &floats;
    }
    Ok(())
}

#[test]
fn arguments_are_checked_fresh_and_from_the_cache() -> Test {
    let (queue, folder) = (queue(), tempfile::tempdir()?);
    let recipe =
        ProgramBuilder::new().source(source()).cache(!driver_is("PoCL")).cache_dir(folder.path());
    (0..2).try_for_each(|_| check_all(&queue, &recipe.build(queue.context())?))
}

#[test]
fn arguments_are_checked_after_compile_and_link() -> Test {
    needs!(Feature::Linker);
    let queue = queue();
    let other = ProgramBuilder::new()
        .source("typedef long real; real flip(real x) { return ~x; }")
        .compile(queue.context())?;
    let own = ProgramBuilder::new().source(source()).compile(queue.context())?;
    check_all(&queue, &queue.context().link(&[&other, &own])?)
}

#[test]
fn a_wrong_count_or_typed_signature_is_refused() -> Test {
    let queue = queue();
    let spin = kernel(&queue, SPIN);
    // SAFETY: it is refused.
    refused(unsafe { queue.launch(&spin, 1, (1u32,)) }, &["spin", "takes 2", "given 1"]);
    refused(spin.typed::<(Buffer<u32>,)>(), &["takes 2"]);
    refused(spin.typed::<(Buffer<u32>, f32)>(), &["argument 1", "uint n", "f32"]);
    assert_eq!(
        format!("{:?}", spin.typed::<(Buffer<u32>, u32)>()?),
        "kernel void spin(global uint* x, uint n)"
    );
    Ok(())
}

#[test]
fn tuples_reach_sixteen_arguments_and_lists_more() -> Test {
    let queue = queue();
    let summing = |count: usize| {
        let names: Vec<_> = (0..count).map(|index| format!("a{index}")).collect();
        kernel(
            &queue,
            &format!(
                "kernel void sum(global int *x, int {}) {{ *x = {}; }}",
                names.join(", int "),
                names.join(" + ")
            ),
        )
    };
    let out = queue.zeros::<i32>(1)?;
    // SAFETY: one work-item writes the one element.
    unsafe {
        queue.launch(&summing(15), 1, (&out, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))?
    };
    assert_eq!(queue.download(&out)?, [120]);
    let mut args = ArgList::new();
    (1..=20).fold(args.push(&out), |args, term: i32| args.push(term));
    args.set(20, 1000)?;
    refused(args.set(21, 0), &["out of bounds"]);
    // SAFETY: as above.
    unsafe { queue.launch(&summing(20), 1, &args)? };
    assert_eq!(queue.download(&out)?, [1190]);
    Ok(())
}

#[test]
fn field_offsets_are_checked_in_one_call() -> Test {
    let program = queue().build(&source())?;
    check_layout!(program, Padded as "struct Body" { position, velocity, force })?;
    refused(
        check_layout!(program, Tight as "struct Body" { position, force }),
        &["the size is 36 bytes in Rust and 48", "`force` is 24 bytes in Rust and 32"],
    );
    refused(program.check_layout::<Point>("Point", &[("z", 0)]), &["'z'"]);
    refused(program.check_layout::<Point>("Point); x(", &[]), &["no name"]);
    Ok(())
}

#[test]
fn only_programs_with_typedefs_build_twice_and_only_when_cold() {
    with_test_driver(|| {
        let (queue, folder) = (queue(), tempfile::tempdir()?);
        let builds = |source: &str, names: &[&str]| {
            let calls = test_driver::calls_in(|| {
                let program = ProgramBuilder::new()
                    .source(source)
                    .cache_dir(folder.path())
                    .build(queue.context())
                    .unwrap();
                names.iter().for_each(|name| drop(program.kernel(name).unwrap()));
            });
            calls.iter().filter(|call| **call == "clBuildProgram").count()
        };
        let typed = "typedef float real; typedef int whole; kernel void a(real x) {} kernel void b(whole x) {}";
        assert_eq!(
            [builds(SPIN, &["spin"]), builds(typed, &["a", "b"]), builds(typed, &["b", "a"])],
            [1, if driver_is("rusticl") { 3 } else { 2 }, 1]
        );
        Ok(())
    });
}
