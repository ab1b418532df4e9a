//! The events of a log, grouped by case.

/// The numbers of the events, case after case.
#[derive(Clone)]
pub(super) struct Cases {
    pub events: Vec<u32>,
    ends: Vec<u32>,
}

impl Cases {
    /// A counting sort, which keeps the order within each case.
    pub fn group(mut case_of_event: Vec<u32>, case_count: usize) -> Self {
        if case_of_event.is_sorted() {
            let mut ends = vec![0; case_count];
            for (slot, event) in case_of_event.iter_mut().zip(0..) {
                ends[std::mem::replace(slot, event) as usize] = event + 1;
            }
            // A case with no events ends where the one before it does.
            for case in 1..case_count {
                ends[case] = ends[case].max(ends[case - 1]);
            }
            return Self {
                events: case_of_event,
                ends,
            };
        }
        let mut next = vec![0; case_count];
        case_of_event
            .iter()
            .for_each(|&case| next[case as usize] += 1);
        next.iter_mut()
            .fold(0, |start, size| start + std::mem::replace(size, start));
        let mut events = vec![0; case_of_event.len()];
        for (&case, event) in case_of_event.iter().zip(0..) {
            events[next[case as usize] as usize] = event;
            next[case as usize] += 1;
        }
        Self { events, ends: next }
    }

    fn ranges(ends: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
        ends.iter().scan(0, |start, &end| {
            Some(std::mem::replace(start, end as usize)..end as usize)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        Self::ranges(&self.ends).map(|range| &self.events[range])
    }

    /// Calls `visit` on the events of each case, which it may reorder.
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&mut [u32])) {
        Self::ranges(&self.ends).for_each(|range| visit(&mut self.events[range]));
    }

    /// Replaces the events of each case by those that `choose` appends.
    pub fn retain(&mut self, mut choose: impl FnMut(&[u32], &mut Vec<u32>)) {
        let mut events = Vec::new();
        let end = |case| {
            choose(case, &mut events);
            events.len() as u32
        };
        self.ends = self.iter().map(end).collect();
        self.events = events;
    }
}
