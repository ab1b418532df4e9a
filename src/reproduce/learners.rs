//! The learners that the experiments set side by side.

use crate::learn::{Epsilon, Method};

/// A method, with its name and its colour in every plot.
#[derive(Clone, Copy)]
pub(super) struct Learner {
    pub name: &'static str,
    pub method: Method,
    pub look: usize,
}

pub(super) const EVIDENCE: Learner = Learner::new("evidence", Method::Evidence, 0);
pub(super) const ALERGIA: Learner = Learner::new("alergia", alergia(0.5, false), 1);
pub(super) const TREE: Learner = Learner::new("tree", Method::Tree, 2);
/// The colour of true values.
pub(super) const TRUE_LOOK: usize = 4;

impl Learner {
    pub const fn new(name: &'static str, method: Method, look: usize) -> Self {
        Self { name, method, look }
    }
}

pub(super) const fn alergia(epsilon: f64, aggregate: bool) -> Method {
    Method::Alergia {
        epsilon: Epsilon::Fixed(epsilon),
        aggregate,
    }
}
