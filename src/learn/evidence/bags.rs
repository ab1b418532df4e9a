//! Numbered items in numbered bags, each item in at most one.

use prefetch_index::prefetch_index;

use crate::learn::tree::AHEAD;

/// Insertion and removal take constant time.
#[derive(Clone, Default)]
pub(super) struct Bags {
    bags: Vec<Vec<u32>>,
    positions: Vec<u32>,
}

impl Bags {
    /// Makes room for so many bags and items.
    pub fn grow(&mut self, bags: usize, items: usize) {
        self.bags.resize_with(bags, Vec::new);
        self.positions.resize(items, 0);
    }

    #[inline]
    pub fn get(&self, bag: u32) -> &[u32] {
        &self.bags[bag as usize]
    }

    #[inline]
    pub fn insert(&mut self, bag: u32, item: u32) {
        let bag = &mut self.bags[bag as usize];
        self.positions[item as usize] = bag.len() as u32;
        bag.push(item);
    }

    #[inline]
    pub fn remove(&mut self, bag: u32, item: u32) {
        let (bag, position) = (&mut self.bags[bag as usize], self.positions[item as usize]);
        bag.swap_remove(position as usize);
        if let Some(&moved) = bag.get(position as usize) {
            self.positions[moved as usize] = position;
        }
    }

    /// Moves each item from the first bag to the second, in order.
    pub fn shift(&mut self, moves: &[(u32, u32, u32)]) {
        for (at, &(item, from, to)) in moves.iter().enumerate() {
            if let Some(&(later, ..)) = moves.get(at + 2 * AHEAD) {
                prefetch_index(&self.positions, later as usize);
                let (next, bag, _) = moves[at + AHEAD];
                prefetch_index(self.get(bag), self.positions[next as usize] as usize);
            }
            self.remove(from, item);
            self.insert(to, item);
        }
    }
}
