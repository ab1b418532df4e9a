//! The PRISM languages: parsers, printers, grammars, semantics and the state-space builder.

mod fuzz;
mod grammars;
mod limits;
mod models;
mod reference;
mod syntax;

use tracemark::Result;
use tracemark::diagnostic::Source;
use tracemark::explore::{ExploreOptions, explore};
use tracemark::model::Model;
use tracemark::progress::Silent;
use tracemark::semantics::{Constants, Scope, System};
use tracemark::syntax::{
    Expr, Program, PropertyFile, Value, parse_expression, parse_program, parse_properties,
};

fn program(text: &str) -> Result<Program> {
    parse_program(&Source::new("model", text))
}

fn properties(text: &str) -> Result<PropertyFile> {
    parse_properties(&Source::new("properties", text))
}

fn expression(text: &str) -> Result<Expr> {
    parse_expression(&Source::new("expression", text))
}

fn value(text: &str) -> Result<Value> {
    Scope::default().constant(&expression(text)?)
}

fn constants(text: &str) -> Result<Constants> {
    Ok(Constants::sweep(&[text.to_owned()])?.remove(0))
}

fn system(text: &str, given: &str) -> Result<System> {
    System::new(&program(text)?, &constants(given)?)
}

fn model(text: &str, given: &str) -> Result<Model> {
    explore(&system(text, given)?, &ExploreOptions::default(), &Silent)
}

/// The texts in `prism-models/` with one of these extensions, in order of name.
fn examples(extensions: &[&str]) -> Vec<String> {
    let files = std::fs::read_dir(crate::support::project("prism-models")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| {
        extensions
            .iter()
            .any(|it| path.extension() == Some(it.as_ref()))
    });
    paths.sort();
    assert!(!paths.is_empty());
    paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().map(|error| error.to_string());
    let message = message.unwrap_or_else(|| panic!("no error, but expected: {expected}"));
    assert!(message.contains(expected), "{message}\nlacks: {expected}");
}
