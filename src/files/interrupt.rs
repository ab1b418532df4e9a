//! What must not outlive an interrupted run: temporary files and child processes.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::diagnostic::Result;

type CleanUps = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

static CLEAN_UPS: Mutex<CleanUps> = Mutex::new(BTreeMap::new());

fn clean_ups() -> MutexGuard<'static, CleanUps> {
    CLEAN_UPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a clean-up registered until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard withdraws the clean-up"]
pub(crate) struct InterruptGuard(u64);

impl Drop for InterruptGuard {
    fn drop(&mut self) {
        clean_ups().remove(&self.0);
    }
}

/// Makes something and registers its clean-up, with no moment between for an interrupt.
///
/// After [`clean_up_on_interrupt`], an interrupt runs the clean-ups whose guards live, the last first.
pub(crate) fn create_guarded<T, C: FnOnce() + Send + 'static>(
    create: impl FnOnce() -> Result<(T, C)>,
) -> Result<(T, InterruptGuard)> {
    let mut registered = clean_ups();
    let (created, clean_up) = create()?;
    let key = registered.last_key_value().map_or(0, |(last, _)| last + 1);
    registered.insert(key, Box::new(clean_up));
    Ok((created, InterruptGuard(key)))
}

/// From now on SIGINT, SIGTERM and SIGHUP run the registered clean-ups, which remove half-written
/// files, and then end the process as the signal would have. A program calls this once.
///
/// A signal that the parent set to be ignored, as `nohup` does, stays ignored.
pub fn clean_up_on_interrupt() -> Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let heeded = [SIGINT, SIGTERM, SIGHUP]
            .into_iter()
            .filter(|&signal| !is_ignored(signal));
        let mut signals = signal_hook::iterator::Signals::new(heeded)?;
        std::thread::Builder::new().spawn(move || {
            let Some(signal) = signals.forever().next() else {
                return;
            };
            // The lock is held to the end, so that no other thread starts anything new.
            let mut registered = clean_ups();
            while let Some((_, clean_up)) = registered.pop_last() {
                clean_up();
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        })?;
    }
    Ok(())
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
