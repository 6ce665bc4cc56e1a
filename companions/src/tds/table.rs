//! A hash table whose entries keep their positions, so that a traversal may change or remove any of them.

use std::collections::HashMap;
use std::hash::Hash;

#[derive(Default)]
pub struct Table<T> {
    positions: HashMap<T, usize>,
    entries: Vec<Option<(T, T)>>,
    vacancies: Vec<usize>,
}

impl<T: Clone + Eq + Hash> Table<T> {
    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn get(&self, key: &T) -> Option<T> {
        self.entries[*self.positions.get(key)?].as_ref().map(|(_, value)| value.clone())
    }

    pub fn remove(&mut self, key: &T) {
        if let Some(position) = self.positions.remove(key) {
            self.entries[position] = None;
            self.vacancies.push(position);
        }
    }

    pub fn insert(&mut self, key: T, value: T) {
        let position = *self.positions.entry(key.clone()).or_insert_with(|| {
            self.vacancies.pop().unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() - 1
            })
        });
        self.entries[position] = Some((key, value));
    }

    /// The first entry at or after a position, and the position that follows it.
    pub fn next(&self, start: usize) -> Option<(usize, (T, T))> {
        (start..self.entries.len()).find_map(|position| Some((position + 1, self.entries[position].clone()?)))
    }
}
