//! How often the default intervals hold the true value, and how wide they are.
//!
//! `cargo bench --bench intervals [-- MODEL...]` takes models with no undefined constants in place
//! of the project's own. The properties ask for each label within 5, 10 and 20 steps or hours.

use std::path::Path;

use itertools::Itertools;
use tracemark::diagnostic::Source;
use tracemark::explore::ExploreOptions;
use tracemark::import::open_model;
use tracemark::pipeline::{Engine, Experiment, Subject, Truth};
use tracemark::simulate::{Length, Sampling};
use tracemark::syntax::{Expr, ExprKind, parse_properties};
use tracemark::{Constants, Method, Result, Silent, Size};

const OWN: [(&str, &[&str]); 4] = [
    ("prism-models/retry.pm", &[]),
    ("prism-models/slot.nm", &["r=3"]),
    ("prism-models/slot.nm", &["r=5"]),
    ("prism-models/cluster.sm", &["N=4"]),
];
const SIZES: [u64; 3] = [20_000, 200_000, 2_000_000];
const SEEDS: u64 = 10;
const STOP: f64 = 0.05;
/// The checker's own error.
const TOLERANCE: f64 = 1e-6;

fn main() -> Result<()> {
    let given = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect_vec();
    let models = match given.is_empty() {
        true => OWN.to_vec(),
        false => given.iter().map(|path| (path.as_str(), &[][..])).collect(),
    };
    println!(
        "| Model | {} |",
        SIZES
            .iter()
            .map(|size| format!("{}k", size / 1000))
            .format(" | ")
    );
    println!("|---|{}", "---|".repeat(SIZES.len()));
    for (path, constants) in models {
        let constants =
            &Constants::sweep(&constants.iter().map(ToString::to_string).collect_vec())?[0];
        let cells = measure(Path::new(path), constants)?;
        let name = format!(
            "{} {constants}",
            Path::new(path).file_stem().unwrap_or_default().display()
        );
        println!("| {} | {} |", name.trim_end(), cells.join(" | "));
    }
    Ok(())
}

fn measure(path: &Path, constants: &Constants) -> Result<Vec<String>> {
    let (file, options) = (open_model(path)?, ExploreOptions::default());
    let subject = Subject::new(path, &file, constants)?;
    let model = subject.build(&options, &Silent)?;
    let labels = model
        .labels
        .keys()
        .filter(|&name| name != "deadlock")
        .map(|name| Expr::from(ExprKind::Label(name.clone())));
    let operator = if model.inputs.is_some() { "Pmax" } else { "P" };
    let mut texts = labels
        .cartesian_product([5, 10, 20])
        .map(|(label, bound)| format!("{operator}=? [ F<={bound} {label} ];"));
    let properties = parse_properties(&Source::new("properties", texts.join("\n")))?;
    let experiment = Experiment::new(
        Truth::new(subject, &properties, &options, &Engine::Builtin, &Silent)?,
        &[],
    )?;
    let cell = |size| {
        let (mut covered, mut width, mut count) = (0.0, 0.0, 0.0);
        for seed in 1..=SEEDS {
            let sampling = Sampling {
                size: Size::Symbols(size),
                length: Length::geometric(STOP),
                seed,
            };
            let mut trial = experiment.trial(&sampling, &Method::default(), &Silent)?;
            experiment.add_intervals(&mut trial, &Method::default(), &Silent)?;
            for outcome in trial.outcomes {
                let (Some(Ok(truth)), Some(interval)) = (outcome.truth, outcome.interval) else {
                    panic!("{} has no interval", outcome.question.text)
                };
                let [truth, low, high] =
                    [truth, interval.low, interval.high].map(|it| it.ends().expect("a number").0);
                covered += f64::from((low - TOLERANCE..=high + TOLERANCE).contains(&truth));
                width += high - low;
                count += 1.0;
            }
        }
        Ok(format!(
            "{:.0}%, {:.4}",
            100.0 * covered / count,
            width / count
        ))
    };
    SIZES.into_iter().map(cell).collect()
}
