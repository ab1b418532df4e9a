//! The fewest variables that tell certain states apart.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ids::StateId;
use crate::semantics::Valuations;

/// The search for the smallest set gives way to a greedy choice after this many steps.
const SEARCH_STEPS: usize = 200_000;
/// The pairs taken from one pass over the model. A few are enough to find what separates most.
const PAIRS_A_PASS: usize = 256;

/// What [`separating_variables`] found.
pub(super) struct Separation {
    pub variables: Vec<usize>,
    /// False if some pair agrees in every variable.
    pub is_complete: bool,
}

/// The fewest variables whose values separate any two members of a group that have different tags.
///
/// `groups` hands each group of `(state, tag)` to its callback. This is a hitting set problem: two
/// states need one of the variables in which they differ. As there are too many pairs to list, the
/// pairs that a solution leaves together are added until there are none.
pub(super) fn separating_variables(
    valuations: &Valuations,
    groups: impl Fn(&mut dyn FnMut(&[(StateId, u64)])),
) -> Separation {
    let variable_count = valuations.variables().len();
    let mut needs: Vec<FixedBitSet> = Vec::new();
    let mut chosen: Vec<usize> = Vec::new();
    let (mut values, mut order) = (Vec::new(), Vec::new());
    loop {
        let known = needs.len();
        let mut is_complete = true;
        // Most pairs differ in the same bits as an earlier one, and so need nothing new.
        let mut differences = FxHashSet::<SmallVec<[u64; 2]>>::default();
        groups(&mut |group| {
            if needs.len() >= known + PAIRS_A_PASS {
                return;
            }
            values.clear();
            for &(state, _) in group {
                values.extend(chosen.iter().map(|&it| valuations.value(state, it)));
            }
            let shown = |member: usize| &values[member * chosen.len()..][..chosen.len()];
            order.clear();
            order.extend(0..group.len());
            order.sort_by_key(|&member| shown(member));
            for (&one, &other) in order.iter().tuple_windows() {
                let ((a, a_tag), (b, b_tag)) = (group[one], group[other]);
                if a_tag != b_tag
                    && needs.len() < known + PAIRS_A_PASS
                    && shown(one).iter().eq(shown(other))
                    && differences.insert(difference(valuations, a, b))
                {
                    let differs = |&variable: &usize| {
                        valuations.value(a, variable) != valuations.value(b, variable)
                    };
                    let need: FixedBitSet = (0..variable_count).filter(differs).collect();
                    is_complete &= !need.is_clear();
                    if !need.is_clear() && !needs[known..].contains(&need) {
                        needs.push(need);
                    }
                }
            }
        });
        if needs.len() == known {
            return Separation {
                variables: chosen,
                is_complete,
            };
        }
        needs.sort_by_key(|need| need.count_ones(..));
        chosen = hitting_set(&needs, variable_count);
    }
}

fn difference(valuations: &Valuations, a: StateId, b: StateId) -> SmallVec<[u64; 2]> {
    if valuations.variables().is_empty() {
        return SmallVec::new();
    }
    let words = valuations.packed(a).iter().zip(valuations.packed(b));
    words.map(|(a, b)| a ^ b).collect()
}

/// A small set that meets all of `needs`, which are sorted by size.
fn hitting_set(needs: &[FixedBitSet], universe: usize) -> Vec<usize> {
    let mut best = Vec::new();
    let mut unmet = needs.iter().collect_vec();
    while let Some(smallest) = unmet.first() {
        let meets = |&member: &usize| unmet.iter().filter(|need| need.contains(member)).count();
        let member = smallest
            .ones()
            .rev()
            .max_by_key(meets)
            .expect("no need is empty");
        unmet.retain(|need| !need.contains(member));
        best.push(member);
    }
    improve(
        needs,
        &mut FixedBitSet::with_capacity(universe),
        &mut best,
        &mut { SEARCH_STEPS },
    );
    best.sort_unstable();
    best
}

/// Branch and bound. It recurses once for each variable chosen.
fn improve(
    needs: &[FixedBitSet],
    chosen: &mut FixedBitSet,
    best: &mut Vec<usize>,
    steps: &mut usize,
) {
    let Some(unmet) = needs.iter().position(|need| need.is_disjoint(chosen)) else {
        *best = chosen.ones().collect();
        return;
    };
    for member in needs[unmet].ones() {
        if chosen.count_ones(..) + 1 >= best.len() || *steps == 0 {
            return;
        }
        *steps -= 1;
        chosen.insert(member);
        improve(&needs[unmet + 1..], chosen, best, steps);
        chosen.remove(member);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_hitting_set_is_as_small_as_any(masks in prop::collection::vec(1_u32..256, 1..20)) {
            let set = |mask: &u32| (0..8).filter(|bit| mask >> bit & 1 == 1).collect::<FixedBitSet>();
            let needs = masks.iter().map(set).sorted_by_key(|need| need.count_ones(..)).collect_vec();
            let found: u32 = hitting_set(&needs, 8).iter().map(|member| 1 << member).sum();
            let meets_all = |set: &u32| masks.iter().all(|mask| mask & set != 0);
            prop_assert!(meets_all(&found));
            prop_assert_eq!(Some(found.count_ones()), (0..256).filter(meets_all).map(u32::count_ones).min());
        }
    }
}
