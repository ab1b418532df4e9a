//! The explicit model, for true and learned systems alike.

mod follow;

use std::borrow::Cow;

use indexmap::IndexMap;

pub(crate) use follow::{Follower, Translation};

use crate::diagnostic::Error;
use crate::ids::{Alphabet, Id, InputId, ModelKind, OutputId, StateId, StateSet};
use crate::semantics::Valuations;
use crate::sparse::Matrix;
use crate::syntax::Expr;

/// A Markov chain, MDP or CTMC with all its states listed.
#[derive(Clone, Debug)]
pub struct Model {
    /// Which of the three it is.
    pub kind: ModelKind,
    /// Probabilities, or rates in a CTMC. Every state has a row, and no row is empty.
    pub transitions: Matrix,
    /// Where it starts.
    pub initial: Initial,
    /// The labels by name. `"init"` is not listed: it follows from [`Model::initial`].
    pub labels: IndexMap<String, Label>,
    /// The reward structures, in order of declaration.
    pub rewards: Vec<RewardStructure>,
    /// The variables in each state, and the constants and formulas that properties may use.
    pub valuations: Valuations,
    /// The name of each choice, in an MDP.
    pub inputs: Option<Inputs>,
    /// The symbol that each state shows, in a learned model.
    pub outputs: Option<Outputs>,
    /// The data behind the probabilities, in a learned model.
    pub counts: Option<Counts>,
}

/// Where a model starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Initial {
    /// In any of these states, as in PRISM: a property has a value in each.
    States(Vec<StateId>),
    /// At random, as a learned model does: a property has its mean value.
    Distribution(Vec<(StateId, f64)>),
}

/// The states that carry a label.
#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    /// These, in increasing order.
    States(Vec<StateId>),
    /// Those whose variables satisfy a condition.
    Condition(Expr),
}

/// One `rewards ... endrewards`.
#[derive(Clone, Debug)]
pub struct RewardStructure {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its values, or the error that a property gets for using it.
    pub values: Result<Rewards, Error>,
}

/// Rewards in states and on choices. An empty vector stands for all zeros.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewards {
    /// For each state: the reward a step, or in a CTMC a unit of time.
    pub of_state: Vec<f64>,
    /// For each row: the expected reward of taking one transition of it.
    pub of_row: Vec<f64>,
}

/// The names of an MDP's choices.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    /// The text of each input.
    pub names: Alphabet<InputId>,
    /// The input of each row. The loop of a state with no way out has none.
    pub of_row: Vec<Option<InputId>>,
}

/// What the states of a learned model show.
#[derive(Clone, Debug, PartialEq)]
pub struct Outputs {
    /// The text of each output.
    pub names: Alphabet<OutputId>,
    /// The output of each state.
    pub of_state: Vec<OutputId>,
    /// Present where the end of a trace is an event.
    pub end: Option<End>,
}

/// The end of a trace, as an event.
#[derive(Clone, Debug, PartialEq)]
pub struct End {
    /// `end`, with underscores added if the traces use that symbol themselves.
    pub symbol: OutputId,
    /// The absorbing states that carry it: one that shows it or, in a CTMC, the last events.
    pub states: StateSet,
}

/// How often the traces took each part of a learned model.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    /// For each state of [`Initial::Distribution`]: the traces that began there.
    pub initial: Vec<u64>,
    /// For each entry of the matrix. A trace of an MDP ends before an input is chosen, so each
    /// row of a state has the same entry, with the same count, for the end.
    pub of_entry: Vec<u64>,
    /// For each state of a CTMC: the time spent in it before the counted transitions.
    pub time_in_state: Vec<f64>,
}

impl Model {
    /// A model with no labels, rewards, variables, symbols or counts yet.
    pub fn new(kind: ModelKind, transitions: Matrix, initial: Initial) -> Self {
        Self {
            kind,
            transitions,
            initial,
            labels: IndexMap::new(),
            rewards: Vec::new(),
            valuations: Valuations::default(),
            inputs: None,
            outputs: None,
            counts: None,
        }
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.transitions.state_count()
    }

    /// The number of transitions.
    pub fn transition_count(&self) -> usize {
        self.transitions.entry_count()
    }

    /// Whether no transition leaves a state.
    pub fn is_absorbing(&self, state: StateId) -> bool {
        self.transitions
            .successors(state)
            .iter()
            .all(|&target| target == state)
    }

    /// The input of a row of `state`, in an MDP. A choice with no name goes by its number.
    pub(crate) fn input_name(&self, state: StateId, row: usize) -> Option<Cow<'_, str>> {
        let named = self
            .inputs
            .as_ref()
            .and_then(|inputs| Some(inputs.names.name(inputs.of_row[row]?)));
        let number = || format!("choice.{}", row - self.transitions.rows(state).start + 1).into();
        (self.kind == ModelKind::Mdp).then(|| named.map_or_else(number, Cow::Borrowed))
    }

    /// Lets each state after which traces always ended loop on itself instead, as a state of a
    /// model does where its simulated traces end.
    pub(crate) fn rest_before_the_end(&mut self) {
        let Some(end) = self
            .outputs
            .as_ref()
            .and_then(|outputs| outputs.end.as_ref())
        else {
            return;
        };
        if self.kind == ModelKind::Ctmc {
            return;
        }
        let matrix = &self.transitions;
        let rows = |state: StateId| {
            let rests = matrix
                .successors(state)
                .iter()
                .all(|target| end.states.contains(target.index()));
            let entry = move |(target, weight): (StateId, f64)| {
                (if rests { state } else { target }.index(), weight)
            };
            matrix
                .rows(state)
                .map(move |row| matrix.entries(row).map(entry))
        };
        self.transitions = Matrix::from_rows(matrix.states().map(rows));
    }

    /// The states that carry one of its labels, in increasing order.
    #[doc(hidden)]
    pub fn labelled(&self, label: &Label) -> Result<Vec<StateId>, Error> {
        Ok(match label {
            Label::States(states) => states.clone(),
            Label::Condition(condition) => {
                let holding = self.valuations.satisfying(condition)?;
                holding.ones().map(StateId::new).collect()
            }
        })
    }

    /// [`Model::labelled`] for each of `labels`, without a pass over the states for each.
    pub(crate) fn each_labelled<'a>(
        &'a self,
        labels: impl Iterator<Item = &'a Label> + Clone,
    ) -> impl Iterator<Item = Result<Vec<StateId>, Error>> {
        let conditions = labels.clone().filter_map(|label| match label {
            Label::Condition(condition) => Some(condition),
            Label::States(_) => None,
        });
        // After a fault they go one by one, which shows whose it is.
        let together = self
            .valuations
            .satisfying_each(&conditions.collect::<Vec<_>>());
        let mut together = together.into_iter().flatten();
        labels.map(move |label| match label {
            Label::Condition(_) if let Some(states) = together.next() => Ok(states),
            _ => self.labelled(label),
        })
    }

    /// Makes each output, and the end, a label of the states that show it.
    #[doc(hidden)]
    pub fn label_outputs(&mut self) {
        let Some(outputs) = &self.outputs else { return };
        let names = outputs.names.iter().map(|(_, name)| name.to_owned());
        self.labels
            .extend(names.zip(outputs.states().into_iter().map(Label::States)));
    }
}

impl Outputs {
    /// For each output, the states that show it; for the end, those that carry it.
    pub(crate) fn states(&self) -> Vec<Vec<StateId>> {
        let mut showing = vec![Vec::new(); self.names.len()];
        for (state, output) in self.of_state.iter().enumerate() {
            showing[output.index()].push(StateId::new(state));
        }
        if let Some(end) = &self.end {
            showing[end.symbol.index()] = end.states.ones().map(StateId::new).collect();
        }
        showing
    }
}

impl Initial {
    /// The states in which the model can start.
    pub fn states(&self) -> Vec<StateId> {
        match self {
            Self::States(states) => states.clone(),
            Self::Distribution(weighted) => weighted.iter().map(|&(state, _)| state).collect(),
        }
    }
}
