//! Results as people and programs read them: tables, plots, pictures and pages.

mod table;

pub use table::{Cell, Table};
