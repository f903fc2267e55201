//! What a run of the tests printed, and what follows from several runs.

use std::collections::{BTreeMap, BTreeSet};

/// How Oclgrind's reports on a kernel start.
const COMPLAINTS: [&str; 5] =
    ["Invalid read", "Invalid write", "data race", "Work-group divergence", "Unaligned address"];

#[derive(Default)]
pub struct Tally {
    /// The tests that ended well, the skipped ones among them.
    ended: usize,
    pub failed: usize,
    started: BTreeSet<String>,
    /// What each skipped test needs.
    skipped: BTreeMap<String, String>,
}

impl Tally {
    /// Takes a line that cargo or a test printed.
    pub fn read(&mut self, line: &str) {
        let count = |label: &str| {
            line.split_once(label)
                .and_then(|(before, _)| before.rsplit(' ').next()?.parse::<usize>().ok())
                .unwrap_or(0)
        };
        if line.starts_with("test result:") {
            self.ended += count(" passed");
            self.failed += count(" failed");
        } else if let Some((before, _)) = line.split_once(" ... ") {
            // A driver's own output can come first on the line.
            self.started.extend(before.rsplit_once("test ").map(|(_, name)| name.into()));
        }
        self.failed += usize::from(COMPLAINTS.iter().any(|complaint| line.contains(complaint)));
    }

    /// Takes the file in which the tests noted their skips: a name, a tab and a need on each line.
    pub fn read_skips(&mut self, text: &str) {
        let skips = text.lines().filter_map(|line| line.split_once('\t'));
        self.skipped.extend(skips.map(|(test, need)| (test.into(), need.into())));
    }

    pub fn passed(&self) -> usize {
        self.ended.saturating_sub(self.skipped.len())
    }

    fn ran(&self, test: &str) -> bool {
        self.started.contains(test) && !self.skipped.contains_key(test)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let skipped = self.skipped.len();
        write!(f, "{} passed, {} failed, {skipped} skipped", self.passed(), self.failed)?;
        let mut by_need = BTreeMap::<&str, Vec<&str>>::new();
        for (test, need) in &self.skipped {
            by_need.entry(need).or_default().push(test);
        }
        by_need
            .iter()
            .try_for_each(|(need, tests)| write!(f, "\n    without {need}: {}", tests.join(", ")))
    }
}

/// The tests that some run skipped and none ran, each with what it needs.
pub fn ran_nowhere(tallies: &[Tally]) -> BTreeMap<&String, &String> {
    let skipped = tallies.iter().flat_map(|tally| &tally.skipped);
    skipped.filter(|(test, _)| !tallies.iter().any(|tally| tally.ran(test))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(printed: &str, skips: &str) -> Tally {
        let mut tally = Tally::default();
        printed.lines().for_each(|line| tally.read(line));
        tally.read_skips(skips);
        tally
    }

    #[test]
    fn a_test_that_one_run_skips_and_the_others_leave_out_ran_nowhere() {
        let both = "test a::b ... ok\ntest a::c ... ok\ntest result: ok. 2 passed; 0 failed;";
        let runs = [
            tally(both, "a::b\timages\na::c\tpipes\n"),
            tally(
                "a driver's remark test a::c ... more\nok\ntest result: ok. 1 passed; 0 failed;",
                "",
            ),
        ];
        assert_eq!(runs.each_ref().map(Tally::passed), [0, 1]);
        assert_eq!(format!("{:?}", ran_nowhere(&runs)), r#"{"a::b": "images"}"#);
    }

    #[test]
    fn a_complaint_of_oclgrinds_is_a_failure() {
        assert_eq!(tally("Read-write data race at global memory address 0x1", "").failed, 1);
    }
}
