//! The tables and figures of the workstation cluster.

use itertools::izip;

use super::formulas::Formulas;
use super::{LEARNERS, ORACLE};
use crate::report::{Axis, Plot, Series, Table};
use crate::reproduce::cells::{Cells, against_alergia, by_size, short};
use crate::reproduce::learners::{ALERGIA, EVIDENCE, Learner, TREE, TRUE_LOOK};
use crate::reproduce::printed::CLUSTERS;
use crate::study::{Dossier, Spread};

/// The time bounds of `cluster.props`, which has them for each of the two labels in turn.
const HOURS: [f64; 7] = [0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

pub(super) fn models(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Table 3: the true models, and the baseline",
        "A formula is dropped if the true, learned and baseline models agree on it; here the learned \
         one is alergia's at the largest size. The baseline jumps to any state with equal chance, at rate 1.",
    );
    let mut table = Table::default();
    for (cells, printed) in all.iter().zip(&CLUSTERS) {
        let (truth, n) = (cells.instance.truth(), cells.largest());
        table.push([
            ("N", printed.stations.into()),
            ("paper states", printed.states.into()),
            ("states", truth.state_count().into()),
            ("paper transitions", printed.transitions.into()),
            ("transitions", truth.transition_count().into()),
            ("paper formulas", printed.formulas.into()),
            ("formulas", cells.count(n, ALERGIA.method, "formulas")),
            ("paper baseline error", printed.baseline_error.into()),
            (
                "baseline error",
                cells.mean(n, ALERGIA.method, "baseline_error"),
            ),
        ]);
    }
    dossier.table("table3", table);
}

pub(super) fn quality_of_service(dossier: &mut Dossier, all: &[Cells<'_>]) {
    let n = all[0].largest();
    dossier.section(
        "Figure 14: quality of service",
        &format!(
            "The chance to lose each quality within t hours, learned from |S|={}.",
            short(n)
        ),
    );
    for cells in all {
        let (stations, truth) = (cells.instance.value, cells.true_values());
        for (label, first) in [("minimum", 0), ("premium", HOURS.len())] {
            let title = format!("P=? [ F<=t !\"{label}\" ], N={stations}");
            let mut plot = Plot::new(
                &title,
                Axis::linear("t (hours)"),
                Axis::linear("probability"),
            );
            for learner in [TREE, ALERGIA, EVIDENCE] {
                let learned = (first..).map(|position| cells.learned(n, learner.method, position));
                let points = HOURS.into_iter().zip(learned);
                plot.add(Spread::curve(learner.name, points).look(learner.look));
            }
            let truth = HOURS.into_iter().zip(truth[first..].iter().copied());
            plot.add(Series::dashed("true", truth).look(TRUE_LOOK));
            dossier.plot(&format!("figure14-{label}-n{stations}"), plot);
        }
    }
}

pub(super) fn sizes(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Table 4: sizes and times",
        "The states of each model, and the seconds that learning took while the other threads worked \
         on other cells.",
    );
    let table = by_size(all, "symbols", |cells, n, (model, size)| {
        let printed = &CLUSTERS[model];
        let states = |it: Learner| (it.name, cells.count(n, it.method, "learned_states"));
        vec![
            ("paper traces", printed.traces[size].into()),
            ("traces", cells.count(n, TREE.method, "traces")),
            ("paper tree", printed.tree_nodes[size].into()),
            states(TREE),
            ("paper alergia", printed.learned_states[size].into()),
            states(ALERGIA),
            states(EVIDENCE),
            ("paper seconds", printed.seconds[size].into()),
            (
                "alergia seconds",
                cells.mean(n, ALERGIA.method, "learning_seconds"),
            ),
            (
                "evidence seconds",
                cells.mean(n, EVIDENCE.method, "learning_seconds"),
            ),
        ]
    });
    dossier.table("table4-sizes", table);
}

/// Gives the table too.
pub(super) fn errors(dossier: &mut Dossier, all: &[Cells<'_>]) -> Table {
    dossier.section(
        "Table 4 and Figure 15: the error on random formulas",
        "The mean absolute difference from the true value. The paper does not print its grammar, so \
         its figures are comparable, not equal. t is the mean of evidence's error less alergia's, \
         over its standard error.",
    );
    for (cells, printed) in all.iter().zip(&CLUSTERS) {
        let title = format!("Error on random formulas, N={}", printed.stations);
        let x = Axis::log("|S| (outputs and delays)");
        let mut plot = Plot::new(&title, x, Axis::log("mean absolute error"));
        for learner in LEARNERS {
            plot.add(cells.curve(learner, |n| {
                cells.spread(n, learner.method, "formula_error")
            }));
        }
        for (learner, errors) in [(TREE, printed.tree_error), (ALERGIA, printed.error)] {
            let points = cells.sizes.iter().map(|&n| n as f64).zip(errors);
            plot.add(
                Series::dashed(&format!("paper's {}", learner.name), points).look(learner.look),
            );
        }
        let baseline = cells.spread(cells.largest(), ALERGIA.method, "baseline_error");
        plot.add(cells.level("baseline", baseline.mean));
        dossier.plot(&format!("figure15-n{}", printed.stations), plot);
    }
    let table = by_size(all, "symbols", |cells, n, (model, size)| {
        let printed = &CLUSTERS[model];
        let mean = |it: Learner| (it.name, cells.mean(n, it.method, "formula_error"));
        let each = |it: Learner| cells.each(n, it.method, "formula_error");
        let mut row = vec![
            ("paper tree", printed.tree_error[size].into()),
            mean(TREE),
            ("paper alergia", printed.error[size].into()),
            mean(ALERGIA),
            mean(EVIDENCE),
            mean(ORACLE),
        ];
        row.extend(against_alergia(&each(EVIDENCE), &each(ALERGIA)));
        row
    });
    dossier.table("table4-errors", table.clone());
    table
}

pub(super) fn formulas(
    dossier: &mut Dossier,
    all: &[Cells<'_>],
    texts: &[String],
    values: &[Formulas<'_>],
) {
    let mut table = Table::default();
    for (cells, values) in all.iter().zip(values) {
        for (text, &truth, &baseline) in izip!(texts, &values.truth, &values.baseline) {
            table.push([
                ("N", cells.instance.value.into()),
                ("property", text.as_str().into()),
                ("true", truth.into()),
                ("baseline", baseline.into()),
            ]);
        }
    }
    dossier.file("formulas", table);
}
