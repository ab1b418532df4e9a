//! How close the learners get to generated systems, beside an oracle that knows the true states.
//!
//! `cargo bench --bench accuracy [-- SEED]`; another seed gives other systems of the same families.

mod generate;
mod system;

use std::time::Instant;

use system::{STOP, System};
use tracemark::learn::{Epsilon, Method, learn};
use tracemark::progress::Silent;

const SEEDS: u64 = 3;
const TEST_SYMBOLS: usize = 50_000;
/// Added to both sides of a ratio of property errors, which are 0 where every output is sure to come.
const PROPERTY_FLOOR: f64 = 1e-4;
const ALERGIA: Method = Method::Alergia {
    epsilon: Epsilon::Fixed(0.05),
    aggregate: false,
};

/// Means over the seeds.
#[derive(Clone, Copy, Default)]
struct Figures {
    states: f64,
    seconds: f64,
    step: f64,
    property: f64,
}

/// The figures of the oracle, the evidence learner and ALERGIA.
fn measure(system: &System, symbols: usize, stop: f64) -> tracemark::Result<[Figures; 3]> {
    let mut all = [Figures::default(); 3];
    for seed in 0..SEEDS {
        let traces = system.sample(symbols, stop, seed);
        let fresh = system.sample(TEST_SYMBOLS, STOP, SEEDS + seed);
        for (figures, method) in all
            .iter_mut()
            .zip([None, Some(Method::Evidence), Some(ALERGIA)])
        {
            let began = Instant::now();
            let guess = match method {
                Some(method) => System::learned(&learn(&traces, &method, &Silent)?),
                None => system.oracle(&traces),
            };
            let share = (SEEDS as f64).recip();
            figures.seconds += share * began.elapsed().as_secs_f64();
            figures.states += share * guess.states.len() as f64;
            figures.step += share * system.step_error(&guess, &fresh);
            figures.property += share * system.property_error(&guess);
        }
    }
    Ok(all)
}

fn main() -> tracemark::Result<()> {
    let seed = std::env::args().find_map(|argument| argument.parse().ok());
    let systems = generate::suite(seed.unwrap_or(1));
    for (title, symbols, stop) in [
        ("20k symbols", 20_000, STOP),
        ("200k symbols", 200_000, STOP),
        ("one trace of 200k symbols", 200_000, 0.0),
    ] {
        println!("\n{title}; the learners' errors are multiples of the oracle's");
        let columns = "states    step property seconds";
        println!(
            "{:17}{:>17} | {:31} | alergia, epsilon 0.05",
            "", "oracle", "evidence"
        );
        println!("system    states     step property | {columns} | {columns}");
        let mut logarithms = [[0.0; 2]; 2];
        for (name, system) in &systems {
            let [oracle, learners @ ..] = measure(system, symbols, stop)?;
            print!(
                "{name:10}{:6} {:8.4} {:8.4}",
                system.states.len(),
                oracle.step,
                oracle.property
            );
            for (sums, learned) in logarithms.iter_mut().zip(learners) {
                let step = learned.step / oracle.step;
                let property =
                    (learned.property + PROPERTY_FLOOR) / (oracle.property + PROPERTY_FLOOR);
                print!(
                    " | {:6.0} {step:7.2} {property:8.2} {:7.2}",
                    learned.states, learned.seconds
                );
                *sums = [sums[0] + step.ln(), sums[1] + property.ln()];
            }
            println!();
        }
        print!("{:34}", "geometric mean");
        for sums in logarithms {
            let [step, property] = sums.map(|sum| (sum / systems.len() as f64).exp());
            print!(" | {:6} {step:7.2} {property:8.2} {:7}", "", "");
        }
        println!();
    }
    Ok(())
}
