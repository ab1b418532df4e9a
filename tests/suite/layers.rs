//! The rows of `src/lib.rs` are real: a module imports only from the rows above its own.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn sources_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources_under(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

#[test]
fn modules_import_only_from_rows_above() {
    let source = crate::support::project("src");
    let front = fs::read_to_string(source.join("lib.rs")).unwrap();
    let declared = Regex::new(r"mod (\w+);").unwrap();
    let mut row_of = HashMap::new();
    for (row, text) in front.split("// Row ").enumerate() {
        row_of.extend(
            declared
                .captures_iter(text)
                .map(|found| (found[1].to_owned(), row)),
        );
    }
    assert!(row_of.len() > 5);

    let imported = Regex::new(r"(?m)^[^/\n]*\bcrate::(\w+)").unwrap();
    for (module, row) in &row_of {
        for file in sources_under(&source.join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for found in imported.captures_iter(product) {
                let other = &found[1];
                let allowed = other == module || row_of.get(other).is_none_or(|above| above < row);
                assert!(allowed, "{} imports {other}", file.display());
            }
        }
    }
}
