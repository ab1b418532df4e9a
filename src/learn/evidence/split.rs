//! The move that makes a new state for some of the edges into a state.

use super::fit::Fit;
use super::retarget::retarget;
use super::scratch::Scratch;
use super::tally::{Group, Tally};

/// Divides the edges into a state in two by the steps that follow them, if that is better.
pub(super) fn split(fit: &mut Fit<'_>, state: u32, scratch: &mut Scratch) -> bool {
    if !fit.can_split(state) || !scratch.is_new(fit, state, None) {
        return false;
    }
    fit.file();
    let mut tallies: Vec<_> = fit
        .incoming(state)
        .iter()
        .map(|&edge| (edge, Tally::new(fit, fit.nodes(edge), scratch)))
        .collect();
    tallies.sort_by_key(|(edge, tally)| (std::cmp::Reverse(tally.steps), *edge));
    fit.work += tallies
        .iter()
        .map(|(edge, tally)| fit.nodes(*edge).len() + 20 * tally.counts.len())
        .sum::<usize>() as u64;
    let (leaving, evidence) = bisect(fit, state, &tallies);
    if evidence < 1.0 {
        return false;
    }
    let mark = fit.mark();
    let fresh = fit.fresh(fit.state(state).class);
    fit.redirect(&leaving, fresh);
    if fit.score <= mark.score {
        // The halves may yet pay for themselves by leading to different states.
        for edge in fit.outgoing(fresh).chain(fit.outgoing(state)) {
            retarget(fit, edge);
        }
    }
    fit.keep_if_better(mark)
}

/// Two-means over tallies, heaviest first. Gives the edges of the lighter side and the gain in likelihood.
fn bisect(fit: &Fit<'_>, state: u32, tallies: &[(u32, Tally)]) -> (Vec<u32>, f64) {
    let greatest = |value: &dyn Fn(usize) -> f64| {
        (0..tallies.len())
            .map(|at| (value(at), at))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, at)| at)
    };
    let mut groups = [Group::new(fit, state), Group::new(fit, state)];
    let mut sides = vec![None; tallies.len()];
    let first = greatest(&|at| tallies[at].1.apart(fit, state));
    groups[0].add(fit, &tallies[first].1, 1);
    let second = greatest(&|at| {
        let tally = &tallies[at].1;
        if at == first {
            f64::MIN
        } else {
            tally.alone(fit, state) - groups[0].predict(fit, tally)
        }
    });
    groups[1].add(fit, &tallies[second].1, 1);
    (sides[first], sides[second]) = (Some(0), Some(1));
    let mut sizes = [1.0_f64; 2];
    for _ in 0..3 {
        for (side, (_, tally)) in sides.iter_mut().zip(tallies) {
            if let Some(side) = *side {
                if sizes[side] == 1.0 {
                    continue;
                }
                groups[side].add(fit, tally, -1);
                sizes[side] -= 1.0;
            }
            let appeal = |side: usize| groups[side].predict(fit, tally) + sizes[side].ln();
            let best = usize::from(appeal(1) > appeal(0));
            groups[best].add(fit, tally, 1);
            sizes[best] += 1.0;
            *side = Some(best);
        }
    }
    let lighter = usize::from(groups[1].steps < groups[0].steps);
    let edges = tallies
        .iter()
        .zip(sides)
        .filter(|&(_, side)| side == Some(lighter));
    (
        edges.map(|((edge, _), _)| *edge).collect(),
        groups[lighter].tally().apart(fit, state),
    )
}
