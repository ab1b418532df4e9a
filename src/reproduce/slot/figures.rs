//! The figures of the slot machine.

use itertools::Itertools;

use super::tables::printed_tree;
use super::{EPSILONS, HARD, LEARNERS, easy_errors, kl_errors, mean_kl_error};
use crate::learn::{Epsilon, Method};
use crate::report::{Axis, Plot, Series, Table};
use crate::reproduce::cells::{Cells, short};
use crate::reproduce::learners::{ALERGIA, EVIDENCE, Learner, TREE, TRUE_LOOK, alergia};
use crate::study::{Dossier, Spread};

/// Where Figure 7 draws errors of zero and of infinity.
const SHOWN_ERRORS: (f64, f64) = (1e-6, 10.0);

fn size_axis() -> Axis {
    Axis::log("N (outputs and inputs)")
}

/// A line for each learner over the sample sizes.
fn over_sizes(
    cells: Cells<'_>,
    title: &str,
    y: Axis,
    learners: &[Learner],
    spread: impl Fn(u64, Method) -> Spread,
) -> Plot {
    let title = format!("{title}, r={}", cells.instance.value);
    let mut plot = Plot::new(&title, size_axis(), y);
    for &learner in learners {
        plot.add(cells.curve(learner, |n| spread(n, learner.method)));
    }
    plot
}

fn file(figure: &str, cells: Cells<'_>) -> String {
    format!("figure{figure}-r{}", cells.instance.value)
}

pub(super) fn sizes(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Figure 6: the size of trees and models",
        "The paper's tree sizes are its count at N=1m, and elsewhere its fits 550 (N/1000)^0.65 and \
         550 (N/1000)^0.8.",
    );
    for (model, &cells) in all.iter().enumerate() {
        let states = |n, method| cells.spread(n, method, "learned_states");
        let plot = |title: &str, learners: &[Learner]| {
            over_sizes(cells, title, Axis::log("states"), learners, states)
        };
        let (tree, merging) = LEARNERS.split_at(1);
        let printed = cells
            .sizes
            .iter()
            .map(|&n| (n as f64, printed_tree(model, n) as f64));
        let mut trees = plot("Tree size", tree);
        trees.add(Series::dashed("paper's tree", printed).look(TRUE_LOOK));
        dossier.plot(&file("6-tree", cells), trees);
        let mut models = plot("Model size", merging);
        models.add(cells.level("true", cells.instance.truth().state_count() as f64));
        dossier.plot(&file("6-model", cells), models);
    }
}

pub(super) fn each_error(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Figure 7: the KL error of each property",
        "For the first seed, in order of the tree's error. As in the paper, an infinite error is \
         drawn at 10, and none is drawn below 1e-6.",
    );
    for &cells in all {
        let of_paper = [40_000, 320_000, cells.largest()].into_iter().unique();
        for n in of_paper.filter(|n| cells.sizes.contains(n)) {
            let errors = |learner: Learner| kl_errors(cells.at(n, learner.method)[0]);
            let tree = errors(TREE);
            let order = (0..tree.len())
                .sorted_by(|&a, &b| tree[a].total_cmp(&tree[b]))
                .collect_vec();
            let title = format!("KL errors, r={}, N={}", cells.instance.value, short(n));
            let x = Axis::linear("properties, by the tree's error");
            let mut plot = Plot::new(&title, x, Axis::log("KL error"));
            for learner in [TREE, ALERGIA, EVIDENCE] {
                let errors = errors(learner);
                let shown = order
                    .iter()
                    .map(|&it| errors[it].clamp(SHOWN_ERRORS.0, SHOWN_ERRORS.1));
                let points = (1..).map(f64::from).zip(shown);
                plot.add(Series::markers(learner.name, points).look(learner.look));
            }
            dossier.plot(&format!("{}-{}", file("7", cells), short(n)), plot);
        }
    }
}

pub(super) fn probabilities(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Figures 8 and 9: three probabilities",
        "The best chance of a long game, and of each prize, as the sample grows.",
    );
    for (figure, position) in [("8", 17), ("9-pr10", 0), ("9-pr2", 1)] {
        for &cells in all {
            let title = &cells.instance.experiment.truth.questions[position].text;
            let learned = |n, method| cells.learned(n, method, position);
            let mut plot = over_sizes(
                cells,
                title,
                Axis::linear("probability"),
                &LEARNERS,
                learned,
            );
            plot.add(cells.level("true", cells.true_values()[position]));
            dossier.plot(&file(figure, cells), plot);
        }
    }
}

pub(super) fn mean_errors(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Figure 10: the mean KL error",
        "Without the nine hard properties !(F<k \"End\"), and without those on which any learner has \
         an infinite error. t is the mean of evidence's error less alergia's, over its standard error.",
    );
    for &cells in all {
        let errors = |n, method| easy_errors(cells, n, method).into_iter().collect();
        let plot = over_sizes(
            cells,
            "Mean KL error",
            Axis::log("KL error"),
            &LEARNERS,
            errors,
        );
        dossier.plot(&file("10", cells), plot);
    }
}

pub(super) fn epsilons(dossier: &mut Dossier, all: &[Cells<'_>]) {
    let n = all[0].largest();
    dossier.section(
        "Figure 11: the choice of epsilon",
        &format!(
            "At N={}. The hard properties are !(F<k \"End\"), and are not scaled here. Infinite errors \
             are left out. The default learner has no epsilon.",
            short(n)
        ),
    );
    let mut table = Table::default();
    for &cells in all {
        let r = cells.instance.value;
        let states = |method| cells.spread(n, method, "learned_states");
        let error = |method, is_hard: bool| -> Spread {
            let counted = |position| HARD.contains(&position) == is_hard;
            cells
                .at(n, method)
                .iter()
                .map(|it| mean_kl_error(it, counted))
                .collect()
        };
        let plot = |title: &str, y: &str| {
            let x = Axis::categories("epsilon", EPSILONS.map(Epsilon::Fixed));
            Plot::new(&format!("{title} by epsilon, r={r}"), x, Axis::log(y))
        };
        let swept = |name: &str, spread: &dyn Fn(Method) -> Spread| {
            let spreads = EPSILONS.map(|it| spread(alergia(it, false)));
            Spread::curve(name, (0..).map(f64::from).zip(spreads))
        };
        let level =
            |name: &str, y: f64| Series::dashed(name, [(0.0, y), ((EPSILONS.len() - 1) as f64, y)]);

        let mut sizes = plot("Model size", "states");
        sizes.add(swept(ALERGIA.name, &states).look(ALERGIA.look));
        let ours = states(EVIDENCE.method);
        sizes.add(swept(EVIDENCE.name, &|_| ours).look(EVIDENCE.look));
        sizes.add(level("true", cells.instance.truth().state_count() as f64).look(TRUE_LOOK));
        dossier.plot(&file("11-size", cells), sizes);

        let mut errors = plot("Mean KL error", "KL error");
        for (kind, is_hard, look) in [("easy", false, ALERGIA.look), ("hard", true, 3)] {
            errors.add(swept(&format!("alergia, {kind}"), &|it| error(it, is_hard)).look(look));
            let ours = error(EVIDENCE.method, is_hard).mean;
            errors.add(level(&format!("evidence, {kind}"), ours).look(look));
        }
        dossier.plot(&file("11-error", cells), errors);

        for method in EPSILONS
            .map(|it| alergia(it, false))
            .into_iter()
            .chain([EVIDENCE.method])
        {
            table.push([
                ("r", r.into()),
                ("method", method.to_string().into()),
                ("states", cells.count(n, method, "learned_states")),
                ("easy KL", error(method, false).mean.into()),
                ("hard KL", error(method, true).mean.into()),
            ]);
        }
    }
    dossier.table("figure11", table);
}

pub(super) fn times(dossier: &mut Dossier, cells: Cells<'_>) {
    dossier.section(
        "Figure 12: the time to learn",
        "Seconds on the clock, while the other threads work on other cells. A learner's time \
         includes building the tree.",
    );
    let building = Learner {
        name: "building the tree",
        ..TREE
    };
    let parts = [
        (building, "tree_seconds"),
        (ALERGIA, "learning_seconds"),
        (EVIDENCE, "learning_seconds"),
    ];
    let mut plot = Plot::new("Time to learn, r=3", size_axis(), Axis::log("seconds"));
    for (learner, field) in parts {
        plot.add(cells.curve(learner, |n| cells.spread(n, learner.method, field)));
    }
    dossier.plot("figure12", plot);
    let mut table = Table::default();
    for &n in cells.sizes {
        let times = parts.map(|(it, field)| (it.name, cells.mean(n, it.method, field)));
        table.push([("N", short(n).into())].into_iter().chain(times));
    }
    dossier.table("figure12", table);
}
