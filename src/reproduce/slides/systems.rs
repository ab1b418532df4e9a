//! Five chains. The slides give only the sizes of theirs, so ours merely have those sizes.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::diagnostic::{Result, Source};
use crate::explore::{ExploreOptions, explore};
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Initial, Label, Model};
use crate::progress::Silent;
use crate::semantics::{Constants, System};
use crate::sparse::Matrix;
use crate::syntax::parse_program;

/// Our chain of the size of the slides' system 1 to 5, with the labels `start` and `failed`.
///
/// # Panics
/// On any other number.
pub fn slides_system(number: usize) -> Result<Model> {
    let text = match number {
        1 => include_str!("../../../prism-models/pac/system1.pm"),
        2 => include_str!("../../../prism-models/pac/system2.pm"),
        3 => return Ok(complete(30)),
        4 => include_str!("../../../prism-models/pac/system4.pm"),
        5 => return Ok(complete(200)),
        _ => panic!("the slides have five systems"),
    };
    let program = parse_program(&Source::new(format!("system{number}.pm"), text))?;
    explore(
        &System::new(&program, &Constants::default())?,
        &ExploreOptions::default(),
        &Silent,
    )
}

/// A chain with every transition, whose weights are uniform at random. The last state is a failure.
fn complete(states: usize) -> Model {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(states as u64);
    let rows = (0..states).map(|_| {
        let weights: Vec<f64> = (0..states).map(|_| 1.0 - rng.random::<f64>()).collect();
        let total: f64 = weights.iter().sum();
        [weights
            .into_iter()
            .map(move |weight| weight / total)
            .enumerate()]
    });
    let start = vec![StateId(0)];
    let mut model = Model::new(
        ModelKind::Dtmc,
        Matrix::from_rows(rows),
        Initial::States(start.clone()),
    );
    let failed = vec![StateId::new(states - 1)];
    for (name, states) in [("start", start), ("failed", failed)] {
        model.labels.insert(name.to_owned(), Label::States(states));
    }
    model
}
