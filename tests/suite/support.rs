//! What the integration tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A path inside the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folder of larger suites beside the checkout, where there is one.
pub fn shared() -> Option<PathBuf> {
    Some(project("../shared")).filter(|folder| folder.is_dir())
}

/// A Python that has stormpy, from `TRACEMARK_PYTHON`. CI must provide one.
pub fn stormpy_python() -> Option<PathBuf> {
    let python = std::env::var_os("TRACEMARK_PYTHON").map(PathBuf::from);
    assert!(
        python.is_some() || std::env::var_os("CI").is_none(),
        "set TRACEMARK_PYTHON"
    );
    python
}

/// A temporary folder with the files of `prism-models`, in which the command runs.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(project("prism-models"))
            .unwrap()
            .map(Result::unwrap)
        {
            if entry.path().is_file() {
                fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
            }
        }
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Words are split at spaces, and `~` stands for a space within one.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracemark"));
        command
            .current_dir(&self.0)
            .args(words.split(' ').map(|word| word.replace('~', " ")));
        command
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{words} --format=json"))).unwrap()
    }

    #[track_caller]
    pub fn stdout(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn error(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() <= tolerance,
        "{value} is not {expected}"
    );
}
