//! What the simulator needs of a model, be it a program or a list of states.

use rand::{Rng, RngExt};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use super::survey::roams;
use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id, InputId, ModelKind, StateId};
use crate::model::{Initial, Model, Outputs};
use crate::observe::{Observation, Observer, Symbol};
use crate::semantics::{Drawn, Input, Successors, System};
use crate::trace::Ending;

pub(super) trait Dynamics: Sync {
    fn kind(&self) -> ModelKind;
    /// The length of a packed state.
    fn words(&self) -> usize;
    fn starts(&self) -> &Starts;
    /// Whether walks seldom return to a state, so that it would not pay to list its successors.
    fn roams(&self) -> bool;
    /// Fills `out`, which was cleared, with what a state shows and where it leads. If the model
    /// roams, that is one branch, drawn at random.
    fn expand(
        &self,
        state: &[u64],
        rng: &mut Xoshiro256PlusPlus,
        out: &mut Expansion,
    ) -> Result<()>;
}

/// The initial states, with their chances.
pub(super) struct Starts {
    states: Vec<u64>,
    cumulative: Vec<f64>,
}

impl Starts {
    fn new(states: Vec<u64>, weights: impl Iterator<Item = f64>) -> Self {
        let running = |sum: &mut f64, weight| {
            *sum += weight;
            Some(*sum)
        };
        Self {
            states,
            cumulative: weights.scan(0.0, running).collect(),
        }
    }

    pub(super) fn draw(&self, rng: &mut impl Rng) -> &[u64] {
        let (total, others) = self
            .cumulative
            .split_last()
            .expect("a model has an initial state");
        if others.is_empty() {
            return &self.states;
        }
        let point = rng.random::<f64>() * total;
        let words = self.states.len() / self.cumulative.len();
        &self.states[others.partition_point(|&sum| sum <= point) * words..][..words]
    }
}

/// One state, spelled out. Each thread reuses one.
#[derive(Default)]
pub(super) struct Expansion {
    pub symbol: Symbol,
    /// Present if a trace ends here. The state then needs no choices.
    pub ending: Option<Ending>,
    /// The input of each choice, and its number of branches.
    pub choices: Vec<(InputId, usize)>,
    pub weights: Vec<f64>,
    pub targets: Vec<u64>,
    /// The inputs of all states expanded so far.
    pub input_names: Alphabet<InputId>,
    known_inputs: FxHashMap<Input, InputId>,
    successors: Successors,
    drawn: Drawn,
}

impl Expansion {
    pub(super) fn clear(&mut self) {
        self.symbol.text.clear();
        self.ending = None;
        self.choices.clear();
        self.weights.clear();
        self.targets.clear();
    }

    fn add_choice(&mut self, system: &System, input: Option<Input>, branches: usize) {
        let input = input.map(|input| {
            let name = || self.input_names.intern(&system.input_name(input));
            *self.known_inputs.entry(input).or_insert_with(name)
        });
        self.choices.push((input.unwrap_or_default(), branches));
    }
}

pub(super) struct ProgramDynamics<'a> {
    system: &'a System,
    observer: Observer<'a>,
    starts: Starts,
    roams: bool,
}

impl<'a> ProgramDynamics<'a> {
    pub(super) fn new(system: &'a System, observation: &'a Observation) -> Result<Self> {
        let states = system.initial_states().flatten().copied().collect();
        let starts = Starts::new(states, system.initial_states().map(|_| 1.0));
        Ok(Self {
            system,
            observer: Observer::of_program(observation, system)?,
            roams: roams(system, &starts),
            starts,
        })
    }

    /// Gives whether the state is a deadlock, and whether it is absorbing.
    fn list_branches(&self, state: &[u64], out: &mut Expansion) -> Result<(bool, bool)> {
        self.system.successors(state, &mut out.successors)?;
        for choice in 0..out.successors.choice_count() {
            let branches = out.successors.weights(choice).len();
            out.add_choice(self.system, out.successors.input(choice), branches);
        }
        let (weights, targets) = out.successors.all_branches();
        out.weights.extend_from_slice(weights);
        out.targets.extend_from_slice(targets);
        Ok((
            out.successors.is_deadlock(),
            out.successors.is_absorbing(state),
        ))
    }

    /// The same, for one branch that has the weight of all.
    fn draw_branch(
        &self,
        state: &[u64],
        rng: &mut impl Rng,
        out: &mut Expansion,
    ) -> Result<(bool, bool)> {
        self.system.draw(state, rng, &mut out.drawn)?;
        out.add_choice(self.system, out.drawn.input, 1);
        out.weights.push(out.drawn.total_weight);
        out.targets.extend_from_slice(&out.drawn.target);
        Ok((out.drawn.total_weight == 0.0, out.drawn.is_absorbing))
    }
}

impl Dynamics for ProgramDynamics<'_> {
    fn kind(&self) -> ModelKind {
        self.system.kind()
    }

    fn words(&self) -> usize {
        self.system.words()
    }

    fn starts(&self) -> &Starts {
        &self.starts
    }

    fn roams(&self) -> bool {
        self.roams
    }

    fn expand(
        &self,
        state: &[u64],
        rng: &mut Xoshiro256PlusPlus,
        out: &mut Expansion,
    ) -> Result<()> {
        let (is_deadlock, is_absorbing) = match self.roams {
            true => self.draw_branch(state, rng, out)?,
            false => self.list_branches(state, out)?,
        };
        out.ending = is_absorbing.then_some(Ending::Absorbed);
        self.observer
            .spell_packed(state, is_deadlock, &mut out.symbol)
    }
}

/// A listed state is packed as its number.
pub(super) struct ListedDynamics<'a> {
    model: &'a Model,
    outputs: &'a Outputs,
    starts: Starts,
}

impl<'a> ListedDynamics<'a> {
    pub(super) fn new(model: &'a Model, outputs: &'a Outputs) -> Self {
        let states: Vec<u64> = model
            .initial
            .states()
            .iter()
            .map(|state| state.0.into())
            .collect();
        let starts = match &model.initial {
            Initial::States(all) => Starts::new(states, all.iter().map(|_| 1.0)),
            Initial::Distribution(weighted) => {
                Starts::new(states, weighted.iter().map(|&(_, weight)| weight))
            }
        };
        Self {
            model,
            outputs,
            starts,
        }
    }
}

impl Dynamics for ListedDynamics<'_> {
    fn kind(&self) -> ModelKind {
        self.model.kind
    }

    fn words(&self) -> usize {
        1
    }

    fn starts(&self) -> &Starts {
        &self.starts
    }

    fn roams(&self) -> bool {
        false
    }

    fn expand(&self, state: &[u64], _: &mut Xoshiro256PlusPlus, out: &mut Expansion) -> Result<()> {
        let state = StateId::new(state[0] as usize);
        let matrix = &self.model.transitions;
        out.symbol.text.push_str(
            self.outputs
                .names
                .name(self.outputs.of_state[state.index()]),
        );
        if self
            .outputs
            .end
            .as_ref()
            .is_some_and(|end| end.states.contains(state.index()))
        {
            out.ending = Some(Ending::Final);
        } else if self.model.is_absorbing(state) {
            out.ending = Some(Ending::Absorbed);
        } else {
            for row in matrix.rows(state) {
                let input = self
                    .model
                    .input_name(state, row)
                    .map(|name| out.input_names.intern(&name));
                out.choices
                    .push((input.unwrap_or_default(), matrix.positions(row).len()));
                out.weights
                    .extend(matrix.entries(row).map(|(_, weight)| weight));
                out.targets
                    .extend(matrix.entries(row).map(|(target, _)| u64::from(target.0)));
            }
        }
        Ok(())
    }
}
