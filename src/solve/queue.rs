//! A priority queue of states, for keys that are small numbers and only ever fall.

const DONE: u16 = u16::MAX;

pub(super) struct Queue {
    /// The states by key. One whose key has fallen stays behind in its old bucket too.
    buckets: Vec<Vec<u32>>,
    keys: Vec<u16>,
    lowest: usize,
}

impl Queue {
    /// An empty queue for the states below `size`.
    pub fn new(size: usize) -> Self {
        Self {
            buckets: Vec::new(),
            keys: vec![DONE; size],
            lowest: 0,
        }
    }

    /// Adds `state`, or lowers its key. A higher key is ignored.
    #[inline]
    pub fn offer(&mut self, state: usize, key: u16) {
        if key < self.keys[state] {
            self.keys[state] = key;
            let key = usize::from(key);
            if self.buckets.len() <= key {
                self.buckets.resize(key + 1, Vec::new());
            }
            self.buckets[key].push(state as u32);
            self.lowest = self.lowest.min(key);
        }
    }

    /// Removes the state with the lowest key; of several, the latest.
    #[inline]
    pub fn pop(&mut self) -> Option<(usize, u16)> {
        loop {
            match self.buckets.get_mut(self.lowest)?.pop() {
                None => self.lowest += 1,
                Some(state) if usize::from(self.keys[state as usize]) == self.lowest => {
                    let key = std::mem::replace(&mut self.keys[state as usize], DONE);
                    return Some((state as usize, key));
                }
                Some(_) => {}
            }
        }
    }
}
