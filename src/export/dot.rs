//! Graphviz's DOT in the dialect of AALpy, one statement a line.

use std::borrow::Cow;
use std::io::Write;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::Exact;
use super::portable::Portable;
use crate::diagnostic::Result;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Model, Outputs};

/// The node that draws the first state, where there are several.
pub(crate) const START_NODE: &str = "before_start";

/// Writes a model as DOT that AALpy and Graphviz read. Variables and rewards are left out.
///
/// What AALpy has no place for is in attributes that both ignore: `kind`, `end` and `declares`
/// of the graph, and `holds` of a node.
pub(super) fn write(model: &Model, out: &mut dyn Write) -> Result<()> {
    let portable = Portable::new(model, Some(1.0))?;
    writeln!(out, "digraph model {{\nkind=\"{}\";", model.kind)?;
    write_nodes(model, out)?;
    if portable.start.is_some() {
        writeln!(out, "{START_NODE} [label=\"{START_NODE}\", shape=point];")?;
    }
    write_edges(&portable, out)?;
    Ok(writeln!(out, "}}")?)
}

fn write_nodes(model: &Model, out: &mut dyn Write) -> Result<()> {
    let outputs = model.outputs.as_ref();
    let end = outputs.and_then(|outputs| outputs.end.as_ref());

    // The labels that do not follow from the outputs.
    let implied = outputs.map(Outputs::states).unwrap_or_default();
    let mut declared = Vec::new();
    let mut holding = vec![Vec::new(); model.state_count()];
    for (name, states) in model
        .labels
        .keys()
        .zip(model.each_labelled(model.labels.values()))
    {
        let states = states?;
        let output = outputs.and_then(|outputs| outputs.names.find(name));
        if output.is_none_or(|output| implied[output.index()] != states) {
            declared.push(name.as_str());
            for state in states {
                holding[state.index()].push(name.as_str());
            }
        }
    }

    if let Some((outputs, end)) = outputs.zip(end) {
        writeln!(out, "end=\"{}\";", list(&[outputs.names.name(end.symbol)]))?;
    }
    if !declared.is_empty() {
        writeln!(out, "declares=\"{}\";", list(&declared))?;
    }
    let shown = outputs.iter().flat_map(|outputs| outputs.names.iter());
    let shown = shown
        .map(|(_, name)| escape(&IN_OUTPUT, name))
        .collect_vec();
    for (state, holds) in holding.iter().enumerate() {
        match outputs {
            Some(outputs) => {
                let output = &shown[outputs.of_state[state].index()];
                write!(out, "s{state} [label=\"{output}\"")?;
            }
            None if holds.is_empty() => write!(out, "s{state} [label=\"-\"")?,
            None => {
                let joined = holds.join("__");
                write!(out, "s{state} [label=\"{}\"", escape(&IN_OUTPUT, &joined))?;
            }
        }
        if end.is_some_and(|end| end.states.contains(state)) {
            write!(out, ", peripheries=2")?;
        }
        if !holds.is_empty() {
            write!(out, ", holds=\"{}\"", list(holds))?;
        }
        writeln!(out, "];")?;
    }
    Ok(())
}

fn write_edges(portable: &Portable, out: &mut dyn Write) -> Result<()> {
    let model = portable.model;
    let node = |state: StateId| match state.index() < model.state_count() {
        true => Cow::from(format!("s{}", state.index())),
        false => Cow::from(START_NODE),
    };
    let inputs = model.inputs.as_ref();
    let input_texts = inputs.iter().flat_map(|inputs| inputs.names.iter());
    let input_texts = input_texts
        .map(|(_, name)| escape(&IN_INPUT, name))
        .collect_vec();
    for state in portable.states() {
        let source = node(state);
        for choice in portable.choices(state) {
            let input = inputs.zip(choice.row).and_then(|(i, row)| i.of_row[row]);
            let input = input.map(|input| &*input_texts[input.index()]);
            let (input, colon) = match input.or(choice.action) {
                _ if model.kind != ModelKind::Mdp => ("", ""),
                Some(input) => (input, ":"),
                // AALpy's state with no input to offer has no edge.
                None if choice.targets == [state] => continue,
                None => ("next", ":"),
            };
            for (target, weight) in choice.entries() {
                let (target, weight) = (node(target), Exact(weight));
                writeln!(
                    out,
                    "{source} -> {target} [label=\"{input}{colon}{weight}\"];"
                )?;
            }
        }
    }
    writeln!(out, "__start0 [label=\"\", shape=none];")?;
    for state in portable.initial_states() {
        writeln!(out, "__start0 -> {} [label=\"\"];", node(state))?;
    }
    Ok(())
}

/// What DOT would read as markup, and what misleads AALpy, which matches whole lines.
const MARKUP: &str = r#"["\\\p{Cc}\p{Zl}\p{Zp}]|&#?\w+;|->|__start|^\{"#;

static IN_OUTPUT: LazyLock<Regex> = LazyLock::new(|| markup_or(r"^\s|\s$"));
static IN_INPUT: LazyLock<Regex> = LazyLock::new(|| markup_or(r"^\s|\s$|:"));
static IN_LIST: LazyLock<Regex> = LazyLock::new(|| markup_or(r"\s|label"));

fn markup_or(more: &str) -> Regex {
    Regex::new(&format!("{MARKUP}|{more}")).expect("the pattern is fixed")
}

/// Spells the first character of each match as an entity, which Graphviz draws as that character.
fn escape<'a>(special: &Regex, text: &'a str) -> Cow<'a, str> {
    special.replace_all(text, |found: &Captures| {
        let mut chars = found[0].chars();
        let first = chars.next().map_or(0, u32::from);
        format!("&#{first};{}", chars.as_str())
    })
}

fn list(names: &[&str]) -> String {
    names.iter().map(|name| escape(&IN_LIST, name)).join(" ")
}
