//! Moves that lead edges to other states that exist: one edge, or all the edges into a state.

use smallvec::SmallVec;

use super::fit::Fit;
use super::preview::Preview;

/// A preview gives up when it has lost so many nats. A better target does so with chance e^-HOPELESS.
const HOPELESS: f64 = 10.0;
/// A move is priced exactly if its preview loses less than this.
const SLACK: f64 = 3.0;

/// Leads an edge to a better target, if there is one.
pub(super) fn retarget(fit: &mut Fit<'_>, edge: u32) -> bool {
    if fit.edge(edge).count == 0 {
        return false;
    }
    let state = fit.edge(edge).target;
    let seat = f64::from(fit.degree(state).max(2) - 1).ln();
    let candidates = candidates(fit, &[edge], state, -seat, HOPELESS);
    try_candidates(fit, &[edge], &candidates)
}

/// Leads all edges into a state to another, if that is better.
pub(super) fn merge(fit: &mut Fit<'_>, state: u32) -> bool {
    let rivals = fit.rivals(state).count() as f64;
    if fit.degree(state) == 0 || rivals == 0.0 {
        return false;
    }
    // A preview does not see what the prior charges for a state's targets and probabilities.
    let counts = fit
        .outgoing(state)
        .map(|edge| fit.edge(edge).count)
        .filter(|&count| count > 0);
    let price =
        |count| (rivals + 2.0).ln() + 0.5 * f64::from(count).ln() + fit.prior.fragility(count);
    let edges = fit.incoming(state).to_vec();
    let saved = counts.map(price).sum::<f64>() + edges.len() as f64;
    fit.work += fit.outgoing(state).len() as u64;
    let candidates = candidates(fit, &edges, state, saved, HOPELESS + saved);
    try_candidates(fit, &edges, &candidates)
}

fn try_candidates(fit: &mut Fit<'_>, edges: &[u32], candidates: &[(f64, u32)]) -> bool {
    candidates.iter().take(2).any(|&(_, target)| {
        let mark = fit.mark();
        fit.redirect(edges, target);
        fit.keep_if_better(mark)
    })
}

/// The rivals of a state that look promising as the target of edges into it, best first.
fn candidates(
    fit: &mut Fit<'_>,
    edges: &[u32],
    state: u32,
    bonus: f64,
    patience: f64,
) -> SmallVec<[(f64, u32); 8]> {
    fit.file();
    let mut preview = Preview::new(fit, edges, state);
    let mut found = SmallVec::<[(f64, u32); 8]>::new();
    for rival in fit.rivals(state) {
        if let Some(gain) = preview.gain(rival, patience) {
            let gain = gain + bonus + f64::from(fit.degree(rival)).ln();
            if gain > -SLACK {
                found.push((gain, rival));
            }
        }
    }
    fit.work += preview.work;
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found
}
