//! The tables of the slot machine.

use super::{COMPARED, LEARNERS, easy_errors, kl_errors, mean_kl_error};
use crate::learn::Method;
use crate::report::{Cell, Table};
use crate::reproduce::cells::{Cells, Row, against_alergia, by_size, short};
use crate::reproduce::learners::{ALERGIA, EVIDENCE, TREE};
use crate::reproduce::printed::{
    INFINITE_OF_ALERGIA, INFINITE_OF_TREE, SLOT_MODELS, SLOT_SIZES, SLOT_TREES, TABLE_2, TABLE_5,
};
use crate::study::{Dossier, Record, Spread};

/// The paper's tree size: its count at the largest N, and elsewhere its fit.
pub(super) fn printed_tree(model: usize, n: u64) -> u64 {
    match SLOT_SIZES.last() == Some(&n) {
        true => SLOT_TREES[model],
        false => (550.0 * (n as f64 / 1000.0).powf(SLOT_MODELS[model].2)).round() as u64,
    }
}

fn infinite_count(cells: Cells<'_>, n: u64, method: Method) -> Cell {
    let count = |record: &&Record| {
        kl_errors(record)
            .iter()
            .filter(|it| it.is_infinite())
            .count() as f64
    };
    cells
        .at(n, method)
        .iter()
        .map(count)
        .collect::<Spread>()
        .mean
        .into()
}

pub(super) fn sizes(dossier: &mut Dossier, all: &[Cells<'_>]) {
    let table = by_size(all, "N", |cells, n, (model, _)| {
        let mut row: Row = vec![
            ("paper true", SLOT_MODELS[model].1.into()),
            ("true", cells.instance.truth().state_count().into()),
            ("paper tree", printed_tree(model, n).into()),
        ];
        row.extend(LEARNERS.map(|it| (it.name, cells.count(n, it.method, "learned_states"))));
        row
    });
    dossier.table("figure6", table);
}

pub(super) fn infinite_errors(dossier: &mut Dossier, all: &[Cells<'_>]) {
    dossier.section(
        "Table 1: properties with an infinite KL error",
        "The learned value is 0 or 1, and the true one is not. The paper could not check its two \
         largest trees for r=5.",
    );
    let table = by_size(all, "N", |cells, n, (model, size)| {
        let printed = |table: [&[u64]; 2]| table[model].get(size).copied().into();
        vec![
            ("paper tree", printed(INFINITE_OF_TREE)),
            (TREE.name, infinite_count(cells, n, TREE.method)),
            ("paper alergia", printed(INFINITE_OF_ALERGIA)),
            (ALERGIA.name, infinite_count(cells, n, ALERGIA.method)),
            (EVIDENCE.name, infinite_count(cells, n, EVIDENCE.method)),
        ]
    });
    dossier.table("table1", table);
}

pub(super) fn mean_errors(all: &[Cells<'_>]) -> Table {
    by_size(all, "N", |cells, n, _| {
        let errors = |method| easy_errors(cells, n, method);
        let means = LEARNERS.map(|it| (it.name, Spread::from_iter(errors(it.method)).mean.into()));
        let contrast = against_alergia(&errors(EVIDENCE.method), &errors(ALERGIA.method));
        means.into_iter().chain(contrast).collect()
    })
}

pub(super) fn aggregation(dossier: &mut Dossier, cells: Cells<'_>) {
    let n = cells.largest();
    dossier.section(
        "Table 2: aggregated counts",
        &format!(
            "For r=3 at N={}; the paper's figures are for N=1m. The mean is over all 61 properties, \
             but for those with an infinite error.",
            short(n)
        ),
    );
    let mut table = Table::default();
    for (row, method) in COMPARED.into_iter().enumerate() {
        let records = cells.at(n, method);
        let error: Spread = records
            .iter()
            .map(|it| mean_kl_error(it, |_| true))
            .collect();
        let (states, printed_error) = TABLE_2.get(row).copied().unzip();
        table.push([
            ("method", method.to_string().into()),
            ("paper states", states.into()),
            ("states", cells.count(n, method, "learned_states")),
            ("paper KL", printed_error.into()),
            ("KL", error.mean.into()),
            ("deviation", error.deviation.into()),
            ("infinite", infinite_count(cells, n, method)),
        ]);
    }
    dossier.table("table2", table);
}

pub(super) fn values(dossier: &mut Dossier, all: &[Cells<'_>]) {
    let n = all[0].largest();
    dossier.section(
        "Table 5: the properties",
        &format!(
            "The paper's true values and ours, and the learned values at N={}.",
            short(n)
        ),
    );
    let mut table = Table::default();
    for (model, cells) in all.iter().enumerate() {
        let questions = &cells.instance.experiment.truth.questions;
        for (position, truth) in cells.true_values().into_iter().enumerate() {
            let leading = [
                ("r", cells.instance.value.into()),
                ("number", (position + 1).into()),
                ("property", questions[position].text.as_str().into()),
                ("paper", TABLE_5[position][model].into()),
                ("true", truth.into()),
            ];
            let learned = [TREE, ALERGIA, EVIDENCE]
                .map(|it| (it.name, cells.learned(n, it.method, position).mean.into()));
            table.push(leading.into_iter().chain(learned));
        }
    }
    dossier.table("table5", table);
}
