//! Runs the tests on each driver and platform, and says what ran and what was skipped.

mod debian;
pub mod drivers;
mod platforms;
mod setup;
mod tally;

use anyhow::{Result, ensure};
use setup::Setup;
use std::io::{BufRead, BufReader};
use std::time::Instant;
use tally::Tally;
use xtask::shell::{output, run};

#[derive(clap::Args)]
pub struct Options {
    /// Only these drivers or platforms.
    #[arg(long, value_delimiter = ',', value_parser = names())]
    driver: Vec<String>,
    /// Also current Mesa, OpenGL, Windows, AArch64 and AddressSanitizer. It needs x86-64 Linux
    /// with apt and user namespaces, and unpacks 4 GB into the build folder.
    #[arg(long, conflicts_with = "driver")]
    platforms: bool,
    /// Only the tests whose name has one of these.
    filters: Vec<String>,
}

fn names() -> clap::builder::PossibleValuesParser {
    drivers::NAMES.into_iter().chain(platforms::NAMES).into()
}

pub fn all(options: &Options) -> Result<()> {
    let is_named = |name: &str| options.driver.iter().any(|named| named == name);
    let mut drivers = Vec::new();
    for name in
        drivers::NAMES.into_iter().filter(|name| options.driver.is_empty() || is_named(name))
    {
        let setup = drivers::prepare(name)?;
        ensure!(setup.is_some() || !is_named(name), "cannot test on {name}");
        drivers.extend(setup);
    }
    let platforms = platforms::NAMES.into_iter().filter(|name| options.platforms || is_named(name));

    let (mut tallies, mut summary) = (Vec::new(), String::new());
    let mut test = |setup: &Setup| -> Result<()> {
        println!("\n===== {} =====", setup.name);
        run(&mut setup.build())?;
        let start = Instant::now();
        let tally = run_tests(setup, &options.filters)?;
        summary += &format!("{}, in {} s: {tally}\n", setup.name, start.elapsed().as_secs());
        tallies.push(tally);
        Ok(())
    };
    std::thread::scope(|scope| {
        // The drivers' tests often leave a core idle, so the platforms are built meanwhile.
        let prepared = scope.spawn(|| platforms.map(prepare_and_build).collect::<Result<Vec<_>>>());
        drivers.iter().try_for_each(&mut test)?;
        prepared.join().expect("no panic")?.iter().try_for_each(test)
    })?;
    println!("\n===== summary =====\n{summary}");

    ensure!(tallies.iter().all(|tally| tally.failed == 0), "some tests failed");
    let has_passed = |tally: &Tally| tally.passed() > 0;
    ensure!(tallies.iter().any(has_passed), "no test ran");
    ensure!(!options.filters.is_empty() || tallies.iter().all(has_passed), "a driver ran no test");
    // Whoever names some drivers knows that the others have tests of their own.
    let nowhere = tally::ran_nowhere(&tallies);
    ensure!(
        nowhere.is_empty() || !options.driver.is_empty(),
        "these tests ran on no driver, for lack of what they need: {nowhere:#?}"
    );
    Ok(())
}

fn prepare_and_build(platform: &'static str) -> Result<Setup> {
    let setup = platforms::prepare(platform)?;
    eprintln!("Building the tests for {platform}");
    output(&mut setup.build()).map(|_| setup)
}

fn run_tests(setup: &Setup, filters: &[String]) -> Result<Tally> {
    let skips = tempfile::NamedTempFile::new()?;
    let (printed, writer) = std::io::pipe()?;
    let mut command = setup.test(filters);
    command.env("CL_HL_TEST_SKIPS", skips.path()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn()?;
    // It holds the pipe open.
    drop(command);

    let mut tally = Tally::default();
    for line in BufReader::new(printed).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        println!("{line}");
        tally.read(&line);
    }
    tally.failed = tally.failed.max(usize::from(!child.wait()?.success()));
    tally.read_skips(&std::fs::read_to_string(skips.path())?);
    Ok(tally)
}
