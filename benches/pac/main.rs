//! How often each mode of `pac` misses by more than epsilon.

mod trials;

use std::process::ExitCode;

use tracemark::report::{Cell, Table};
use trials::{DELTA, EPSILON, Outcome};

const REPETITIONS: u64 = 500;

fn main() -> tracemark::Result<ExitCode> {
    println!("{REPETITIONS} repetitions with epsilon {EPSILON}");
    let (mut misses, mut status) = (Table::default(), ExitCode::SUCCESS);
    for case in trials::cases() {
        eprintln!("{} on {}", case.mode, case.name);
        let outcomes = case.repeat(REPETITIONS);
        let mean =
            |of: fn(&Outcome) -> f64| outcomes.iter().map(of).sum::<f64>() / REPETITIONS as f64;
        let missed = mean(|outcome| f64::from(outcome.error > EPSILON || !outcome.is_covered));
        let worst = outcomes
            .iter()
            .map(|outcome| outcome.error)
            .fold(0.0, f64::max);
        if missed > DELTA {
            status = ExitCode::FAILURE;
        }
        misses.push([
            ("mode", Cell::from(case.mode.to_string())),
            ("system", case.name.into()),
            (
                "mean events",
                mean(|outcome| outcome.events as f64).round().into(),
            ),
            ("largest error", worst.into()),
            ("share missed", missed.into()),
            ("delta", DELTA.into()),
        ]);
    }
    misses.write_text(&mut std::io::stdout())?;
    Ok(status)
}
