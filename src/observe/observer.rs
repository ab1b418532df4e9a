//! The symbol of a state.

use std::fmt::Write;

use super::{Feature, Observation};
use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id, StateId, StateSet};
use crate::model::{Model, Outputs};
use crate::semantics::{Compiled, Scope, System};
use crate::syntax::{ExprKind, Value};

/// Stands between the parts of a symbol.
pub(super) const JOINER: char = '&';
/// The symbol of a state that shows nothing.
const NOTHING: &str = "none";

enum Reader<'a> {
    Output(&'a Outputs),
    Member(StateSet),
    Deadlock,
    Condition(Compiled),
    Value(Compiled),
}

/// An [`Observation`], compiled for one model.
pub(crate) struct Observer<'a> {
    scope: &'a Scope,
    /// Each feature, with the text that stands for it in a symbol.
    readers: Vec<(Reader<'a>, String)>,
    nothing: String,
}

impl<'a> Observer<'a> {
    pub(crate) fn of_program(observation: &Observation, system: &'a System) -> Result<Self> {
        Self::new(observation, system.scope(), None, |name| {
            match system.labels().get(name) {
                Some(condition) => system.scope().condition(condition).map(Reader::Condition),
                None => Ok(Reader::Deadlock),
            }
        })
    }

    fn of_model(observation: &Observation, model: &'a Model) -> Result<Self> {
        let label = |name: &str| {
            let states = model.labelled(&model.labels[name])?;
            Ok(Reader::Member(states.into_iter().map(Id::index).collect()))
        };
        Self::new(
            observation,
            model.valuations.scope(),
            model.outputs.as_ref(),
            label,
        )
    }

    fn new(
        observation: &Observation,
        scope: &'a Scope,
        outputs: Option<&'a Outputs>,
        label: impl Fn(&str) -> Result<Reader<'a>>,
    ) -> Result<Self> {
        let reader = |feature: &Feature| {
            Ok(match feature {
                Feature::Output => (
                    Reader::Output(outputs.expect("chosen for this model")),
                    String::new(),
                ),
                Feature::Label(name) => (label(name)?, name.clone()),
                Feature::Atom(atom) => (
                    Reader::Condition(scope.condition(atom)?),
                    format!("({feature})"),
                ),
                Feature::Value(expr) => match expr.kind {
                    ExprKind::Name(_) => {
                        (Reader::Value(scope.compile(expr)?), format!("{feature}="))
                    }
                    _ => (Reader::Value(scope.compile(expr)?), format!("({feature})=")),
                },
            })
        };
        let readers: Vec<_> = observation
            .features
            .iter()
            .map(reader)
            .collect::<Result<_>>()?;
        let mut nothing = NOTHING.to_owned();
        while readers.iter().any(|(_, text)| *text == nothing) {
            nothing.push('_');
        }
        Ok(Self {
            scope,
            readers,
            nothing,
        })
    }

    /// Writes the symbol of a program's state into the empty `symbol`.
    pub(crate) fn spell_packed(
        &self,
        state: &[u64],
        is_deadlock: bool,
        symbol: &mut String,
    ) -> Result<()> {
        self.spell(StateId::default(), state, is_deadlock, symbol)
    }

    fn spell(
        &self,
        state: StateId,
        packed: &[u64],
        is_deadlock: bool,
        symbol: &mut String,
    ) -> Result<()> {
        let blame = |fault| self.scope.blame(fault, packed);
        for (reader, text) in &self.readers {
            let is_shown = match reader {
                Reader::Output(_) | Reader::Value(_) => true,
                Reader::Member(states) => states.contains(state.index()),
                Reader::Deadlock => is_deadlock,
                Reader::Condition(condition) => condition.holds(packed).map_err(blame)?,
            };
            if !is_shown {
                continue;
            }
            if !symbol.is_empty() {
                symbol.push(JOINER);
            }
            symbol.push_str(text);
            match reader {
                Reader::Output(outputs) => {
                    symbol.push_str(outputs.names.name(outputs.of_state[state.index()]))
                }
                Reader::Value(compiled) => match compiled.value(packed).map_err(blame)? {
                    // The simulator of a large model spends much of its time here.
                    Value::Int(digit @ 0..=9) => symbol.push(char::from(b'0' + digit as u8)),
                    value => _ = write!(symbol, "{value}"),
                },
                _ => {}
            }
        }
        if symbol.is_empty() {
            symbol.push_str(&self.nothing);
        }
        Ok(())
    }
}

impl Observation {
    /// The symbol of each state of the model that this observation was chosen for.
    pub fn outputs(&self, model: &Model) -> Result<Outputs> {
        if let (Some(outputs), [Feature::Output]) = (&model.outputs, &self.features[..]) {
            return Ok(outputs.clone());
        }
        let observer = Observer::of_model(self, model)?;
        let (mut names, mut symbol) = (Alphabet::default(), String::new());
        let has_variables = !model.valuations.variables().is_empty();
        let output = |state| {
            let packed = if has_variables {
                model.valuations.packed(state)
            } else {
                &[0]
            };
            symbol.clear();
            observer.spell(state, packed, false, &mut symbol)?;
            Ok(names.intern(&symbol))
        };
        let of_state = model
            .transitions
            .states()
            .map(output)
            .collect::<Result<_>>()?;
        Ok(Outputs {
            names,
            of_state,
            end: None,
        })
    }
}
