//! LTL automata against a direct evaluation, on words that end in a loop.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::check::state_values;
use tracemark::diagnostic::Source;
use tracemark::ids::{Id, ModelKind, StateId};
use tracemark::model::{Initial, Label, Model};
use tracemark::sparse::Matrix;
use tracemark::syntax::parse_properties;

use crate::formulas::{LABELS, Ltl};

const LASSOS: usize = 8;
const LENGTH: usize = 6;

/// A model with one path from each state. As an MDP, it offers each step twice.
fn lassos(word: &[[bool; 3]], next: &[usize], kind: ModelKind) -> Model {
    let copies = if kind == ModelKind::Mdp { 2 } else { 1 };
    let matrix = Matrix::from_rows(next.iter().map(|&to| vec![[(to, 1.0)]; copies]));
    let mut model = Model::new(kind, matrix, Initial::States(vec![StateId(0)]));
    for (label, name) in LABELS.iter().enumerate() {
        let states = (0..word.len()).filter(|&at| word[at][label]);
        let states = Label::States(states.map(StateId::new).collect());
        model.labels.insert(name.to_string(), states);
    }
    model
}

#[test]
fn every_operator_agrees_with_a_direct_evaluation() {
    let mut satisfied = 0;
    for seed in 0..1500 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let formula = Ltl::random(&mut rng, 1 + seed as usize % 10, 0.15);
        let word = Vec::from_iter((0..LASSOS * LENGTH).map(|_| rng.random::<[bool; 3]>()));
        let next = Vec::from_iter((1..=word.len()).map(|after| match after % LENGTH {
            0 => after - rng.random_range(1..=LENGTH),
            _ => after,
        }));
        let holds = formula.basic().holds(&word, &next);
        satisfied += holds.iter().filter(|&&holds| holds).count();
        let expected = Vec::from_iter(holds.into_iter().map(f64::from));
        for (kind, operators) in [
            (ModelKind::Dtmc, &["P=?", "P>=1", "E"][..]),
            (ModelKind::Mdp, &["Pmin=?", "Pmax=?", "P>0", "A"]),
        ] {
            let model = lassos(&word, &next, kind);
            for operator in operators {
                let text = format!("{operator} [ {formula} ]");
                let file = parse_properties(&Source::new("test", &text)).unwrap();
                let values = state_values(&model, &file.properties[0]).unwrap();
                assert_eq!(values, expected, "seed {seed}: {text}");
            }
        }
    }
    let share = satisfied as f64 / (1500 * LASSOS * LENGTH) as f64;
    assert!((0.3..0.7).contains(&share), "the test is lopsided: {share}");
}
