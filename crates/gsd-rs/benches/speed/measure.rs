//! Timing commands, and holding figures against their targets.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Instant;

use gsd_testkit::{Fixture, Ran};

pub const GSD: &str = env!("CARGO_BIN_EXE_gsd");

#[derive(Default)]
pub struct Targets {
    missed: Vec<String>,
}

impl Targets {
    pub fn at_most(&mut self, what: &str, found: f64, most: f64) {
        self.hold(format!("{what}: {found:.3}, at most {most}"), found <= most);
    }

    pub fn at_least(&mut self, what: &str, found: f64, least: f64) {
        self.hold(
            format!("{what}: {found:.1}, at least {least}"),
            found >= least,
        );
    }

    fn hold(&mut self, words: String, is_met: bool) {
        println!("{} {words}", if is_met { "met   " } else { "MISSED" });
        self.missed.extend((!is_met).then_some(words));
    }

    pub fn verdict(self) -> ExitCode {
        if self.missed.is_empty() {
            return ExitCode::SUCCESS;
        }
        println!("\nMissed:\n{}", self.missed.join("\n"));
        ExitCode::FAILURE
    }
}

/// Drops `gsd` from the page cache. A file that was just written is cached in large pieces, and a
/// process that touches one is charged for all of it.
pub fn read_gsd_afresh() {
    let file = fs::File::open(GSD).unwrap();
    file.sync_all().unwrap();
    rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

/// The path in `variable`. Without one, says that the part is left out.
pub fn given(variable: &str, what: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        println!("Not measured. Set {variable} to the absolute path of {what}.");
    }
    path
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

/// The wall time of a command that must succeed.
pub fn seconds(mut command: Command) -> f64 {
    let started = Instant::now();
    let output = command.output().expect("it can be started");
    let seconds = started.elapsed().as_secs_f64();
    Ran::from(output).exits(0);
    seconds
}

/// Something to time, and how often in each round.
pub type Rival<'a> = (usize, &'a dyn Fn() -> Command);

/// The median time of each. They take turns, so that a slow spell of the machine falls on all.
pub fn medians_ms<const N: usize>(rivals: [Rival; N]) -> [f64; N] {
    const ROUNDS: usize = 11;
    let mut times = rivals.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for ((runs, command), times) in rivals.iter().zip(&mut times) {
            times.extend((0..*runs).map(|_| 1000.0 * seconds(command())));
        }
    }
    times.map(median)
}

/// The wall time of a command, and the peak resident megabytes of its largest process.
pub fn seconds_and_megabytes(project: &Fixture, command: &Command) -> (f64, f64) {
    let (file, mut timed) = (
        project.root().join("peak"),
        project.program("/usr/bin/time"),
    );
    timed.args(["--format=%M", "--output"]).arg(&file);
    timed.arg(command.get_program()).args(command.get_args());
    let seconds = seconds(timed);
    let kibibytes: f64 = fs::read_to_string(file).unwrap().trim().parse().unwrap();
    (seconds, kibibytes * 1024.0 / 1e6)
}
