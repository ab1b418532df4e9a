//! Builds the explicit model of a [`System`], breadth first.
//!
//! One thread expands a batch of states while another numbers the targets of the batch before.
//! States get the numbers that a plain breadth-first search would give them.

mod batch;
mod builder;
mod table;

use self::batch::Batch;
use self::builder::Builder;
pub(crate) use self::table::StateTable;
use crate::diagnostic::Result;
use crate::model::Model;
use crate::progress::Progress;
use crate::semantics::System;
use crate::syntax::{RewardName, Value};

/// With fewer states than this in a batch, a second thread costs more than it saves.
const WORTH_A_THREAD: usize = 128;

/// What to build, and when to give up.
#[derive(Clone, Debug)]
pub struct ExploreOptions {
    /// The most states. Transitions are limited to ten times that, and the distance of a state from
    /// the initial ones to a fifth of it, but neither to under ten million.
    pub state_limit: usize,
    /// The reward structures to evaluate.
    pub rewards: WantedRewards,
}

impl ExploreOptions {
    /// The state limit by default. A model of that size takes several gigabytes.
    pub const DEFAULT_STATE_LIMIT: usize = 50_000_000;
}

impl Default for ExploreOptions {
    fn default() -> Self {
        Self {
            state_limit: Self::DEFAULT_STATE_LIMIT,
            rewards: WantedRewards::All,
        }
    }
}

/// Which reward structures get values. The others hold an error in their place.
#[derive(Clone, Debug)]
pub enum WantedRewards {
    /// Every one.
    All,
    /// Those that properties call so.
    Only(Vec<RewardName>),
}

impl WantedRewards {
    fn includes(&self, system: &System, index: usize, name: Option<&str>) -> bool {
        let Self::Only(wanted) = self else {
            return true;
        };
        wanted.iter().any(|wanted| match wanted {
            RewardName::First => index == 0,
            RewardName::Named(wanted) => name == Some(wanted),
            RewardName::Numbered(number) => system
                .scope()
                .constant(number)
                .is_ok_and(|it| it == Value::Int(index as i64 + 1)),
        })
    }
}

/// The states that `system` can reach, with its labels and the label `deadlock`.
///
/// Past the limits of `options`, the error [is over a limit](crate::Error::is_over_limit).
pub fn explore(
    system: &System,
    options: &ExploreOptions,
    progress: &dyn Progress,
) -> Result<Model> {
    progress.stage("building states", None);
    let mut builder = Builder::new(system, options)?;
    let wanted = builder.wanted_rewards();
    let (mut ready, mut next) = (Batch::default(), Batch::default());
    let mut unreported = 0;
    loop {
        // A batch that is too small to share the work goes in first, so that the next one is whole.
        if ready.len() < WORTH_A_THREAD {
            unreported += ready.len() as u64;
            builder.absorb(&ready)?;
            ready.take(&[], system.words());
        }
        next.take(builder.unexpanded(), system.words());
        if !ready.is_empty() {
            let (absorbed, expanded) =
                rayon::join(|| builder.absorb(&ready), || next.expand(system, &wanted));
            absorbed.and(expanded)?;
        } else if next.is_empty() {
            progress.advance(unreported);
            return Ok(builder.finish());
        } else {
            next.expand(system, &wanted)?;
        }
        builder.mark_expanded(next.len());
        unreported += ready.len() as u64;
        if unreported >= 4096 {
            progress.advance(std::mem::take(&mut unreported));
        }
        std::mem::swap(&mut ready, &mut next);
    }
}
