//! Numbers packed states in order of arrival.

use crate::ids::{Id, StateId};

/// How many lookups wait for memory at once.
const TOGETHER: usize = 32;

/// An open-addressing hash set that keeps each state once, in one vector.
pub(crate) struct StateTable {
    words: usize,
    states: Vec<u64>,
    /// Each is 0, or a state's number plus 1 under some bits of its hash. The length is a power of
    /// two and the numbers stay below it, so the bits above are free to spare most comparisons.
    slots: Vec<u32>,
    count: usize,
}

impl StateTable {
    /// The most states that it holds.
    pub const CAPACITY: usize = 1 << 31;

    pub fn new(words: usize) -> Self {
        Self {
            words,
            states: Vec::new(),
            slots: vec![0; 1 << 10],
            count: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The packed states from number `first` on.
    pub fn starting_at(&self, first: usize) -> &[u64] {
        &self.states[first * self.words..]
    }

    pub fn into_states(mut self) -> Vec<u64> {
        self.states.shrink_to_fit();
        self.states
    }

    /// Appends the number of each of the packed `states`. Those that are new are added.
    pub fn number_all(&mut self, states: &[u64], numbers: &mut Vec<StateId>) {
        let mut hashes = [0; TOGETHER];
        for group in states.chunks(TOGETHER * self.words) {
            let group = group.chunks_exact(self.words);
            let hashes = &mut hashes[..group.len()];
            hashes
                .iter_mut()
                .zip(group.clone())
                .for_each(|(it, state)| *it = hash(state));
            if hashes.len() >= TOGETHER / 4 {
                self.warm_up(hashes);
            }
            numbers.extend(
                group
                    .zip(&*hashes)
                    .map(|(state, &hash)| self.number(state, hash)),
            );
        }
    }

    /// Reads what the lookups will read. With no branch between them, the cache misses overlap.
    fn warm_up(&self, hashes: &[u64]) {
        let last = self.slots.len() - 1;
        let mut entries = [0; TOGETHER];
        for (entry, &hash) in entries.iter_mut().zip(hashes) {
            let (at, tag) = locate(hash, last);
            *entry = (self.slots[at] ^ tag) as usize;
        }
        let first_word =
            |entry: usize| self.states[(entry.min(self.count).max(1) - 1) * self.words];
        if self.count > 0 {
            std::hint::black_box(
                entries
                    .into_iter()
                    .map(first_word)
                    .fold(0, u64::wrapping_add),
            );
        }
    }

    #[inline]
    fn number(&mut self, state: &[u64], hash: u64) -> StateId {
        let last = self.slots.len() - 1;
        let (mut at, tag) = locate(hash, last);
        while self.slots[at] != 0 {
            let entry = (self.slots[at] ^ tag) as usize;
            if entry <= last
                && self
                    .starting_at(entry - 1)
                    .iter()
                    .zip(state)
                    .all(|(a, b)| a == b)
            {
                return StateId(entry as u32 - 1);
            }
            at = (at + 1) & last;
        }
        self.states.extend_from_slice(state);
        self.count += 1;
        self.slots[at] = tag | self.count as u32;
        if self.count * 8 > last * 5 {
            self.grow();
        }
        StateId::new(self.count - 1)
    }

    #[cold]
    fn grow(&mut self) {
        let last = self.slots.len() * 2 - 1;
        self.slots = Vec::new();
        self.slots.reserve_exact(last + 1);
        #[cfg(target_os = "linux")]
        prefer_huge_pages(self.slots.spare_capacity_mut());
        self.slots.resize(last + 1, 0);
        for (entry, state) in (1..).zip(self.states.chunks_exact(self.words)) {
            let (mut at, tag) = locate(hash(state), last);
            while self.slots[at] != 0 {
                at = (at + 1) & last;
            }
            self.slots[at] = tag | entry;
        }
    }
}

/// With small pages, each lookup in a large table also misses the page tables.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    if let Some(length @ HUGE_PAGE..) = size_of_val(memory).checked_sub(skipped) {
        let aligned = start.wrapping_add(skipped).cast();
        // SAFETY: the range lies in `memory`, and this advice leaves its contents as they are.
        unsafe { libc::madvise(aligned, length - length % HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
}

#[inline]
fn hash(state: &[u64]) -> u64 {
    const ODD: u128 = 0x9e37_79b9_7f4a_7c15;
    let mix = |value: u64| {
        let product = u128::from(value) * ODD;
        product as u64 ^ (product >> 64) as u64
    };
    mix(state.iter().fold(0, |hash, word| mix(hash ^ word)))
}

/// The first slot to try for a hash, and its tag, in a table whose last slot is `last`.
#[inline]
fn locate(hash: u64, last: usize) -> (usize, u32) {
    (hash as usize & last, (hash >> 32) as u32 & !(last as u32))
}
