//! ALERGIA against a word-for-word, slow reading of the paper.

use std::collections::{BTreeMap, BTreeSet};

use tracemark::ids::{Id, ModelKind};
use tracemark::learn::{Epsilon, Method};
use tracemark::trace::Traces;

use super::{alergia, learned, system_named};

/// An input and an output. The test systems' symbols sort as their numbers do.
type Letter = (usize, usize);

#[derive(Clone, Default)]
struct Node {
    prefix: Vec<Letter>,
    next: BTreeMap<Letter, (usize, f64)>,
    time: f64,
}

impl Node {
    fn tries(&self, input: usize) -> f64 {
        self.next
            .iter()
            .filter(|(letter, _)| letter.0 == input)
            .map(|(_, edge)| edge.1)
            .sum()
    }
}

fn prefix_tree(traces: &Traces) -> Vec<Node> {
    let mut tree = vec![Node {
        prefix: vec![(0, traces.get(0).outputs[0].index())],
        ..Node::default()
    }];
    for trace in traces.iter() {
        let mut node = 0;
        for (step, output) in trace.outputs[1..].iter().enumerate() {
            let letter = (
                trace.inputs.get(step).map_or(0, |input| input.index()),
                output.index(),
            );
            let fresh = tree.len();
            tree[node].time += trace.delays.get(step).unwrap_or(&0.0);
            let edge = tree[node].next.entry(letter).or_insert((fresh, 0.0));
            edge.1 += 1.0;
            let child = edge.0;
            if child == fresh {
                tree.push(Node {
                    prefix: [&tree[node].prefix[..], &[letter]].concat(),
                    ..Node::default()
                });
            }
            node = child;
        }
    }
    tree
}

fn compatible(tree: &[Node], red: usize, blue: usize, epsilon: f64) -> bool {
    let (red, blue) = (&tree[red], &tree[blue]);
    let hoeffding = |letter: &Letter| {
        let (n1, n2) = (red.tries(letter.0), blue.tries(letter.0));
        let count = |node: &Node| node.next.get(letter).map_or(0.0, |edge| edge.1);
        let bound = ((1.0 / n1).sqrt() + (1.0 / n2).sqrt()) * (0.5 * (2.0 / epsilon).ln()).sqrt();
        n1 == 0.0 || n2 == 0.0 || (count(red) / n1 - count(blue) / n2).abs() < bound
    };
    let (nr, nb) = (red.tries(0), blue.tries(0));
    let f_test = red.time == 0.0 || nr <= 1.0 || nb <= 2.0 || {
        let mu = nb / (nb - 1.0);
        let sigma = (nb * nb * (nr + nb - 1.0) / (nr * (nb - 1.0).powi(2) * (nb - 2.0))).sqrt();
        let margin = sigma / epsilon.sqrt();
        (mu - margin..=mu + margin).contains(&((red.time / nr) / (blue.time / nb)))
    };
    red.prefix.last().unwrap().1 == blue.prefix.last().unwrap().1
        && red.next.keys().chain(blue.next.keys()).all(hoeffding)
        && f_test
        && blue.next.iter().all(|(letter, edge)| {
            red.next
                .get(letter)
                .is_none_or(|ours| compatible(tree, ours.0, edge.0, epsilon))
        })
}

fn fold(automaton: &mut [Node], red: usize, blue: usize) {
    automaton[red].time += automaton[blue].time;
    let mut deeper = Vec::new();
    for (letter, (child, count)) in automaton[blue].next.clone() {
        let edge = automaton[red].next.entry(letter).or_insert((child, 0.0));
        edge.1 += count;
        deeper.extend((edge.0 != child).then_some((edge.0, child)));
    }
    for (red, blue) in deeper {
        fold(automaton, red, blue);
    }
}

/// The counts of all edges of Algorithm 1's result, sorted.
fn reference(traces: &Traces, epsilon: f64, aggregate: bool) -> Vec<u64> {
    let tree = prefix_tree(traces);
    let mut automaton = tree.clone();
    let key = |node: usize| (tree[node].prefix.len(), &tree[node].prefix, node);
    let mut reds = BTreeSet::from([key(0)]);
    loop {
        let edges = reds.iter().flat_map(|red| {
            automaton[red.2]
                .next
                .iter()
                .map(|(&letter, edge)| (key(edge.0), red.2, letter))
        });
        let Some((blue, parent, letter)) = edges.filter(|(node, ..)| !reds.contains(node)).min()
        else {
            break;
        };
        let tested = if aggregate { &automaton } else { &tree };
        if let Some(red) = reds
            .iter()
            .find(|red| compatible(tested, red.2, blue.2, epsilon))
        {
            automaton[parent].next.get_mut(&letter).unwrap().0 = red.2;
            fold(&mut automaton, red.2, blue.2);
        } else {
            reds.insert(blue);
        }
    }
    let mut counts: Vec<_> = reds
        .iter()
        .flat_map(|red| automaton[red.2].next.values().map(|edge| edge.1 as u64))
        .collect();
    counts.sort_unstable();
    counts
}

#[test]
fn it_agrees_with_the_paper_on_all_kinds() {
    for (seed, name) in (0..).zip(["chain25", "mdp30", "ctmc30", "retries", "queue"]) {
        let traces = system_named(name).sample(3000, 0.15, seed);
        for (epsilon, aggregate) in [
            (0.05, false),
            (0.5, false),
            (1.0, false),
            (0.05, true),
            (0.5, true),
        ] {
            let model = learned(&traces, alergia(epsilon, aggregate));
            let mut counts = model.counts.unwrap().of_entry;
            counts.retain(|&count| count > 0);
            counts.sort_unstable();
            assert_eq!(
                counts,
                reference(&traces, epsilon, aggregate),
                "{name} {epsilon} {aggregate}"
            );
        }
    }
}

#[test]
fn the_tree_has_a_state_for_each_prefix() {
    let traces = system_named("mdp30").sample(2000, 0.2, 1);
    assert_eq!(
        learned(&traces, Method::Tree).state_count(),
        prefix_tree(&traces).len()
    );
}

#[test]
fn epsilon_over_n_counts_inputs_too() {
    let traces = system_named("mdp30").sample(5000, 0.2, 1);
    assert_eq!(traces.kind(), ModelKind::Mdp);
    let size = (2 * traces.symbol_count() - traces.len()) as f64;
    let scaled = Method::Alergia {
        epsilon: "8000/N".parse().unwrap(),
        aggregate: false,
    };
    assert_eq!(
        learned(&traces, scaled).transitions,
        learned(&traces, alergia(8000.0 / size, false)).transitions
    );
}

#[test]
fn epsilon_is_parsed_or_refused() {
    assert_eq!("0.05".parse::<Epsilon>().unwrap(), Epsilon::Fixed(0.05));
    assert_eq!(
        "1e4 / n".parse::<Epsilon>().unwrap(),
        Epsilon::OverSize(10000.0)
    );
    for wrong in ["", "0", "-1", "2.5", "nan", "inf/N", "1/2", "N", "0/N"] {
        assert!(wrong.parse::<Epsilon>().is_err(), "{wrong}");
    }
}
