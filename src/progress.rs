//! A callback through which long work says how far it is.

/// Receives progress. Report every few thousand steps, not on each.
pub trait Progress: Sync {
    /// A new stage begins, such as `"simulating"`, with its amount of work if that is known.
    fn stage(&self, name: &str, total: Option<u64>);
    /// So much more work of the current stage is done.
    fn advance(&self, amount: u64);
}

/// Ignores all progress.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Progress for Silent {
    fn stage(&self, _: &str, _: Option<u64>) {}
    fn advance(&self, _: u64) {}
}
