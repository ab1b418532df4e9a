//! How likely each trace is under a model, and which of its steps is the least likely.
//!
//! This is the scaled forward algorithm of hidden Markov models, so the model need not be
//! deterministic. If it is, the belief is a single state.

use rayon::prelude::*;

use crate::diagnostic::{Error, Result};
use crate::ids::{Id, InputId, ModelKind, OutputId, StateId};
use crate::model::{End, Follower, Model, Translation};
use crate::progress::Progress;
use crate::trace::{Ending, Trace, Traces};

/// The traces that a thread scores between two reports of progress.
const CHUNK: usize = 256;

/// What a model makes of one trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The natural logarithm of its probability, given its inputs; in a CTMC, of its density.
    /// Minus infinity if it is impossible.
    pub log_likelihood: f64,
    /// Its first impossible step, or else the first of its least likely ones. Step 0 is the first
    /// output, and the step after the last output is the end.
    pub step: usize,
    /// The logarithm of that step's probability, given the steps before it. In a CTMC, that is the
    /// probability of this output after at least this delay.
    pub step_log_probability: f64,
    /// Why that step is impossible, if it is.
    pub obstacle: Option<Obstacle>,
}

/// Why a step is impossible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// No state of the model shows the output.
    UnknownOutput,
    /// The output cannot come at this point.
    MisplacedOutput,
    /// The model has no such input at this point.
    Input,
    /// The trace cannot end at this point.
    End,
}

/// Scores each trace. Its end counts if it is [`Ending::Final`] and the model has an end.
pub fn score(model: &Model, traces: &Traces, progress: &dyn Progress) -> Result<Vec<Score>> {
    if model.kind != traces.kind() {
        let (model, traces) = (model.kind, traces.kind());
        return Err(Error::new(format!(
            "the model is of kind {model}, and the traces of kind {traces}"
        )));
    }
    let follower = Follower::new(model)?;
    let matrix = &model.transitions;
    let timed_rows = (0..matrix.row_count()).filter(|_| model.kind == ModelKind::Ctmc);
    let scorer = Scorer {
        model,
        end: model
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.end.as_ref()),
        symbols: follower.translate(traces),
        follower,
        exit_rates: timed_rows
            .map(|row| matrix.weights()[matrix.positions(row)].iter().sum())
            .collect(),
    };
    progress.stage("scoring", Some(traces.len() as u64));
    let mut scores = vec![Score::CERTAIN; traces.len()];
    scores
        .par_chunks_mut(CHUNK)
        .enumerate()
        .for_each(|(chunk, scores)| {
            let mut belief = Belief::default();
            for (index, score) in (chunk * CHUNK..).zip(scores.iter_mut()) {
                *score = scorer.score(traces.get(index), &mut belief);
            }
            progress.advance(scores.len() as u64);
        });
    Ok(scores)
}

impl Score {
    const CERTAIN: Self = Self {
        log_likelihood: 0.0,
        step: 0,
        step_log_probability: 0.0,
        obstacle: None,
    };
}

/// The logarithms of what a step contributes to the likelihood, and of its probability. They
/// differ only in a CTMC.
struct Chance {
    likelihood: f64,
    probability: f64,
}

/// The states that the trace so far may be in, with probabilities that sum to 1.
#[derive(Default)]
struct Belief {
    states: Vec<(StateId, f64)>,
    next: Vec<(StateId, f64)>,
}

impl Belief {
    /// Makes the weighted states of `next` the belief, and returns the logarithm of their weight.
    fn advance(&mut self, or_else: Obstacle) -> Result<f64, Obstacle> {
        let total: f64 = self.next.iter().map(|&(_, weight)| weight).sum();
        self.next.sort_by_key(|&(state, _)| state);
        let merged = self.next.chunk_by(|a, b| a.0 == b.0);
        self.states.clear();
        self.states.extend(merged.map(|same| {
            (
                same[0].0,
                same.iter().map(|&(_, weight)| weight).sum::<f64>() / total,
            )
        }));
        self.next.clear();
        if total > 0.0 {
            Ok(total.ln())
        } else {
            Err(or_else)
        }
    }
}

struct Scorer<'a> {
    model: &'a Model,
    end: Option<&'a End>,
    follower: Follower<'a>,
    symbols: Translation,
    /// For each row of a CTMC.
    exit_rates: Vec<f64>,
}

impl Scorer<'_> {
    fn score(&self, trace: Trace<'_>, belief: &mut Belief) -> Score {
        let end = self.end.filter(|_| trace.ending == Ending::Final);
        let mut score = Score::CERTAIN;
        for step in 0..trace.outputs.len() + usize::from(end.is_some()) {
            let chance = match end {
                Some(end) if step == trace.outputs.len() => {
                    self.finish(end, belief).map(Chance::untimed)
                }
                _ => self.step(trace, step, belief),
            };
            let chance = match chance {
                Ok(chance) => chance,
                Err(obstacle) => {
                    let never = f64::NEG_INFINITY;
                    return Score {
                        log_likelihood: never,
                        step,
                        step_log_probability: never,
                        obstacle: Some(obstacle),
                    };
                }
            };
            score.log_likelihood += chance.likelihood;
            if chance.probability < score.step_log_probability {
                (score.step, score.step_log_probability) = (step, chance.probability);
            }
        }
        score
    }

    fn step(&self, trace: Trace<'_>, step: usize, belief: &mut Belief) -> Result<Chance, Obstacle> {
        let output = self
            .symbols
            .output(trace.outputs[step])
            .ok_or(Obstacle::UnknownOutput)?;
        let Some(before) = step.checked_sub(1) else {
            belief.next.extend(self.follower.starts(output));
            return belief
                .advance(Obstacle::MisplacedOutput)
                .map(Chance::untimed);
        };
        if let Some(&delay) = trace.delays.get(before) {
            return self.timed_step(delay, output, belief);
        }
        let input: Option<InputId> = trace
            .inputs
            .get(before)
            .and_then(|&input| self.symbols.input(input));
        let mut obstacle = Obstacle::Input;
        for &(state, weight) in &belief.states {
            if let Some(row) = self.follower.row(state, input) {
                obstacle = Obstacle::MisplacedOutput;
                belief.next.extend(self.moves(row, output, weight));
            }
        }
        belief.advance(obstacle).map(Chance::untimed)
    }

    /// A jump at rate `r` from a state that is left at rate `e` has the density `r exp(-e delay)`.
    fn timed_step(
        &self,
        delay: f64,
        output: OutputId,
        belief: &mut Belief,
    ) -> Result<Chance, Obstacle> {
        // A CTMC has one row a state. The loop of a state in which traces end is no step.
        let goes_on = |state: StateId| {
            self.end
                .is_none_or(|end| !end.states.contains(state.index()))
        };
        let can_show = |state: StateId| {
            self.follower
                .entries(state.index(), output)
                .next()
                .is_some()
        };
        belief
            .states
            .retain(|&(state, weight)| weight > 0.0 && goes_on(state) && can_show(state));
        let exit_rate = |state: StateId| self.exit_rates[state.index()];
        // The factor of the slowest state stays a logarithm, as it can be too small for a number.
        let slowest = belief
            .states
            .iter()
            .map(|&(state, _)| exit_rate(state))
            .fold(f64::INFINITY, f64::min);
        let mut probability = 0.0;
        for &(state, weight) in &belief.states {
            let stayed = weight * ((slowest - exit_rate(state)) * delay).exp();
            for (target, density) in self.moves(state.index(), output, stayed) {
                probability += density / exit_rate(state);
                belief.next.push((target, density));
            }
        }
        let density = belief.advance(Obstacle::MisplacedOutput)?;
        Ok(Chance {
            likelihood: density - slowest * delay,
            probability: probability.ln() - slowest * delay,
        })
    }

    /// In a CTMC the last output's own state carries the end. Elsewhere the end is one more step,
    /// which is the same under each input.
    fn finish(&self, end: &End, belief: &mut Belief) -> Result<f64, Obstacle> {
        for &(state, weight) in &belief.states {
            if end.states.contains(state.index()) {
                belief.next.push((state, weight));
            } else if self.model.kind != ModelKind::Ctmc {
                let row = self.model.transitions.rows(state).start;
                belief.next.extend(self.moves(row, end.symbol, weight));
            }
        }
        belief.advance(Obstacle::End)
    }

    fn moves(
        &self,
        row: usize,
        output: OutputId,
        weight: f64,
    ) -> impl Iterator<Item = (StateId, f64)> {
        let matrix = &self.model.transitions;
        self.follower
            .entries(row, output)
            .map(move |at| (matrix.targets()[at], weight * matrix.weights()[at]))
    }
}

impl Chance {
    fn untimed(probability: f64) -> Self {
        Self {
            likelihood: probability,
            probability,
        }
    }
}
