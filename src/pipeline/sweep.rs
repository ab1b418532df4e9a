//! Building one model for each combination of constants, but no model twice in a row.

use std::borrow::Cow;

use super::{Question, Subject};
use crate::check::needs;
use crate::diagnostic::Result;
use crate::explore::{ExploreOptions, WantedRewards};
use crate::model::Model;
use crate::progress::Progress;
use crate::syntax::{RewardName, Value};

/// Keeps the last model, which a sweep over the properties' own constants needs again.
pub(crate) struct ModelCache<'a> {
    options: ExploreOptions,
    needs_all_rewards: bool,
    last: Option<(Key, Cow<'a, Model>)>,
}

/// The values of the model's own constants, and the rewards that were evaluated.
type Key = (Vec<Value>, Vec<RewardName>);

impl<'a> ModelCache<'a> {
    /// Unless all rewards are needed, a model has only those that its questions use.
    pub fn new(options: ExploreOptions, needs_all_rewards: bool) -> Self {
        Self {
            options,
            needs_all_rewards,
            last: None,
        }
    }

    /// The model of `subject`. All subjects must come from one file.
    pub fn model(
        &mut self,
        subject: &Subject<'a>,
        questions: &[Question],
        progress: &dyn Progress,
    ) -> Result<&Model> {
        let constants = subject.scope().constants().map(|(_, value)| value);
        let asked = Question::askable(questions);
        let rewards: Vec<_> = asked.iter().flat_map(|it| needs(it).rewards).collect();
        let key = (constants.collect(), rewards.clone());
        // The old model goes before the new one is built.
        let kept = self.last.take().filter(|(built_for, _)| *built_for == key);
        let model = match kept {
            Some((_, model)) => model,
            None => {
                if !self.needs_all_rewards {
                    self.options.rewards = WantedRewards::Only(rewards);
                }
                subject.build(&self.options, progress)?
            }
        };
        Ok(&self.last.insert((key, model)).1)
    }
}
