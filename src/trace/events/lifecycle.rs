//! Logs that record the stages of an activity, such as its start and its completion.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Events;
use super::groups::Cases;
use crate::diagnostic::counted;
use crate::ids::{Id, OutputId};
use crate::trace::Lifecycle;
use crate::trace::sample::Sample;

/// The transitions of the standard lifecycle of XES, by what they mean for a run of an activity.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    Complete,
    /// It prepares or pauses the run.
    Along,
    /// It ends the run in another way, or is not standard.
    Other,
}

impl Stage {
    fn of(name: &str) -> Self {
        match name {
            "start" | "started" => Self::Start,
            "complete" | "completed" | "end" => Self::Complete,
            "schedule" | "assign" | "reassign" | "suspend" | "resume" => Self::Along,
            _ => Self::Other,
        }
    }
}

/// Whether the values of a column with a vague name, such as `type`, are starts and completions.
pub(super) fn are_stages(values: &[String]) -> bool {
    let stages = values
        .iter()
        .map(|value| Stage::of(&value.to_lowercase()))
        .collect_vec();
    stages.contains(&Stage::Start)
        && stages.contains(&Stage::Complete)
        && !stages.contains(&Stage::Other)
}

/// What is left to account for, of one activity in one case.
#[derive(Default)]
struct Runs {
    unmatched_completions: usize,
    has_run: bool,
}

impl Events<'_> {
    /// Keeps the events that `--lifecycle` asks for, and puts the stage into the symbol of some.
    pub(super) fn select_stages(&mut self, cases: &mut Cases, sample: &mut Sample) {
        let mode = self.options.lifecycle;
        let names = self
            .stage_names
            .names
            .iter()
            .map(|(_, name)| name.to_lowercase())
            .collect_vec();
        let stages = names.iter().map(|name| Stage::of(name)).collect_vec();
        if names.is_empty() || (mode == Lifecycle::Once && names.iter().all_equal()) {
            return;
        }
        let stage_of = |event| {
            self.stages
                .get(event)
                .map_or(Stage::Complete, |stage| stages[stage as usize])
        };
        let before = cases.events.len();
        cases.retain(|events, kept| {
            let mut runs = FxHashMap::<OutputId, Runs>::default();
            for &event in events.iter().filter(|_| mode == Lifecycle::Once) {
                let (runs, stage) = (
                    runs.entry(self.activities[event as usize]).or_default(),
                    stage_of(event),
                );
                runs.unmatched_completions += usize::from(stage == Stage::Complete);
                runs.has_run |= matches!(stage, Stage::Start | Stage::Complete);
            }
            kept.extend(events.iter().filter(|&&event| {
                let runs = runs.get_mut(&self.activities[event as usize]);
                match (mode, stage_of(event), runs) {
                    (Lifecycle::Complete, stage, _) => stage == Stage::Complete,
                    (Lifecycle::Start, stage, _) => stage == Stage::Start,
                    (_, Stage::Start, Some(runs)) if runs.unmatched_completions > 0 => {
                        runs.unmatched_completions -= 1;
                        false
                    }
                    (_, Stage::Along, Some(runs)) => !runs.has_run,
                    _ => true,
                }
            }));
        });

        let mut renamed = FxHashMap::default();
        for &event in &cases.events {
            let Some(stage) = self.stages.get(event) else {
                continue;
            };
            if mode == Lifecycle::All || matches!(stage_of(event), Stage::Along | Stage::Other) {
                let activity = &mut self.activities[event as usize];
                let symbols = &mut self.activity_names.names;
                *activity = *renamed.entry((activity.index(), stage)).or_insert_with(|| {
                    symbols.intern(&format!(
                        "{}+{}",
                        symbols.name(*activity),
                        names[stage as usize]
                    ))
                });
            }
        }
        let left_out = before - cases.events.len();
        if left_out > 0 {
            let why = match mode {
                Lifecycle::Once => "each run of an activity counts once",
                _ => "as --lifecycle asks",
            };
            sample.note(format!(
                "left out {}, {why}; --lifecycle all keeps every stage",
                counted(left_out, "event")
            ));
        }
    }
}
