//! Results as people and programs read them: tables, plots, pictures and pages.

mod page;
mod picture;
mod plot;
mod table;
mod text;

pub use page::Page;
pub use picture::Picture;
pub(crate) use plot::true_against_learned;
pub use plot::{Axis, Plot, Series};
pub use table::{Cell, Table};
pub(crate) use text::visible;
