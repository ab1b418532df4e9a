//! The slot machine: section 5.1 of Mao et al.

mod figures;
mod tables;

use std::ops::Range;

use itertools::Itertools;

use super::case::Case;
use super::cells::Cells;
use super::learners::{ALERGIA, EVIDENCE, Learner, TREE, alergia};
use super::printed::{SLOT_MODELS, SLOT_SIZES};
use super::{Options, Reproduction};
use crate::diagnostic::Result;
use crate::learn::{Epsilon, Method};
use crate::progress::{Progress, Silent};
use crate::study::{Record, Runner, Spread};

const SHRINKING: Method = Method::Alergia {
    epsilon: Epsilon::OverSize(10_000.0),
    aggregate: false,
};

const LEARNERS: [Learner; 4] = [
    TREE,
    ALERGIA,
    Learner::new("alergia 10000/N", SHRINKING, 3),
    EVIDENCE,
];

/// The rows of Table 2, and then ours.
const COMPARED: [Method; 6] = [
    Method::Tree,
    alergia(0.5, false),
    alergia(0.5, true),
    alergia(0.01, false),
    alergia(0.01, true),
    Method::Evidence,
];

/// The values of Figure 11, over the range that the paper names.
const EPSILONS: [f64; 10] = [1e-60, 1e-30, 1e-10, 1e-4, 0.01, 0.1, 0.5, 1.0, 1.5, 2.0];

/// The positions of the "hard" properties, `Pmax=? [ !(F<k "End") ]`.
const HARD: Range<usize> = 15..24;

/// Tables 1, 2 and 5, and Figures 6 to 12.
pub(crate) fn slot(options: Options<'_>, progress: &dyn Progress) -> Result<Reproduction> {
    let model = include_str!("../../../prism-models/slot.nm");
    let case = Case::new(
        "slot.nm",
        "r",
        model,
        include_str!("../../../prism-models/slot.props"),
    )?;
    let sizes = &SLOT_SIZES[..if options.quick { 2 } else { SLOT_SIZES.len() }];
    let (seeds, largest) = (options.seeds(), &sizes[sizes.len() - 1..]);
    let instances: Vec<_> = SLOT_MODELS
        .iter()
        .map(|it| case.instance(it.0))
        .try_collect()?;
    let mut runner = Runner::new(case.common("builtin", "")?, options.folder);
    for (index, instance) in instances.iter().enumerate() {
        let mut points = instance.points(sizes, &LEARNERS.map(|it| it.method), &seeds);
        points.extend(instance.points(largest, &EPSILONS.map(|it| alergia(it, false)), &seeds));
        if index == 0 {
            points.extend(instance.points(largest, &COMPARED, &seeds));
        }
        instance.run(&mut runner, &points, progress, |learned, _, _| {
            instance.experiment.check(learned, &Silent)
        })?;
    }
    let study = runner.finish();

    let all = Cells::of_each(&instances, &study, sizes);
    let mut dossier = options.case_dossier("The slot machine", "N counts outputs and inputs");
    figures::sizes(&mut dossier, &all);
    tables::sizes(&mut dossier, &all);
    tables::infinite_errors(&mut dossier, &all);
    figures::each_error(&mut dossier, &all);
    figures::probabilities(&mut dossier, &all);
    figures::mean_errors(&mut dossier, &all);
    let headline = tables::mean_errors(&all);
    dossier.table("figure10", headline.clone());
    figures::epsilons(&mut dossier, &all);
    figures::times(&mut dossier, all[0]);
    tables::aggregation(&mut dossier, all[0]);
    tables::values(&mut dossier, &all);
    Ok(Reproduction::of_study(dossier, headline, study))
}

/// The KL error of each property.
fn kl_errors(record: &Record) -> Vec<f64> {
    record.column("kl_error").into_iter().flatten().collect()
}

/// The mean of the finite KL errors of the properties at the `counted` positions.
fn mean_kl_error(record: &Record, counted: impl Fn(usize) -> bool) -> f64 {
    let errors = kl_errors(record).into_iter().enumerate();
    let finite = errors.filter(|&(position, error)| counted(position) && error.is_finite());
    finite.map(|(_, error)| error).collect::<Spread>().mean
}

/// For each seed, the mean error of Figure 10: without the hard properties, and without those on
/// which any of the four learners has an infinite error.
fn easy_errors(cells: Cells<'_>, n: u64, method: Method) -> Vec<f64> {
    let rivals = LEARNERS.map(|learner| cells.at(n, learner.method));
    let mean = |(seed, record): (usize, &Record)| {
        let errors = rivals.each_ref().map(|records| kl_errors(records[seed]));
        mean_kl_error(record, |position| {
            !HARD.contains(&position) && errors.iter().all(|it| it[position].is_finite())
        })
    };
    cells
        .at(n, method)
        .into_iter()
        .enumerate()
        .map(mean)
        .collect()
}
