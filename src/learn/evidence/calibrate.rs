//! Makes a model of complete traces agree with them on how many ever show each output.
//!
//! Frequencies as probabilities get the mean *number* of visits to an output right. The chance of
//! *any* visit is right too if each state knows whether the output has occurred, which the best
//! predictor of the next step need not.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::graph::all_states;
use crate::ids::{ModelKind, StateSet};
use crate::learn::events::Class;
use crate::learn::sample::Sample;
use crate::learn::structure::{Structure, total};
use crate::solve::{Ask, Solver};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// A smaller gap between model and data is left, and so is one within a standard error.
const TOLERANCE: f64 = 0.015;
/// Each round may double the states.
const ROUNDS: usize = 3;
/// Larger structures are left as they are.
const MOST_EDGES: usize = 20_000;
/// A state with less chance to reach the output does not need to remember it.
const REMOTE: f64 = 0.02;

pub(super) fn calibrate(sample: &Sample, mut structure: Structure) -> Result<Structure> {
    if !sample.complete || structure.edges.len() > MOST_EDGES {
        return Ok(structure);
    }
    let frequencies = frequencies(sample);
    let tolerance = TOLERANCE.max(0.5 / f64::from(sample.trace_count()).sqrt());
    for _ in 0..ROUNDS {
        let chain = chain(&structure);
        let (solver, everywhere) = (Solver::new(&chain, ModelKind::Dtmc), all_states(&chain));
        let mut worst = (tolerance, None);
        for &(class, frequency) in &frequencies {
            let mut goal = StateSet::with_capacity(structure.classes.len());
            goal.extend(structure.classes.iter().positions(|&other| other == class));
            let ask = Ask {
                optimum: Optimum::Max,
                wanted: None,
            };
            let reach = solver.until(&everywhere, &goal, ask)?;
            if (reach[0] - frequency).abs() > worst.0 {
                worst = ((reach[0] - frequency).abs(), Some((class, reach)));
            }
        }
        let Some((class, reach)) = worst.1 else { break };
        structure = remembering(sample, &structure, class, &reach);
    }
    Ok(structure)
}

/// The commonest classes that a trace can return to, each with the share of traces that show it.
fn frequencies(sample: &Sample) -> Vec<(Class, f64)> {
    let mut visits = vec![(0, Class::START); sample.events.class_count()];
    for node in 1..sample.tree.len() as u32 {
        let class = sample.class(node);
        visits[class.index()] = (
            visits[class.index()].0 + sample.tree.node(node).count,
            class,
        );
    }
    let mut bits = vec![0_u64; visits.len()];
    visits.retain(|&(count, class)| count > 0 && !class.is_terminal());
    visits.sort_by_key(|&(count, _)| Reverse(count));
    visits.truncate(u64::BITS as usize);
    for (bit, (_, class)) in visits.iter().enumerate() {
        bits[class.index()] = 1 << bit;
    }
    let mut showing = vec![0; visits.len()];
    sample.tree.descend(0, |seen, index, node| {
        let new = bits[sample.class(index).index()] & !seen;
        if new != 0 {
            showing[new.ilog2() as usize] += node.count;
        }
        seen | new
    });
    let share = |count| f64::from(count) / f64::from(sample.trace_count());
    visits
        .iter()
        .zip(showing)
        .map(|(&(_, class), count)| (class, share(count)))
        .collect()
}

/// The chain of jumps, with inputs chosen as in the sample.
fn chain(structure: &Structure) -> Matrix {
    Matrix::from_rows(
        structure
            .by_source()
            .into_iter()
            .enumerate()
            .map(|(state, edges)| {
                let steps = total(edges);
                let entries = edges
                    .iter()
                    .map(move |edge| (edge.target as usize, f64::from(edge.count) / steps));
                [entries.chain(edges.is_empty().then_some((state, 1.0)))]
            }),
    )
}

/// Splits the states that can reach a class by whether it has occurred.
fn remembering(sample: &Sample, structure: &Structure, class: Class, reach: &[f64]) -> Structure {
    let classes = structure
        .classes
        .iter()
        .flat_map(|&class| [class; 2])
        .collect();
    let leaving = structure.by_source();
    // State `2 * s + 1` is state `s` once the class has occurred.
    Structure::traced(sample, classes, |source, event| {
        let edges = leaving[source as usize / 2];
        let target = edges[edges.partition_point(|edge| edge.event < event)].target;
        let has_occurred = source % 2 == 1 || structure.classes[target as usize] == class;
        2 * target + u32::from(has_occurred && reach[target as usize] > REMOTE)
    })
}
