//! Chains and MDPs in AALpy's dialect of DOT, with the attributes that our exports add.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::dot_syntax::{Statement, statements, unescape};
use super::rows::{self, Row, TOLERANCE, check_weights};
use super::text::Text;
use crate::diagnostic::{Error, Result, Source};
use crate::export::{DEADLOCK, START_NODE};
use crate::ids::{Alphabet, Id, ModelKind, StateId, StateSet};
use crate::model::{End, Initial, Label, Model, Outputs};

/// An edge, with its label taken apart.
struct Edge<'a> {
    source: &'a str,
    target: &'a str,
    input: Option<Cow<'a, str>>,
    weight: &'a str,
}

struct Graph<'a> {
    text: Text<'a>,
    statements: &'a [Statement<'a>],
    /// The statements about each state.
    nodes: IndexMap<&'a str, Vec<&'a Statement<'a>>, FxBuildHasher>,
    edges: Vec<Edge<'a>>,
    /// Whether we wrote the file.
    is_ours: bool,
}

pub(super) fn read(source: &Arc<Source>) -> Result<Model> {
    let text = Text(source);
    let statements = statements(text)?;
    let graph = Graph::new(text, &statements);
    let kind = match graph.attribute("kind") {
        Some(kind) => text.kind(kind)?,
        None if graph.transitions().any(|edge| edge.input.is_some()) => ModelKind::Mdp,
        None => ModelKind::Dtmc,
    };
    let (rows, initial, rounding) = (graph.rows(kind)?, graph.initial()?, graph.rounding());
    let tolerance = |length| (rounding * length as f64).min(0.05) + TOLERANCE;
    let (mut model, _) = rows::build(text, kind, graph.nodes.len(), rows, tolerance)?;
    model.initial = initial;
    if graph.is_ours {
        model.labels.shift_remove(DEADLOCK);
    }
    model.outputs = Some(graph.outputs());
    model.label_outputs();
    graph.add_labels(&mut model);
    Ok(model)
}

impl<'a> Graph<'a> {
    fn new(text: Text<'a>, statements: &'a [Statement<'a>]) -> Self {
        let mut graph = Self {
            text,
            statements,
            nodes: IndexMap::default(),
            edges: Vec::new(),
            is_ours: false,
        };
        graph.is_ours = graph.attribute("kind").is_some();
        for statement in statements {
            if let [node] = statement.nodes[..]
                && !graph.is_start(node)
            {
                graph.nodes.entry(node).or_default().push(statement);
            }
            for (&source, &target) in statement.nodes.iter().zip(statement.nodes.iter().skip(1)) {
                let label = statement.attribute("label").unwrap_or_default();
                let (input, weight) = match label.rsplit_once(':') {
                    Some((input, weight)) => (Some(unescape(input.trim())), weight),
                    None => (None, label),
                };
                graph.edges.push(Edge {
                    source,
                    target,
                    input,
                    weight,
                });
            }
        }
        graph
    }

    /// The edges between states.
    fn transitions(&self) -> impl Iterator<Item = &Edge<'a>> {
        self.edges.iter().filter(|edge| !self.is_start(edge.source))
    }

    fn rows(&self, kind: ModelKind) -> Result<Vec<Row<'_>>> {
        let mut rows: IndexMap<_, Row, FxBuildHasher> = IndexMap::default();
        for edge in self.transitions() {
            let (state, action) = (self.state(edge.source)?, edge.input.as_deref());
            if edge.weight.is_empty() || action.is_some() != (kind == ModelKind::Mdp) {
                let input = if kind == ModelKind::Mdp { "input:" } else { "" };
                let fault = format!("an edge of this {kind} needs a label such as \"{input}0.5\"");
                return Err(self.text.error(edge.source, fault));
            }
            let entry = (self.state(edge.target)?, self.text.number(edge.weight)?);
            let row = rows.entry((state, action));
            let row = row.or_insert_with(|| Row::new(state, action, edge.source));
            row.entries.push(entry);
        }
        Ok(rows.into_values().collect())
    }

    /// How far off a probability may be. AALpy can round to decimals, which the longest one shows.
    fn rounding(&self) -> f64 {
        let decimals = |edge: &Edge| match edge.weight.trim().split_once('.') {
            _ if edge.weight.contains(['e', 'E', '/']) => usize::MAX,
            Some((_, digits)) => digits.len(),
            None => 0,
        };
        match self.transitions().map(decimals).max() {
            Some(decimals @ 2..=6) if !self.is_ours => 0.5 / 10_f64.powi(decimals as i32),
            _ => 0.0,
        }
    }

    fn attribute(&self, name: &str) -> Option<&'a str> {
        let of_graph = self
            .statements
            .iter()
            .filter(|statement| statement.nodes.is_empty());
        of_graph
            .rev()
            .find_map(|statement| statement.attribute(name))
    }

    /// The value of an attribute in each state.
    fn of_states(&self, name: &str) -> impl Iterator<Item = Option<&'a str>> {
        self.nodes
            .values()
            .map(move |said| said.iter().rev().find_map(|node| node.attribute(name)))
    }

    fn is_start(&self, node: &str) -> bool {
        node.starts_with("__start") || (self.is_ours && node == START_NODE)
    }

    fn state(&self, node: &str) -> Result<StateId> {
        self.nodes
            .get_index_of(node)
            .map(StateId::new)
            .ok_or_else(|| {
                let error = self
                    .text
                    .error(node, format!("the state {node} is not declared"));
                error.help(format!("add a line such as {node} [label=\"output\"];"))
            })
    }

    /// The targets of the start edges, which are a distribution if the edges have labels.
    fn initial(&self) -> Result<Initial> {
        let leads_in = |edge: &&Edge| self.is_start(edge.source) && !self.is_start(edge.target);
        let edges = self.edges.iter().filter(leads_in).collect_vec();
        let Some(first) = edges.first() else {
            return Err(Error::new("no state is marked as initial")
                .help("add a line such as __start0 -> s0;"));
        };
        let states: Vec<_> = edges
            .iter()
            .map(|edge| self.state(edge.target))
            .try_collect()?;
        if edges.iter().all(|edge| edge.weight.is_empty()) {
            return Ok(Initial::States(states.into_iter().unique().collect()));
        }
        let shares: Vec<_> = edges
            .iter()
            .map(|edge| self.text.number(edge.weight))
            .try_collect()?;
        let mut distribution = states.into_iter().zip(shares).collect_vec();
        check_weights(ModelKind::Dtmc, &mut distribution, TOLERANCE)
            .map_err(|error| self.text.error(first.source, error.message()))?;
        Ok(rows::distribution(distribution))
    }

    fn outputs(&self) -> Outputs {
        let mut names = Alphabet::default();
        let shown = self.of_states("label").zip(self.nodes.keys());
        let of_state = shown
            .map(|(label, node)| names.intern(&unescape(label.unwrap_or(node))))
            .collect();
        let end = self.attribute("end").map(|name| {
            let mut states = StateSet::with_capacity(self.nodes.len());
            states.extend(
                self.of_states("peripheries")
                    .positions(|rings| rings == Some("2")),
            );
            End {
                symbol: names.intern(&unescape(name)),
                states,
            }
        });
        Outputs {
            names,
            of_state,
            end,
        }
    }

    /// The labels besides the outputs. In AALpy's files they are the parts of `a__b`.
    fn add_labels(&self, model: &mut Model) {
        let mut labels: IndexMap<Cow<str>, Vec<StateId>> = IndexMap::new();
        let declared = self
            .attribute("declares")
            .unwrap_or_default()
            .split_whitespace();
        labels.extend(declared.map(|name| (unescape(name), Vec::new())));
        for (state, (holds, shown)) in self
            .of_states("holds")
            .zip(self.of_states("label"))
            .enumerate()
        {
            let held = holds.unwrap_or_default().split_whitespace().map(unescape);
            let parts = shown
                .filter(|_| !self.is_ours)
                .into_iter()
                .flat_map(|shown| shown.split("__"));
            let parts = parts
                .map(unescape)
                .filter(|part| !model.labels.contains_key(&**part));
            for name in held.chain(parts).unique() {
                labels.entry(name).or_default().push(StateId::new(state));
            }
        }
        let labels = labels.into_iter();
        model
            .labels
            .extend(labels.map(|(name, states)| (name.into_owned(), Label::States(states))));
    }
}
