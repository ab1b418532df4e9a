//! The table of events needed of Bazille et al.

mod events;
mod systems;

use indexmap::IndexMap;
use itertools::Itertools;

pub use systems::slides_system;

use self::events::{Events, count_events};
use super::{Options, Reproduction};
use crate::diagnostic::Result;
use crate::pac::Mode;
use crate::progress::Progress;
use crate::report::{Axis, Plot, Series, Table};
use crate::study::Study;

/// Counts the events that each stopping rule needs on five systems of the slides' sizes.
pub(crate) fn pac(options: Options<'_>, progress: &dyn Progress) -> Result<Reproduction> {
    let rows = count_events(options.quick, options.seed, progress)?;
    let mut table = Table::default();
    for row in &rows {
        let (ours, origin) = match row.deviation.is_none() {
            true => (row.ours.into(), "formula"),
            false => ((row.ours.round() as u64).into(), "sampled"),
        };
        table.push([
            ("system", row.system.into()),
            ("states", row.states.into()),
            ("transitions", row.transitions.into()),
            ("guarantee", guarantee(row).into()),
            ("rule", row.mode.to_string().into()),
            ("slides", row.theirs.into()),
            ("ours", ours),
            ("relative deviation", row.deviation.into()),
            ("count", origin.into()),
        ]);
    }
    let source =
        "Bazille, Genest, Jégourel and Sun, Learning Stochastic Systems with Global PAC Bounds";
    let mut dossier = options.dossier("Events needed for a PAC guarantee", source);
    dossier.page.fact("seed", options.seed);
    dossier.section(
        "Events needed",
        "Means for epsilon 0.1 and delta 0.05. The slides give only the sizes of their systems, so \
         ours merely have those sizes. The rules failure-okamoto and ctl-stated are theirs, as stated; \
         failure and ctl are ours. A count that is out of reach is computed from the formula.",
    );
    for (file, wanted) in [("failure", "time to failure"), ("ctl", "all of CTL")] {
        let rows = rows.iter().filter(|row| guarantee(row) == wanted);
        dossier.plot(file, plot(wanted, &rows.collect_vec()));
    }
    dossier.table("events", table.clone());
    Ok(Reproduction {
        dossier,
        headline: table,
        study: Study::default(),
    })
}

fn guarantee(row: &Events) -> &'static str {
    match row.mode.is_ctl() {
        true => "all of CTL",
        false => "time to failure",
    }
}

fn plot(guarantee: &str, rows: &[&Events]) -> Plot {
    let systems = rows.iter().unique_by(|row| row.system).collect_vec();
    let names = systems
        .iter()
        .map(|row| format!("{} ({})", row.system, row.states));
    // Side by side, so that equal counts do not hide each other.
    let x = |row: &Events, shift: f64| (row.system - 1) as f64 + 0.15 * shift;
    let title = format!("Events needed for {guarantee}");
    let mut plot = Plot::new(
        &title,
        Axis::categories("system (states)", names),
        Axis::log("events"),
    );
    plot.add(Series::markers(
        "slides",
        systems.iter().map(|row| (x(row, -1.0), row.theirs as f64)),
    ));
    let mut ours: IndexMap<String, Vec<_>> = IndexMap::new();
    for row in rows {
        let origin = if row.deviation.is_none() {
            ", from the formula"
        } else {
            ""
        };
        let shift = f64::from(matches!(row.mode, Mode::Ctl | Mode::Failure));
        ours.entry(format!("{}{origin}", row.mode))
            .or_default()
            .push((x(row, shift), row.ours));
    }
    for (name, points) in ours {
        plot.add(Series::markers(&name, points));
    }
    plot
}
