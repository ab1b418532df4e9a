//! A model file with values for its constants.

use std::borrow::Cow;
use std::path::Path;

use super::Question;
use crate::diagnostic::Result;
use crate::explore::{ExploreOptions, WantedRewards, explore};
use crate::import::ModelFile;
use crate::model::Model;
use crate::observe::Chosen;
use crate::progress::{Progress, Silent};
use crate::semantics::{Constants, Scope, System};
use crate::simulate::{Simulator, survey};
use crate::syntax::{Property, PropertyFile};

/// An overview is the whole model if it has no more states than this.
const OVERVIEW_STATES: usize = 50_000;

/// A model that is ready to be built, simulated or asked about.
pub struct Subject<'a> {
    path: &'a Path,
    constants: Constants,
    form: Form<'a>,
}

enum Form<'a> {
    Program(Box<System>),
    Listed(&'a Model),
}

impl<'a> Subject<'a> {
    /// Compiles the `file` that was read from `path`. Constants that it does not declare are kept
    /// for the properties.
    pub fn new(path: &'a Path, file: &'a ModelFile, constants: &Constants) -> Result<Self> {
        let form = match file {
            ModelFile::Program(program) => Form::Program(System::new(program, constants)?.into()),
            ModelFile::Explicit(model) => Form::Listed(model),
        };
        Ok(Self {
            path,
            constants: constants.clone(),
            form,
        })
    }

    /// Where it was read from.
    pub fn path(&self) -> &'a Path {
        self.path
    }

    /// The values that it was given.
    pub fn constants(&self) -> &Constants {
        &self.constants
    }

    /// The compiled program, unless the file lists its states.
    pub fn system(&self) -> Option<&System> {
        match &self.form {
            Form::Program(system) => Some(system),
            Form::Listed(_) => None,
        }
    }

    /// The properties of a file, made ready for this model.
    pub fn questions(&self, file: &PropertyFile) -> Result<Vec<Question>> {
        Question::all(file, &self.constants, self.scope())
    }

    /// Its variables, constants and formulas.
    pub fn scope(&self) -> &Scope {
        match &self.form {
            Form::Program(system) => system.scope(),
            Form::Listed(model) => model.valuations.scope(),
        }
    }

    /// The model with all its states.
    pub fn build(
        &self,
        options: &ExploreOptions,
        progress: &dyn Progress,
    ) -> Result<Cow<'a, Model>> {
        match self.form {
            Form::Program(ref system) => explore(system, options, progress)
                .map(Cow::Owned)
                .map_err(|error| error.in_file(self.path)),
            Form::Listed(model) => Ok(Cow::Borrowed(model)),
        }
    }

    /// Hands `work` a simulator that shows what `observe` names or, if that is empty, the default
    /// for these properties. It does not build a large model.
    pub(crate) fn with_simulator<T>(
        &self,
        observe: &[String],
        properties: &[Property],
        work: impl FnOnce(&Simulator<'_>, &Chosen) -> Result<T>,
    ) -> Result<T> {
        let overview = self.overview()?;
        let chosen = Chosen::new(&overview, observe, properties)?;
        match self.system() {
            Some(system) => work(
                &Simulator::of_program(system, &chosen.observation)?,
                &chosen,
            ),
            None => work(
                &Simulator::of_model(&overview, &chosen.observation.outputs(&overview)?),
                &chosen,
            ),
        }
    }

    /// Enough of the model to choose an observation: all of a small one, and a part of a large one.
    fn overview(&self) -> Result<Cow<'a, Model>> {
        let options = ExploreOptions {
            state_limit: OVERVIEW_STATES,
            rewards: WantedRewards::Only(Vec::new()),
        };
        match (self.build(&options, &Silent), self.system()) {
            (Err(error), Some(system)) if error.is_over_limit() => survey(system).map(Cow::Owned),
            (built, _) => built,
        }
    }
}
