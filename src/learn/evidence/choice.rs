//! Whether the choice of input says anything about the state.
//!
//! Where states enable different inputs, those tried are evidence, and often the only evidence of a
//! hidden clock. Where every input is always enabled, scoring them would only add noise.

use rustc_hash::FxHashMap;

use crate::ids::ModelKind;
use crate::learn::events::NO_INPUT;
use crate::learn::sample::Sample;
use crate::learn::structure::Structure;

/// The standard deviations by which a chi-squared statistic must exceed its mean.
const SIGNIFICANT: f64 = 6.0;

/// For each class: whether the input that follows it depends on the step that led to it.
pub(super) fn choosy_classes(sample: &Sample, pooled: &Structure) -> Vec<bool> {
    let events = &sample.events;
    if sample.kind != ModelKind::Mdp {
        return vec![false; events.class_count()];
    }
    let mut after_event = vec![0.0; events.len()];
    let mut pairs: FxHashMap<(u32, u32), u32> = FxHashMap::default();
    sample.tree.descend(0, |before, _, node| {
        if events.step(node.event).input != NO_INPUT {
            *pairs.entry((before, events.row(node.event))).or_default() += node.count;
            after_event[before as usize] += f64::from(node.count);
        }
        node.event
    });
    let mut in_row = vec![0.0; events.row_count()];
    let mut tables = vec![Table::default(); events.class_count()];
    for edge in &pooled.edges {
        let (step, tries) = (
            events.step(edge.event),
            &mut in_row[events.row(edge.event) as usize],
        );
        if step.input != NO_INPUT {
            tables[step.from.index()].inputs += f64::from(*tries == 0.0);
            tables[step.from.index()].steps += f64::from(edge.count);
            *tries += f64::from(edge.count);
        }
        tables[step.to.index()].contexts += f64::from(after_event[edge.event as usize] > 0.0);
    }
    for ((before, row), count) in pairs {
        let margins = after_event[before as usize] * in_row[row as usize];
        tables[events.step(before).to.index()].squares += f64::from(count).powi(2) / margins;
    }
    tables.iter().map(Table::is_dependent).collect()
}

/// Sums over a contingency table of the events into a class against the inputs out of it.
#[derive(Clone, Default)]
struct Table {
    contexts: f64,
    inputs: f64,
    steps: f64,
    /// Each cell's square over the product of its margins.
    squares: f64,
}

impl Table {
    fn is_dependent(&self) -> bool {
        let freedom = (self.contexts - 1.0) * (self.inputs - 1.0);
        let chi_squared = self.steps * (self.squares - 1.0);
        self.inputs > 1.0
            && freedom > 0.0
            && chi_squared > freedom + SIGNIFICANT * (2.0 * freedom + 4.0).sqrt()
    }
}
