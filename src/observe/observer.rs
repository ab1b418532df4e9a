//! The symbol of a state.

use std::fmt::Write;

use super::{Feature, Observation};
use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id, StateId};
use crate::model::{Label, Model, Outputs};
use crate::semantics::{Compiled, Guards, Scope, System};
use crate::syntax::{Expr, ExprKind, Value};

/// Stands between the parts of a symbol.
pub(super) const JOINER: char = '&';
/// The symbol of a state that shows nothing.
const NOTHING: &str = "none";

/// What follows the text of a feature in a symbol.
enum Reader<'a> {
    Nothing,
    Output(&'a Outputs),
    Value(Compiled),
}

/// The states in which a feature is shown.
enum Shown<'a> {
    Always,
    If(&'a Expr),
    In(&'a [StateId]),
    InDeadlocks,
}

/// The symbol of one state after another. Reuse it: once it has grown, it does not allocate.
#[derive(Default)]
pub(crate) struct Symbol {
    pub text: String,
    /// The positions of the features in it.
    shown: Vec<u32>,
}

/// An [`Observation`], compiled for one model.
///
/// A state costs about as much as the features that it shows, however many there are.
pub(crate) struct Observer<'a> {
    scope: &'a Scope,
    /// Each feature, with the text that stands for it. Other fields give positions in this list.
    readers: Vec<(Reader<'a>, String)>,
    always: Vec<u32>,
    conditions: Guards,
    /// The feature of each of `conditions`.
    conditional: Vec<u32>,
    /// Sorted.
    listed: Vec<(StateId, u32)>,
    in_deadlocks: Option<u32>,
    nothing: String,
}

impl<'a> Observer<'a> {
    pub(crate) fn of_program(observation: &'a Observation, system: &'a System) -> Result<Self> {
        let label = |name: &str| {
            system
                .labels()
                .get(name)
                .map_or(Shown::InDeadlocks, Shown::If)
        };
        Self::new(observation, system.scope(), None, label)
    }

    fn of_model(observation: &'a Observation, model: &'a Model) -> Result<Self> {
        let label = |name: &str| match &model.labels[name] {
            Label::States(states) => Shown::In(states),
            Label::Condition(condition) => Shown::If(condition),
        };
        let scope = model.valuations.scope();
        Self::new(observation, scope, model.outputs.as_ref(), label)
    }

    fn new(
        observation: &'a Observation,
        scope: &'a Scope,
        outputs: Option<&'a Outputs>,
        label: impl Fn(&str) -> Shown<'a>,
    ) -> Result<Self> {
        let mut observer = Self {
            scope,
            readers: Vec::new(),
            always: Vec::new(),
            conditions: Guards::default(),
            conditional: Vec::new(),
            listed: Vec::new(),
            in_deadlocks: None,
            nothing: NOTHING.to_owned(),
        };
        let mut conditions = Vec::new();
        for (position, feature) in (0..).zip(&observation.features) {
            let (shown, reader, text) = match feature {
                Feature::Output => {
                    let outputs = outputs.expect("chosen for this model");
                    (Shown::Always, Reader::Output(outputs), String::new())
                }
                Feature::Label(name) => (label(name), Reader::Nothing, name.clone()),
                Feature::Atom(atom) => (Shown::If(atom), Reader::Nothing, format!("({feature})")),
                Feature::Value(expr) => {
                    let text = match expr.kind {
                        ExprKind::Name(_) => format!("{feature}="),
                        _ => format!("({feature})="),
                    };
                    (Shown::Always, Reader::Value(scope.compile(expr)?), text)
                }
            };
            observer.readers.push((reader, text));
            match shown {
                Shown::Always => observer.always.push(position),
                Shown::If(condition) => {
                    conditions.push(condition);
                    observer.conditional.push(position);
                }
                Shown::In(states) => observer
                    .listed
                    .extend(states.iter().map(|&it| (it, position))),
                Shown::InDeadlocks => observer.in_deadlocks = Some(position),
            }
        }
        observer.conditions = Guards::compile(scope, conditions)?;
        observer.listed.sort_unstable();
        while observer
            .readers
            .iter()
            .any(|(_, text)| *text == observer.nothing)
        {
            observer.nothing.push('_');
        }
        Ok(observer)
    }

    /// Makes `symbol` that of a program's state.
    pub(crate) fn spell_packed(
        &self,
        state: &[u64],
        is_deadlock: bool,
        symbol: &mut Symbol,
    ) -> Result<()> {
        self.spell(StateId::default(), state, is_deadlock, symbol)
    }

    fn spell(
        &self,
        state: StateId,
        packed: &[u64],
        is_deadlock: bool,
        symbol: &mut Symbol,
    ) -> Result<()> {
        let blame = |fault| self.scope.blame(fault, packed);
        let Symbol {
            text: symbol,
            shown,
        } = symbol;
        symbol.clear();
        self.conditions.holding(packed, shown).map_err(blame)?;
        for number in &mut *shown {
            *number = self.conditional[*number as usize];
        }
        let listed = &self.listed[self.listed.partition_point(|it| it.0 < state)..];
        shown.extend(listed.iter().take_while(|it| it.0 == state).map(|it| it.1));
        shown.extend(self.in_deadlocks.filter(|_| is_deadlock));
        shown.extend_from_slice(&self.always);
        shown.sort_unstable();
        for &position in &*shown {
            let (reader, text) = &self.readers[position as usize];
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
                Reader::Nothing => {}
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
        let (mut names, mut symbol) = (Alphabet::default(), Symbol::default());
        let has_variables = !model.valuations.variables().is_empty();
        let output = |state| {
            let packed = if has_variables {
                model.valuations.packed(state)
            } else {
                &[0]
            };
            observer.spell(state, packed, false, &mut symbol)?;
            Ok(names.intern(&symbol.text))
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
