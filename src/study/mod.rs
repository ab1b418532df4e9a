//! Studies: one experiment over several sample sizes, methods, seeds and constants.
//!
//! Each combination is a *cell*. A finished cell is a [`Record`], which knows its own
//! [`Settings`], so records from any number of commands and machines make one [`Study`].

mod curve;
mod dossier;
mod overview;
mod record;
mod runner;
mod settings;
mod spread;

pub use dossier::Dossier;
pub use overview::Study;
pub use record::{RESULTS_FILE, Record};
pub use runner::{Job, Runner};
pub use settings::{Common, Point, Settings};
pub use spread::Spread;
