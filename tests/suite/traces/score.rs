//! Scores against closed forms and a sum over all paths.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::evaluate::{Obstacle, Score, score};
use tracemark::ids::{Alphabet, ModelKind, StateId};
use tracemark::learn::{Method, learn};
use tracemark::model::{Initial, Model, Outputs};
use tracemark::progress::Silent;
use tracemark::sparse::Matrix;

use super::read;

fn scores(training: &str, tested: &str, typed: &str) -> Vec<Score> {
    let model = learn(&read("t", training, typed).0, &Method::Tree, &Silent).unwrap();
    score(&model, &read("t", tested, typed).0, &Silent).unwrap()
}

#[track_caller]
fn assert_score(score: Score, likelihood: f64, step: usize, probability: f64) {
    assert!(
        (score.log_likelihood - likelihood.ln()).abs() < 1e-9,
        "{score:?}"
    );
    assert!(
        (score.step_log_probability - probability.ln()).abs() < 1e-9,
        "{score:?}"
    );
    assert_eq!((score.step, score.obstacle), (step, None));
}

fn obstacles(scores: &[Score]) -> Vec<(usize, Obstacle)> {
    assert!(
        scores
            .iter()
            .all(|score| score.log_likelihood == f64::NEG_INFINITY)
    );
    scores
        .iter()
        .map(|score| (score.step, score.obstacle.unwrap()))
        .collect()
}

#[test]
fn the_end_is_a_step_of_a_chain() {
    let training = "s,a\n".repeat(2) + &"s,a,err\n".repeat(6) + &"t\n".repeat(2);
    let scored = scores(
        &training,
        "s,a\ns,a,err\nt\ns\ns,err\ns,a,end\na\n",
        "--ends final",
    );
    assert_score(scored[0], 0.2, 2, 0.25);
    assert_score(scored[1], 0.6, 2, 0.75);
    assert_score(scored[2], 0.2, 0, 0.2);
    let expected = [
        (1, Obstacle::End),
        (1, Obstacle::MisplacedOutput),
        (2, Obstacle::UnknownOutput),
        (0, Obstacle::MisplacedOutput),
    ];
    assert_eq!(obstacles(&scored[3..]), expected);
    assert_score(scores(&training, "s", "--ends cut")[0], 0.8, 0, 0.8);
}

#[test]
fn an_mdp_is_scored_given_its_inputs() {
    let scored = scores(
        "s,i,a\ns,i,b\ns,j,a\ns\n",
        "s,i,a\ns,j,a\ns\ns,k,a\ns,j,b\n",
        "--kind mdp --ends final",
    );
    assert_score(scored[0], 0.375, 1, 0.375);
    assert_score(scored[1], 0.75, 1, 0.75);
    assert_score(scored[2], 0.25, 1, 0.25);
    assert_eq!(
        obstacles(&scored[3..]),
        [(1, Obstacle::Input), (1, Obstacle::MisplacedOutput)]
    );
}

#[test]
fn a_ctmc_gives_densities() {
    // `s` is left at rate 2, half of the time for the last `a`, and else for an `a` that goes on.
    let scored = scores(
        "s,0.25,a\ns,0.75,a,1,b\n",
        "s,3,a\ns,3,a,1,b\ns,1e6,a\ns\ns,1,a,1,a\n",
        "--kind ctmc --ends final",
    );
    assert_score(scored[0], (-6_f64).exp(), 1, (-6_f64).exp());
    assert_score(scored[1], (-7_f64).exp(), 1, (-6_f64).exp());
    assert_eq!((scored[2].log_likelihood, scored[2].obstacle), (-2e6, None));
    assert_eq!(
        obstacles(&scored[3..]),
        [(1, Obstacle::End), (2, Obstacle::MisplacedOutput)]
    );
}

#[test]
fn states_that_look_alike_are_summed_over() {
    const STATES: usize = 4;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (kind, line) in [
        (ModelKind::Dtmc, "a,b,b,a"),
        (ModelKind::Ctmc, "a,0.5,b,0.5,b,0.5,a"),
    ] {
        let mut row = || {
            let weights = [(); STATES].map(|()| random.random_range(0.1..3.0));
            let total: f64 = if kind == ModelKind::Dtmc {
                weights.iter().sum()
            } else {
                1.0
            };
            weights.map(|weight| weight / total)
        };
        let weights = [(); STATES].map(|()| row());
        let matrix = Matrix::from_rows(weights.map(|row| [row.into_iter().enumerate()]));
        let mut model = Model::new(kind, matrix, Initial::States(vec![StateId(0), StateId(2)]));
        let mut names = Alphabet::default();
        let of_state = ["a", "b", "a", "b"].map(|name| names.intern(name)).to_vec();
        model.outputs = Some(Outputs {
            names,
            of_state,
            end: None,
        });

        let stay = |state: usize| {
            if kind == ModelKind::Dtmc {
                1.0
            } else {
                (-0.5 * weights[state].iter().sum::<f64>()).exp()
            }
        };
        let paths = [[0, 2], [1, 3], [1, 3], [0, 2]]
            .into_iter()
            .multi_cartesian_product();
        let weight = |path: Vec<usize>| {
            path.array_windows()
                .map(|&[from, to]| weights[from][to] * stay(from))
                .product::<f64>()
        };
        let expected = paths.map(weight).sum::<f64>() / 2.0;
        let scored = score(
            &model,
            &read("t", line, &format!("--kind {kind}")).0,
            &Silent,
        )
        .unwrap();
        assert!((scored[0].log_likelihood - expected.ln()).abs() < 1e-12);
    }
}
