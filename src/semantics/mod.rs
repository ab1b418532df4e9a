//! Typed, compiled programs with one successor function.
//!
//! A [`Scope`] gives names their meaning and packs states into words. A [`System`] adds the
//! commands, and its [`System::successors`] serves the state-space builder and the simulator alike.
//! `System::draw` takes one of those successors at random, from the same commands.

mod command;
mod compile;
mod compose;
mod condition;
mod constants;
mod declare;
mod draw;
mod enabled;
mod fold;
mod guard;
mod initial;
mod input;
mod moves;
mod node;
mod order;
mod packing;
mod properties;
mod rewards;
mod scope;
mod successors;
mod system;
mod valuations;

pub use compile::Compiled;
pub use constants::Constants;
pub(crate) use draw::Drawn;
pub(crate) use guard::Guards;
pub use input::Input;
pub use packing::Variable;
pub use properties::resolve_properties;
pub use scope::Scope;
pub use successors::Successors;
pub use system::System;
pub use valuations::Valuations;
