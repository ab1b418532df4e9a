//! The PRISM language: one module, with one command for each row.

use std::fmt::Display;
use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;

use super::dialect::plain_logic;
use super::legend::Role;
use super::portable::{Choice, Portable, state_reward};
use crate::diagnostic::Result;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Model, Rewards};
use crate::semantics::Variable;
use crate::syntax::{Expr, ExprKind, Value};

/// The most terms in one disjunction. PRISM's stack overflows at some thousands.
const WIDEST: usize = 32;

/// One probability or rate of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// The entry at this position of the transition matrix.
    Entry(usize),
    /// The member at this position of an initial distribution over several states.
    First(usize),
}

/// Writes a model in the PRISM language.
pub fn write_prism(model: &Model, out: &mut dyn Write) -> Result<()> {
    PrismFile::new(model, None)?.write(out)
}

/// Writes a model in the PRISM language, with `text` in place of each probability or rate: for
/// example an interval, `[0.2,0.4]`.
pub fn write_prism_with<T: Display>(
    model: &Model,
    out: &mut dyn Write,
    text: impl Fn(Branch, f64) -> T,
) -> Result<()> {
    Ok(PrismFile::new(model, None)?.write_with(out, &text)?)
}

/// A model with the names and state numbers that it has in the PRISM language.
pub(crate) struct PrismFile<'a> {
    pub(super) portable: Portable<'a>,
    module: String,
    /// The constant that gives the time in the extra start state, if there is one.
    pub(super) delay: Option<String>,
    /// The states in the order of their numbers.
    order: Vec<StateId>,
    numbers: Vec<usize>,
}

impl<'a> PrismFile<'a> {
    /// `delay` is as for [`Portable::new`].
    pub(crate) fn new(model: &'a Model, delay: Option<f64>) -> Result<Self> {
        let mut portable = Portable::new(model, delay)?;
        let module = portable.namespace.fresh("model");
        let has_start = portable.start.is_some();
        let delay = has_start.then(|| portable.namespace.fresh("start_delay"));
        if let Some(delay) = &delay {
            portable.legend.add(Role::Delay, delay, delay);
        }

        // States with the same labels become neighbours, so that a label is a few ranges.
        let carried = portable.labels_by_state();
        let mut order = portable.states().collect_vec();
        order.sort_by_key(|state| &carried[state.index()]);
        let mut numbers = vec![0; order.len()];
        for (number, state) in order.iter().enumerate() {
            numbers[state.index()] = number;
        }
        Ok(Self {
            portable,
            module,
            delay,
            order,
            numbers,
        })
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> Result<()> {
        Ok(self.write_with(out, &|_, weight| super::Exact(weight))?)
    }

    fn write_with<T: Display>(
        &self,
        out: &mut dyn Write,
        text: &impl Fn(Branch, f64) -> T,
    ) -> io::Result<()> {
        self.portable.legend.write("//", out)?;
        writeln!(out, "\n{}\n", self.portable.model.kind)?;
        self.write_definitions(out)?;
        writeln!(out, "module {}", self.module)?;
        let initial = self.portable.initial_states();
        self.write_variables(initial.iter().copied().exactly_one().ok(), out)?;
        for &state in &self.order {
            if !self.portable.deadlocks.contains(state.index()) {
                for choice in self.portable.choices(state) {
                    self.write_command(state, &choice, text, out)?;
                }
            }
        }
        writeln!(out, "endmodule\n")?;
        if initial.len() > 1 {
            let terms = initial.iter().map(|&state| self.whole_state(state));
            writeln!(out, "init {} endinit\n", any_of(terms.collect()))?;
        }
        for (identifier, states) in &self.portable.labels {
            writeln!(out, "label \"{identifier}\" = {};", self.condition(states))?;
        }
        for (identifier, rewards) in self.portable.known_rewards() {
            self.write_rewards(identifier, rewards, out)?;
        }
        Ok(())
    }

    fn write_definitions(&self, out: &mut dyn Write) -> io::Result<()> {
        let Portable { model, names, .. } = &self.portable;
        if let Some((start, delay)) = self.portable.start.as_ref().zip(self.delay.as_ref()) {
            let value = match model.kind {
                ModelKind::Ctmc => Value::Double(start.delay),
                _ => Value::Int(1),
            };
            let kind = value.of_type();
            writeln!(
                out,
                "// The first state is drawn in the state \"{}\", which takes this long.\n\
                 // In PRISM and Storm, properties that count steps or time must allow for it.\n\
                 const {kind} {delay} = {value};\n",
                start.label
            )?;
        }
        let scope = model.valuations.scope();
        for (name, value) in scope.constants() {
            writeln!(out, "const {} {} = {value};", value.of_type(), names[name])?;
        }
        for (name, definition) in scope.formulas() {
            let mut definition = definition.clone();
            self.rename_variables(&mut definition);
            writeln!(
                out,
                "formula {} = {};",
                names[name],
                plain_logic(definition)
            )?;
        }
        Ok(())
    }

    /// Replaces the names of variables, constants and formulas by their identifiers.
    pub(super) fn rename_variables(&self, expr: &mut Expr) {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            if let ExprKind::Name(name) = &mut expr.kind
                && let Some(identifier) = self.portable.names.get(name.as_str())
            {
                name.clone_from(identifier);
            }
            pending.extend(expr.children_mut());
        }
    }

    fn write_variables(&self, initial: Option<StateId>, out: &mut dyn Write) -> io::Result<()> {
        let start_at = |value: Option<Value>| value.map(|value| format!(" init {value}"));
        let number = initial.map(|state| Value::Int(self.numbers[state.index()] as i64));
        let (location, last) = (&self.portable.location, (self.order.len() - 1).max(1));
        let init = start_at(number).unwrap_or_default();
        writeln!(out, "  {location} : [0..{last}]{init};")?;
        for (index, (name, variable)) in self.variables().enumerate() {
            let init = start_at(initial.map(|state| self.portable.value(state, index)))
                .unwrap_or_default();
            if variable.is_bool {
                writeln!(out, "  {name} : bool{init};")?;
            } else {
                // The values that occur, since an unbounded variable has no range to copy.
                let valuations = &self.portable.model.valuations;
                let states = self.portable.model.transitions.states();
                let values = states.map(|state| valuations.value(state, index));
                let (low, high) = values.minmax().into_option().unwrap_or_default();
                writeln!(
                    out,
                    "  {name} : [{low}..{}]{init};",
                    high.max(low.saturating_add(1))
                )?;
            }
        }
        writeln!(out)
    }

    fn write_command<T: Display>(
        &self,
        state: StateId,
        choice: &Choice,
        text: &impl Fn(Branch, f64) -> T,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let Portable { model, start, .. } = &self.portable;
        let location = &self.portable.location;
        let action = choice.action.unwrap_or_default();
        write!(
            out,
            "  [{action}] {location}={} ->",
            self.numbers[state.index()]
        )?;
        for (at, (target, weight)) in choice.entries().enumerate() {
            out.write_all(if at == 0 { b" " } else { b" + " })?;
            match (choice.row, start.as_ref().zip(self.delay.as_ref())) {
                (None, Some((start, delay))) if model.kind == ModelKind::Ctmc => {
                    write!(
                        out,
                        "{}/{delay}",
                        text(Branch::First(at), weight * start.delay)
                    )?;
                }
                (None, _) => write!(out, "{}", text(Branch::First(at), weight))?,
                (Some(row), _) => {
                    let position = model.transitions.positions(row).start + at;
                    write!(out, "{}", text(Branch::Entry(position), weight))?;
                }
            }
            write!(out, ":({location}'={})", self.numbers[target.index()])?;
            for (index, variable) in model.valuations.variables().iter().enumerate() {
                let value = self.portable.value(target, index);
                if value != self.portable.value(state, index) {
                    let name = &self.portable.names[variable.name.as_str()];
                    write!(out, "&({name}'={value})")?;
                }
            }
        }
        writeln!(out, ";")
    }

    fn write_rewards(&self, name: &str, rewards: &Rewards, out: &mut dyn Write) -> io::Result<()> {
        let mut items: IndexMap<(Option<&str>, u64), Vec<StateId>> = IndexMap::new();
        for &state in &self.order {
            let choices = self.portable.choices(state);
            let of_choices = choices.map(|c| (c.action.or(Some("")), c.reward(rewards)));
            for (action, value) in of_choices.chain([(None, state_reward(rewards, state))]) {
                if value != 0.0 {
                    items
                        .entry((action, value.to_bits()))
                        .or_default()
                        .push(state);
                }
            }
        }
        writeln!(out, "\nrewards \"{name}\"")?;
        if items.is_empty() {
            writeln!(out, "  true : 0;")?;
        }
        for ((action, bits), states) in items {
            let action = action.map(|a| format!("[{a}] ")).unwrap_or_default();
            let value = super::Exact(f64::from_bits(bits));
            writeln!(out, "  {action}{} : {value};", self.condition(&states))?;
        }
        writeln!(out, "endrewards")
    }

    fn variables(&self) -> impl Iterator<Item = (&str, &Variable)> {
        let variables = self.portable.model.valuations.variables().iter();
        variables.map(|v| (self.portable.names[v.name.as_str()].as_str(), v))
    }

    /// A condition on all variables that one state alone meets.
    fn whole_state(&self, state: StateId) -> String {
        let variables = self.variables().enumerate();
        let values = variables
            .map(|(at, (name, _))| format!(" & {name}={}", self.portable.value(state, at)));
        self.condition(&[state]) + &values.collect::<String>()
    }

    /// A condition on the state's number that just these states meet.
    pub(super) fn condition(&self, states: &[StateId]) -> String {
        let location = &self.portable.location;
        let numbers = states.iter().map(|state| self.numbers[state.index()]);
        let numbers = numbers.sorted_unstable().collect_vec();
        let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{location}>={first} & {location}<={last}"),
            _ => format!("{location}={}", run[0]),
        });
        any_of(ranges.collect())
    }
}

/// A disjunction, nested so that no part of it is wide or deep.
fn any_of(mut terms: Vec<String>) -> String {
    while terms.len() > WIDEST {
        let groups = terms.chunks(WIDEST);
        terms = groups
            .map(|group| format!("({})", group.join(" | ")))
            .collect();
    }
    match terms.is_empty() {
        true => "false".to_owned(),
        false => terms.join(" | "),
    }
}
