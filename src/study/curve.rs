//! The learning curves of a study, and its report.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Dossier, Record, Settings, Spread, Study};
use crate::report::{Axis, Cell, Plot};

/// The report lists the rows of a study that has no more than this.
const LISTED_ROWS: usize = 2000;

impl Study {
    /// The learning curves, the summary and the tidy table, for files and as a page.
    pub fn dossier(&self) -> Dossier {
        let models = self.records.iter().map(|it| &it.settings.common.model);
        let mut dossier = Dossier::new(&format!("A study of {}", models.unique().join(", ")));
        dossier.page.fact("cells", self.records.len());
        for (name, cell) in self.shared() {
            if cell != Cell::Empty {
                dossier.page.fact(&name, cell);
            }
        }
        dossier.section(
            "Learning curves",
            "Points are means over seeds. Bands and bars run from the least value to the greatest.",
        );
        let of_field = |field| move |record: &Record| record.number(field);
        let absolute = self.curve(
            "Absolute error of probabilities",
            of_field("mean_abs_error"),
        );
        let relative = self.curve("Relative error of other values", relative_error);
        let mut errors = absolute.into_iter().chain(relative);
        let curves = [
            ("curve", errors.next()),
            ("curve-relative", errors.next()),
            (
                "curve-kl",
                self.curve("KL error, where finite", of_field("mean_kl_error")),
            ),
            (
                "curve-states",
                self.curve("Learned states", of_field("learned_states")),
            ),
        ];
        for (name, plot) in curves {
            plot.into_iter().for_each(|plot| dossier.plot(name, plot));
        }
        dossier.page.section("Summary");
        dossier.table("summary", self.summary());
        let rows = self.brief_table();
        dossier.page.section("Results");
        match rows.rows().len() {
            ..=LISTED_ROWS => dossier.page.table(&rows),
            count => dossier
                .page
                .text(&format!("results.csv has all {count} rows.")),
        };
        dossier.file("results", self.table());
        dossier
    }

    /// A measure against the sample size or, where that is fixed, against what else varies.
    fn curve(&self, title: &str, measure: impl Fn(&Record) -> Option<f64>) -> Option<Plot> {
        let shared = self.shared();
        let spreads = self.groups().into_iter().map(|group| {
            let spread: Spread = group.iter().filter_map(|it| measure(it)).collect();
            (&group[0].settings, spread)
        });
        let spreads = spreads.filter(|(_, it)| it.count > 0).collect_vec();
        let units = spreads.iter().map(|(it, _)| match it.symbols {
            Some(_) => "symbols",
            None => "traces",
        });
        let unit = units.unique().join(" or ");
        let is_fixed = shared.contains_key("symbols") && shared.contains_key("traces");
        let mut categories = IndexSet::new();
        let mut lines: IndexMap<String, Vec<(f64, Spread)>> = IndexMap::new();
        for (settings, spread) in &spreads {
            let size = settings.symbols.or(settings.traces)? as f64;
            let method = settings.method.clone();
            let (name, x) = match what_else_varies(settings, &shared) {
                label if is_fixed => (method, categories.insert_full(label).0 as f64),
                label if label.is_empty() => (method, size),
                label => (format!("{method}, {label}"), size),
            };
            lines.entry(name).or_default().push((x, *spread));
        }
        let first = &spreads.first()?.0;
        let x = match first.symbols.or(first.traces) {
            Some(size) if is_fixed => Axis::categories(&format!("{size} {unit}"), categories),
            _ => Axis::log(&unit),
        };
        let y = match spreads.iter().all(|(_, it)| it.mean > 0.0) {
            true => Axis::log("mean over seeds"),
            false => Axis::linear("mean over seeds").including(0.0),
        };
        let mut plot = Plot::new(title, x, y);
        for (name, mut points) in lines {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            plot.add(Spread::curve(&name, points));
        }
        Some(plot)
    }
}

/// The settings that tell cells apart, other than size, method and seed: `r=3, stop=0.1`.
fn what_else_varies(settings: &Settings, shared: &IndexMap<String, Cell>) -> String {
    let varying = settings.columns().into_iter().filter(|(name, cell)| {
        let is_own = ["seed", "symbols", "traces", "method"].contains(&name.as_str());
        !is_own && !shared.contains_key(name) && *cell != Cell::Empty
    });
    varying
        .map(|(name, cell)| format!("{name}={cell}"))
        .join(", ")
}

/// The mean relative error of the values that are no probabilities, such as rewards.
fn relative_error(record: &Record) -> Option<f64> {
    let [truth, error, kl] = ["true", "abs_error", "kl_error"].map(|it| record.column(it));
    let errors = itertools::izip!(truth, error, kl)
        .filter(|(_, _, kl)| kl.is_none())
        .filter_map(|(truth, error, _)| Some(error? / truth?.abs()));
    let spread: Spread = errors.filter(|error| error.is_finite()).collect();
    (spread.count > 0).then_some(spread.mean)
}
