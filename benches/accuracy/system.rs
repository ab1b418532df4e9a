//! Systems whose successors differ in output, their traces, and the errors of a guess at them.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::{Id, InputId, ModelKind, OutputId};
use tracemark::model::Model;
use tracemark::trace::{Ending, Trace, Traces};

/// For each next output: the next state and its probability.
pub type Row = BTreeMap<usize, (usize, f64)>;

#[derive(Clone, Debug, Default)]
pub struct State {
    pub output: usize,
    /// By input. A chain has only input 0.
    pub rows: BTreeMap<usize, Row>,
    /// The exit rate, in a CTMC.
    pub rate: f64,
}

#[derive(Clone, Debug)]
pub struct System {
    pub kind: ModelKind,
    pub start: usize,
    pub states: Vec<State>,
}

/// The chance that a trace is cut after a step.
pub const STOP: f64 = 0.05;

/// The inputs, outputs and delays of a trace's steps.
fn steps<'a>(trace: Trace<'a>) -> impl Iterator<Item = (usize, usize, f64)> + 'a {
    trace.outputs[1..]
        .iter()
        .enumerate()
        .map(move |(at, output)| {
            let input = trace.inputs.get(at).map_or(0, |input| input.index());
            (
                input,
                output.index(),
                trace.delays.get(at).copied().unwrap_or(0.0),
            )
        })
}

impl System {
    /// Reads a model that was learned from [`System::sample`].
    pub fn learned(model: &Model) -> Self {
        let outputs = model.outputs.as_ref().expect("a learned model");
        let number = |name: &str| name[1..].parse::<usize>().expect("a numbered symbol");
        let output = |state: usize| number(outputs.names.name(outputs.of_state[state]));
        let matrix = &model.transitions;
        let states = matrix.states().map(|state| {
            let mut learned = State {
                output: output(state.index()),
                ..State::default()
            };
            for row in matrix.rows(state) {
                let input = model.inputs.as_ref().map_or(Some(0), |inputs| {
                    inputs.of_row[row].map(|input| number(inputs.names.name(input)))
                });
                let rate: f64 = matrix.entries(row).map(|(_, weight)| weight).sum();
                let entries = matrix
                    .entries(row)
                    .map(|(to, weight)| (output(to.index()), (to.index(), weight / rate)));
                learned
                    .rows
                    .extend(input.map(|input| (input, entries.collect())));
                learned.rate = rate;
            }
            learned
        });
        Self {
            kind: model.kind,
            start: model.initial.states()[0].index(),
            states: states.collect(),
        }
    }

    pub fn is_absorbing(&self, state: usize) -> bool {
        let mut entries = self.states[state].rows.values().flat_map(Row::values);
        entries.all(|&(target, _)| target == state)
    }

    fn output_count(&self) -> usize {
        self.states
            .iter()
            .map(|state| state.output + 1)
            .max()
            .unwrap_or(0)
    }

    /// Uniform inputs. A trace is cut at random, or on entering a state that it cannot leave.
    pub fn sample(&self, symbols: usize, stop: f64, seed: u64) -> Traces {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut traces = Traces::new(self.kind);
        for output in 0..self.output_count() {
            traces.output_names.intern(&format!("o{output}"));
        }
        let inputs = self.states.iter().flat_map(|state| state.rows.keys()).max();
        for input in 0..=inputs.copied().unwrap_or(0) {
            traces.input_names.intern(&format!("i{input}"));
        }
        let absorbing: Vec<_> = (0..self.states.len())
            .map(|state| self.is_absorbing(state))
            .collect();
        while traces.symbol_count() < symbols {
            let mut state = &self.states[self.start];
            let (mut outputs, mut inputs, mut delays) =
                (vec![OutputId::new(state.output)], Vec::new(), Vec::new());
            loop {
                let choice = rng.random_range(0..state.rows.len());
                let (&input, row) = state.rows.iter().nth(choice).expect("within the rows");
                let mut left: f64 = rng.random();
                let mut next = 0;
                for &(target, probability) in row.values() {
                    if left >= 0.0 {
                        next = target;
                    }
                    left -= probability;
                }
                match self.kind {
                    ModelKind::Dtmc => {}
                    ModelKind::Mdp => inputs.push(InputId::new(input)),
                    ModelKind::Ctmc => delays.push(-(1.0 - rng.random::<f64>()).ln() / state.rate),
                }
                state = &self.states[next];
                outputs.push(OutputId::new(state.output));
                if absorbing[next]
                    || rng.random_bool(stop)
                    || traces.symbol_count() + outputs.len() >= symbols
                {
                    break;
                }
            }
            traces.push(Trace {
                outputs: &outputs,
                inputs: &inputs,
                delays: &delays,
                ending: Ending::Cut,
            });
        }
        traces
    }

    /// Knows the true states, and takes probabilities and rates from the traces.
    pub fn oracle(&self, traces: &Traces) -> Self {
        let blank = |state: &State| State {
            output: state.output,
            ..State::default()
        };
        let mut states: Vec<_> = self.states.iter().map(blank).collect();
        let mut times = vec![0.0; states.len()];
        for trace in traces.iter() {
            let mut state = self.start;
            for (input, output, delay) in steps(trace) {
                let target = self.states[state].rows[&input][&output].0;
                states[state]
                    .rows
                    .entry(input)
                    .or_default()
                    .entry(output)
                    .or_insert((target, 0.0))
                    .1 += 1.0;
                times[state] += delay;
                state = target;
            }
        }
        for (state, time) in states.iter_mut().zip(times) {
            for row in state.rows.values_mut() {
                let total: f64 = row.values().map(|&(_, count)| count).sum();
                row.values_mut().for_each(|(_, count)| *count /= total);
                state.rate = total / time;
            }
        }
        Self { states, ..*self }
    }

    /// The mean total-variation distance between the true and the guessed next step (in a CTMC: one
    /// minus the product of the overlaps of next output and of delay), along fresh traces. It is 1
    /// for each step that the guess cannot follow.
    pub fn step_error(&self, guess: &Self, traces: &Traces) -> f64 {
        let mut error = 0.0;
        for trace in traces.iter() {
            let (mut state, mut guessed) =
                (&self.states[self.start], Some(&guess.states[guess.start]));
            for (input, output, _) in steps(trace) {
                let (row, guessed_row) = (
                    &state.rows[&input],
                    guessed.and_then(|state| state.rows.get(&input)),
                );
                let entry = |output| guessed_row.and_then(|row| row.get(&output));
                let mut shared: f64 = row
                    .iter()
                    .filter_map(|(&output, &(_, p))| Some(p.min(entry(output)?.1)))
                    .sum();
                if let (ModelKind::Ctmc, Some(guessed), Some(_)) = (self.kind, guessed, guessed_row)
                {
                    shared *= exponential_overlap(state.rate, guessed.rate);
                }
                error += 1.0 - shared;
                guessed = entry(output).map(|&(target, _)| &guess.states[target]);
                state = &self.states[row[&output].0];
            }
        }
        error / (traces.symbol_count() - traces.len()) as f64
    }

    /// The mean absolute error of `Pmax=? [ F<=k o ]` over all outputs and k = 5, 10 and 20 steps.
    pub fn property_error(&self, guess: &Self) -> f64 {
        let goals = 0..self.output_count();
        let pairs = goals
            .clone()
            .flat_map(|goal| self.reach(goal).into_iter().zip(guess.reach(goal)));
        pairs
            .map(|(truth, guess)| (truth - guess).abs())
            .sum::<f64>()
            / (3 * goals.len()) as f64
    }

    fn reach(&self, goal: usize) -> [f64; 3] {
        let mut values: Vec<_> = self
            .states
            .iter()
            .map(|state| f64::from(state.output == goal))
            .collect();
        [5, 5, 10].map(|more| {
            for _ in 0..more {
                let mean = |row: &Row| row.values().map(|&(target, p)| p * values[target]).sum();
                let best = |state: &State| {
                    state
                        .rows
                        .values()
                        .map(mean)
                        .fold(f64::from(state.output == goal), f64::max)
                };
                values = self.states.iter().map(best).collect();
            }
            values[self.start]
        })
    }
}

/// The area under both of two exponential densities.
fn exponential_overlap(a: f64, b: f64) -> f64 {
    let ratio = a.min(b) / a.max(b);
    if ratio == 1.0 {
        1.0
    } else {
        1.0 - (1.0 - ratio) * ratio.powf(ratio / (1.0 - ratio))
    }
}
