//! A child process that cannot outlive its call.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::diagnostic::{Error, Result};
use crate::files::create_guarded;

const POLL: Duration = Duration::from_millis(5);

/// How a run ended.
pub(super) struct Ended {
    /// Standard output and standard error, as one text.
    pub printed: String,
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
}

/// Runs `command` in a process group of its own, all of which is ended on return or interrupt.
///
/// Its output goes to the file `log`, which unlike a pipe never fills up or stays open.
pub(super) fn run(mut command: Command, log: &Path, time_limit: Duration) -> Result<Ended> {
    let began = Instant::now();
    let file = File::create(log)?;
    command
        .stdin(Stdio::null())
        .stdout(file.try_clone()?)
        .stderr(file);
    let program = Path::new(command.get_program()).to_owned();
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);

    let (child, guard) = create_guarded(|| {
        let child = command
            .spawn()
            .map_err(|cause| Error::new(format!("cannot run {}: {cause}", program.display())))?;
        let child = Arc::new(Mutex::new(child));
        let shared = Arc::clone(&child);
        Ok((child, move || end(&shared)))
    })?;
    let status = loop {
        let status = child
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .try_wait();
        match status {
            Ok(None) if began.elapsed() < time_limit => thread::sleep(POLL),
            _ => break status,
        }
    };
    end(&child);
    drop(guard);
    Ok(Ended {
        printed: String::from_utf8_lossy(&fs::read(log)?).into_owned(),
        status: status?,
    })
}

fn end(child: &Mutex<Box<dyn ChildWrapper>>) {
    // This fails only where the group is gone already.
    _ = child.lock().unwrap_or_else(PoisonError::into_inner).kill();
}
