//! The workstation cluster: section 5.2 of Mao et al.

mod battery;
mod formulas;
mod grammar;
mod report;

use std::sync::Arc;

use itertools::Itertools;

use self::formulas::Formulas;
use self::grammar::Grammar;
use super::case::Case;
use super::cells::Cells;
use super::learners::{ALERGIA, EVIDENCE, Learner, TREE, alergia};
use super::printed::{CLUSTER_SIZES, CLUSTERS};
use super::{Options, Reproduction};
use crate::diagnostic::{Error, Result, Source};
use crate::progress::Progress;
use crate::study::Runner;

const MODEL: &str = include_str!("../../../prism-models/cluster.sm");
const PROPERTIES: &str = include_str!("../../../prism-models/cluster.props");
const GRAMMAR: &str = include_str!("../../../grammars/formulas.grammar");
const VARIABLES: [&str; 5] = ["left", "right", "left_switch", "right_switch", "backbone"];
const MEAN_LENGTH: f64 = 50.0;

/// The whole state is observed, so the true structure has one state a symbol. ALERGIA gives that
/// where no test can fail.
const ORACLE: Learner = Learner::new("oracle", alergia(1e-60, false), 3);
const LEARNERS: [Learner; 4] = [TREE, ORACLE, ALERGIA, EVIDENCE];

/// Tables 3 and 4, and Figures 14 and 15. `grammar` replaces the one of the random formulas.
pub(crate) fn cluster(
    options: Options<'_>,
    grammar: Option<Arc<Source>>,
    progress: &dyn Progress,
) -> Result<Reproduction> {
    let (count, paths, sizes, clusters) = match options.quick {
        true => (100, 2500, &CLUSTER_SIZES[..2], &CLUSTERS[..1]),
        false => (1000, 40_000, &CLUSTER_SIZES[..], &CLUSTERS[..]),
    };
    let source = grammar.unwrap_or_else(|| Source::new("formulas.grammar", GRAMMAR));
    let grammar = Grammar::parse(&source)?;
    let texts = formulas::draw(&grammar, count)?;
    let case =
        Case::new("cluster.sm", "N", MODEL, PROPERTIES)?.observing(&VARIABLES, 1.0 / MEAN_LENGTH);
    let instances: Vec<_> = clusters
        .iter()
        .map(|it| case.instance(it.stations))
        .try_collect()?;
    let common = case.common(&format!("{paths} simulated paths"), &texts.join("\n"))?;
    let (seeds, mut runner) = (options.seeds(), Runner::new(common, options.folder));
    let mut all_formulas = Vec::new();
    for instance in &instances {
        progress.stage("checking the random formulas", None);
        let formulas = Formulas::new(instance, &texts, paths).map_err(|error| {
            let message = format!("the grammar gave a formula that cannot be checked: {error}");
            Error::at(grammar.start(), message)
        })?;
        let points = instance.points(sizes, &LEARNERS.map(|it| it.method), &seeds);
        instance.run(&mut runner, &points, progress, |learned, seed, fields| {
            formulas.check(learned, seed, fields)
        })?;
        all_formulas.push(formulas);
    }
    let study = runner.finish();

    let all = Cells::of_each(&instances, &study, sizes);
    let mut dossier =
        options.case_dossier("The workstation cluster", "|S| counts outputs and delays");
    let page = &mut dossier.page;
    page.fact("formulas", format!("{count}, from {}", source.name));
    page.note(format!(
        "\"oracle\" has the true structure. True values come from the checker. On the other models, \
         F<=t, G<=t and U<=t come from {paths} simulated paths, with a standard error of at most {}.",
        0.5 / f64::from(paths).sqrt()
    ));
    report::models(&mut dossier, &all);
    report::quality_of_service(&mut dossier, &all);
    report::sizes(&mut dossier, &all);
    let headline = report::errors(&mut dossier, &all);
    report::formulas(&mut dossier, &all, &texts, &all_formulas);
    Ok(Reproduction::of_study(dossier, headline, study))
}
