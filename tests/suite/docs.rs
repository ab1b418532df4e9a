//! Every `tracemark` command in the `sh` blocks of the README and the docs works as typed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use assert_cmd::Command;
use itertools::Itertools;

use crate::support::project;

/// The commands of a page that call `tracemark` first, with their continuation lines.
fn commands(page: &str) -> Vec<String> {
    let mut blocks = page
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let lines = blocks.join("").replace("\\\n", " ");
    let calls = lines
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("tracemark "));
    calls.map(str::to_owned).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .sorted()
}

fn copy_into(folder: &Path, original: &Path) {
    let copy = folder.join(original.file_name().unwrap());
    if original.is_dir() {
        fs::create_dir(&copy).unwrap();
        entries(original).for_each(|inner| copy_into(&copy, &inner));
    } else {
        fs::copy(original, copy).unwrap();
    }
}

/// Runs commands in order in a fresh copy of the files that the docs use, and returns the failures.
fn failures(commands: &[String]) -> Vec<String> {
    let copy = tempfile::tempdir().unwrap();
    for folder in ["docs", "grammars", "prism-models"] {
        copy_into(copy.path(), &project(folder));
    }
    let built = Path::new(env!("CARGO_BIN_EXE_tracemark")).parent().unwrap();
    let path = format!("{}:{}", built.display(), env::var("PATH").unwrap());
    let failure = |command: &String| {
        let mut shell = Command::new("bash");
        shell
            .args(["-o", "pipefail", "-c", command])
            .current_dir(&copy)
            .env("PATH", &path);
        let output = shell.output().unwrap();
        (!output.status.success())
            .then(|| format!("{command}\n{}", String::from_utf8_lossy(&output.stderr)))
    };
    commands.iter().filter_map(failure).collect()
}

#[test]
fn the_commands_in_the_docs_work() {
    let pages = entries(&project("")).chain(entries(&project("docs")));
    let (mut count, mut failed) = (0, Vec::new());
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let commands = commands(&fs::read_to_string(&page).unwrap());
        count += commands.len();
        failed.extend(
            failures(&commands)
                .iter()
                .map(|failure| format!("{}: {failure}", page.display())),
        );
    }
    assert!(count > 0 && failed.is_empty(), "{}", failed.join("\n"));
}

#[test]
fn a_wrong_command_is_caught() {
    let page = "```sh\ncargo test\ntracemark --help\ntracemark learn \\\nmissing.csv | cat\n```\n```text\ntracemark x\n```";
    let failed = failures(&commands(page));
    assert!(
        matches!(&failed[..], [only] if only.starts_with("tracemark learn  missing.csv")),
        "{failed:?}"
    );
}
