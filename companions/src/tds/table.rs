//! A hash table whose entries keep their positions, so that a traversal may change or remove any of them.

use std::collections::HashMap;

use super::element::Element;

#[derive(Default)]
pub struct Table {
    positions: HashMap<Element, usize>,
    entries: Vec<Option<(Element, Element)>>,
    vacancies: Vec<usize>,
}

impl Table {
    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn get(&self, key: &Element) -> Option<Element> {
        self.entries[*self.positions.get(key)?].as_ref().map(|(_, value)| value.clone())
    }

    /// Nil removes the key.
    pub fn set(&mut self, key: Element, value: Element) {
        if matches!(value, Element::Nil) {
            if let Some(position) = self.positions.remove(&key) {
                self.entries[position] = None;
                self.vacancies.push(position);
            }
            return;
        }
        let position = *self.positions.entry(key.clone()).or_insert_with(|| {
            self.vacancies.pop().unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() - 1
            })
        });
        self.entries[position] = Some((key, value));
    }

    /// The first entry at or after a position, and the position that follows it.
    pub fn next(&self, start: usize) -> Option<(usize, (Element, Element))> {
        (start..self.entries.len()).find_map(|position| Some((position + 1, self.entries[position].clone()?)))
    }
}
