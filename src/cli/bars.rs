//! Progress bars on standard error, for work that takes a while and only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::progress::Progress;

/// Quick work shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

pub(super) struct Bars {
    bar: ProgressBar,
    started: Instant,
    revealed: std::sync::Once,
}

impl Bars {
    pub(super) fn new() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            started: Instant::now(),
            revealed: std::sync::Once::new(),
        }
    }

    /// Takes the bar off the screen. Call it before printing.
    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }

    fn reveal_if_slow(&self) {
        if self.started.elapsed() > PATIENCE {
            self.revealed.call_once(|| {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
                if !self.bar.is_hidden() {
                    self.bar.enable_steady_tick(Duration::from_millis(120));
                }
            });
        }
    }
}

impl Progress for Bars {
    fn stage(&self, name: &str, total: Option<u64>) {
        let template = match total {
            Some(_) => "{msg} {bar:30} {percent}% ({eta} left)",
            None => "{spinner} {msg} {human_pos} ({elapsed})",
        };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        self.bar.reset();
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.set_message(name.to_owned());
        self.reveal_if_slow();
    }

    fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        self.reveal_if_slow();
    }
}

impl Drop for Bars {
    fn drop(&mut self) {
        self.clear();
    }
}
