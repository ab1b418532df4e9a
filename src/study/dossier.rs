//! A report whose tables and plots are also files of their own.

use std::path::Path;

use crate::diagnostic::Result;
use crate::files;
use crate::report::{Page, Plot, Table};

/// One HTML page, a CSV file for each table and an SVG file for each plot.
pub struct Dossier {
    /// The page, for what is no file of its own.
    pub page: Page,
    tables: Vec<(String, Table)>,
    plots: Vec<(String, Plot)>,
}

impl Dossier {
    /// An empty one.
    pub fn new(title: &str) -> Self {
        Self {
            page: Page::new(title),
            tables: Vec::new(),
            plots: Vec::new(),
        }
    }

    /// Begins a section with a paragraph.
    pub fn section(&mut self, title: &str, text: &str) {
        self.page.section(title).text(text);
    }

    /// Adds a table to the page, and as `name.csv`.
    pub fn table(&mut self, name: &str, table: Table) {
        self.page.table(&table);
        self.file(name, table);
    }

    /// Adds a table as `name.csv` only.
    pub fn file(&mut self, name: &str, table: Table) {
        self.tables.push((name.to_owned(), table));
    }

    /// Adds a plot to the page, and as `name.svg`.
    pub fn plot(&mut self, name: &str, plot: Plot) {
        self.page.plot(&plot);
        self.plots.push((name.to_owned(), plot));
    }

    /// Writes the files, and last `report.html`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (name, table) in &self.tables {
            let path = folder.join(format!("{name}.csv"));
            files::write(&path, |out| table.write_csv(out))?;
        }
        for (name, plot) in &self.plots {
            let path = folder.join(format!("{name}.svg"));
            files::write(&path, |out| plot.write_svg(out))?;
        }
        files::write(&folder.join("report.html"), |out| self.page.write_html(out))
    }
}
