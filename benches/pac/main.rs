//! How often each mode of `pac` misses by more than epsilon, and the slides' table of events.

mod trials;

use std::process::ExitCode;

use tracemark::pac::slides_table;
use tracemark::progress::Silent;
use tracemark::report::{Cell, Table};
use trials::{DELTA, EPSILON, Outcome};

const REPETITIONS: u64 = 500;

/// `cargo bench --bench pac -- events`, or `misses`, runs one half.
fn main() -> tracemark::Result<ExitCode> {
    let skips = |other: &str| std::env::args().any(|argument| argument == other);
    if !skips("misses") {
        events()?;
    }
    if skips("events") {
        Ok(ExitCode::SUCCESS)
    } else {
        misses()
    }
}

fn events() -> tracemark::Result<()> {
    let mut needed = Table::default();
    for row in slides_table(false, 0, &Silent)? {
        needed.push([
            ("system", Cell::from(row.system)),
            ("mode", row.mode.to_string().into()),
            ("slides", row.theirs.into()),
            ("ours", row.ours.into()),
            ("deviation", row.deviation.into()),
            ("from formula", Cell::Bool(row.from_formula)),
        ]);
    }
    needed.write_text(&mut std::io::stdout())
}

fn misses() -> tracemark::Result<ExitCode> {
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
