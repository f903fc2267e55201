//! The examples, run as users run them.

use crate::support::*;
use image::{ImageEncoder, Rgba, RgbaImage};
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

/// What the command printed; or as an error, what it complained of.
fn run(command: &mut Command) -> std::result::Result<String, String> {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("{}: {}{}", output.status, text(&output.stdout), text(&output.stderr)))
    }
}

fn demo(input: &Path) -> std::result::Result<RgbaImage, String> {
    let output = input.with_file_name("out.png");
    let printed = run(Command::new(example("demo"))
        .arg(input)
        .arg("--output")
        .arg(&output)
        .args(["--sigma=1", "--gamma=2"]))?;
    assert!(
        printed.contains(Device::best().unwrap().name()) && printed.contains(" ms"),
        "{printed}"
    );
    Ok(image::open(output).unwrap().into_rgba8())
}

#[test]
fn the_demo_equals_a_blur_on_the_host() -> Test {
    let folder = tempfile::tempdir()?;
    let picture = RgbaImage::from_raw(23, 11, random(23 * 11 * 4, 1)).unwrap();
    // The name lies about the format, as a download's may.
    let input = folder.path().join("my photo.JPG");
    picture.save_with_format(&input, image::ImageFormat::Png)?;
    for (x, y, pixel) in demo(&input)?.enumerate_pixels() {
        let (mut sums, mut total) = ([0.0; 4], 0.0);
        for (dx, dy) in (-3..=3).flat_map(|dx| (-3..=3).map(move |dy| (dx, dy))) {
            let near = picture
                [(x.saturating_add_signed(dx).min(22), y.saturating_add_signed(dy).min(10))]
                .0
                .map(|channel| f64::from(channel) / 255.0);
            let weight = (-0.5 * f64::from(dx * dx + dy * dy)).exp();
            (0..4).for_each(|channel| {
                sums[channel] += weight * near[3] * if channel < 3 { near[channel] } else { 1.0 }
            });
            total += weight;
        }
        let expected = [0, 1, 2, 3].map(|channel| {
            255.0 * if channel < 3 { (sums[channel] / sums[3]).sqrt() } else { sums[3] / total }
        });
        assert!(
            pixel
                .0
                .iter()
                .zip(expected)
                .all(|(&got, expected)| (f64::from(got) - expected).abs() < 0.6),
            "{pixel:?} for {expected:?}"
        );
    }
    Ok(())
}

#[test]
fn the_demo_turns_a_photograph_upright_and_names_bad_input() -> Test {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("in.jpg");
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(std::fs::File::create(&input)?);
    // Exif's orientation 6: a quarter turn.
    encoder.set_exif_metadata(
        b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into(),
    )?;
    encoder.write_image(&[64; 3], 3, 1, image::ExtendedColorType::L8)?;
    assert_eq!(demo(&input)?, RgbaImage::from_pixel(1, 3, Rgba([128, 128, 128, 255])));
    refused(demo(&folder.path().join("out.png")), &["would replace the input"]);
    std::fs::write(&input, "no picture")?;
    refused(demo(&input), &["cannot read", "in.jpg"]);
    Ok(())
}

#[test]
fn the_devices_example_agrees_with_clinfo() -> Test {
    let theirs = Command::new("clinfo").arg("--raw").output();
    needs!(theirs.is_ok(), "clinfo");
    let facts = |text: &str| -> HashMap<String, String> {
        let lines = text.lines().filter_map(|line| line[line.find("CL_")?..].split_once(' '));
        lines
            .map(|(key, value)| {
                (key.to_owned(), value.split_whitespace().collect::<Vec<_>>().join(" "))
            })
            .collect()
    };
    let (ours, theirs) = (
        facts(&run(&mut Command::new(example("devices")))?),
        facts(&String::from_utf8_lossy(&theirs?.stdout)),
    );
    let mut compared = 0;
    for (key, ours, theirs) in
        ours.iter().filter_map(|(key, ours)| Some((key, ours, theirs.get(key)?)))
    {
        let as_ours = match &**theirs {
            // These move with the memory that is free, or differ between the platforms of one run.
            _ if key.contains("GLOBAL_MEM_SIZE")
                || key.starts_with("CL_PLATFORM") && driver_is("rusticl") =>
            {
                continue;
            }
            "CL_TRUE" => "true".into(),
            "CL_FALSE" => "false".into(),
            hex if hex.starts_with("0x") && ours.parse::<u64>().is_ok() => {
                u64::from_str_radix(&hex[2..], 16)?.to_string()
            }
            // Flags and codes: we print their names without the prefix, and clinfo leaves some out.
            names if names.starts_with("CL_") && !ours.starts_with('[') => {
                assert!(
                    names
                        .split(" | ")
                        .all(|theirs| ours.split(" | ").any(|ours| theirs.ends_with(ours))),
                    "{key}: {ours} for {names}"
                );
                ours.clone()
            }
            sizes if key.ends_with("ITEM_SIZES") => format!("[{}]", sizes.replace(' ', ", ")),
            // clinfo has forms of its own for lists, packed versions and UUIDs.
            _ if ours.starts_with(['[', '(']) || key.ends_with("NUMERIC_VERSION") => continue,
            text => text.into(),
        };
        assert_eq!(*ours, as_ours, "{key}");
        compared += 1;
    }
    assert!(compared >= 60, "{compared}");
    Ok(())
}

#[test]
fn the_stream_and_cl_core_examples_check_their_results() -> Test {
    assert!(
        run(Command::new(example("stream")).args(["--chunk=2", "--chunks=9"]))?
            .contains("the results are right")
    );
    assert!(run(&mut Command::new(example("saxpy")))?.contains("saxpy took"));
    Ok(())
}

/// Checks a picture of the Mandelbrot set against the host's, where the outcome is beyond doubt.
pub fn check_mandelbrot(path: &Path) -> Test {
    let picture = image::open(path)?.into_rgb8();
    for (x, y, pixel) in picture.enumerate_pixels() {
        let [real, imaginary] = [(x, -2.2), (y, -1.2)]
            .map(|(at, edge)| edge + f64::from(at) * 3.2 / f64::from(picture.width()));
        let is_black = pixel.0 == [0; 3];
        assert!(
            if (real + 0.1).hypot(imaginary) < 0.3 {
                is_black
            } else {
                real.hypot(imaginary) < 2.0 || !is_black
            },
            "{x}, {y}"
        );
    }
    Ok(())
}

#[test]
fn the_mandelbrot_example_uses_every_device() -> Test {
    let (folder, mut command) = (tempfile::tempdir()?, Command::new(example("mandelbrot")));
    let printed = run(command
        .args(["--width=50", "--limit=40"])
        .current_dir(&folder)
        .envs([three_devices()]))?;
    assert_eq!(
        printed.matches("% of the bands").count(),
        if driver_is("PoCL") && !is_wine() { 3 } else { Device::filter().all()?.len() },
        "{printed}"
    );
    check_mandelbrot(&folder.path().join("mandelbrot.png"))
}

#[test]
fn k_means_finds_the_clusters_that_the_points_were_drawn_from() -> Test {
    let printed = run(Command::new(example("kmeans")).args(["--points=300", "--clusters=3"]))?;
    let variance =
        printed.lines().find_map(|line| line.strip_prefix("Variance around the centres: "));
    let variance: f32 = variance.ok_or(printed.clone())?.parse()?;
    assert!(printed.contains("Settled") && (0.9..1.1).contains(&variance), "{printed}");
    Ok(())
}
