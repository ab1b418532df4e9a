//! The evidence learner: a search for the structure with the greatest posterior probability.

mod greedy;
mod prior;

use super::sample::Sample;
use super::structure::Structure;
use crate::diagnostic::Result;
use crate::progress::Progress;
use prior::Prior;

pub(super) fn search(sample: &Sample, progress: &dyn Progress) -> Result<Structure> {
    greedy::merge(sample, &Prior::new(sample), progress)
}
