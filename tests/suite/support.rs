//! What the integration tests share.

use std::path::{Path, PathBuf};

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
