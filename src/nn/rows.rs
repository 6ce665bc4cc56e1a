//! Rows of a matrix picked by a vector of indices, which count from 1: what embeddings and sparse layers are made of.

use super::host::rows::Picked;
use crate::error::{Result, ensure};
use crate::math::checks::check_exact_indices;
use crate::op::{Expr, Gather, Scatter, Search};
use crate::runtime;
use crate::tensor::View;

#[derive(Clone)]
pub struct Rows {
    pub indices: View,
    /// Starts the message about an index that is out of range.
    site: &'static str,
}

pub fn check_matrix(name: &str, view: &View) -> Result<()> {
    ensure!(view.rank() == 2, "{name} must be a matrix, not of size {}", view.shape());
    Ok(())
}

impl Rows {
    pub fn new(indices: &View, site: &'static str) -> Result<Self> {
        ensure!(!indices.is_empty(), "there are no indices");
        Ok(Self { indices: indices.reshaped(&[indices.len()])?, site })
    }

    /// The bag of each of `count` entries, given where each bag starts; or with `first` 0, where each ends.
    pub fn bags(bounds: &View, first: usize, count: usize, site: &'static str) -> Result<Self> {
        check_exact_indices(bounds, count)?;
        let positions = bounds.counters(&[count], count.max(bounds.len() + 1))?;
        let bounds = Self::new(bounds, site)?.indices.converted(positions.dtype())?;
        positions.assign(Expr::position() + first as f64)?;
        let passed = bounds.scratch(&[count])?;
        runtime::run(Search::new(&passed, &bounds, 0, &positions, true)?)?;
        Self::new(&passed.computed(passed.expr() + (1 - first) as f64)?, site)
    }

    pub fn count(&self) -> usize {
        self.indices.len()
    }

    fn check(&self, table: &View) -> Result<()> {
        check_matrix("the weight", table)?;
        check_exact_indices(&self.indices, table.size(0))
    }

    /// For host tensors that have a quicker way than through `Gather` and `Scatter`.
    fn on_host<'a>(&self, table: &'a View, rows: &'a View) -> Result<Option<Picked<'a>>> {
        if !table.is_on_host() {
            return Ok(None);
        }
        self.check(table)?;
        Picked::new(table, rows, &self.indices, self.site)
    }

    /// The indices, each repeated along a row of `table`.
    fn spread(&self, table: &View) -> Result<View> {
        self.check(table)?;
        self.indices.along(0, &[self.count(), table.size(1)])
    }

    pub fn take_into(&self, picked: &View, table: &View) -> Result<()> {
        if let Some(rows) = self.on_host(table, picked)? {
            return rows.take();
        }
        runtime::run(Gather::new(picked, table, 0, &self.spread(table)?)?.named(self.site))
    }

    pub fn take(&self, table: &View) -> Result<View> {
        check_matrix("the weight", table)?;
        let picked = table.scratch(&[self.count(), table.size(1)])?;
        self.take_into(&picked, table).map(|()| picked)
    }

    fn scatter(&self, table: &View, values: Option<&View>) -> Result<Scatter> {
        let values = values.map(|values| values.converted(table.dtype())).transpose()?;
        Ok(Scatter::new(table, 0, &self.spread(table)?, values.as_ref())?.named(self.site))
    }

    /// Adds up in the order of the indices, leaving out the row `skipped` unless that is 0.
    pub fn add(&self, table: &View, values: &View, scale: f64, skipped: usize) -> Result<()> {
        if let Some(rows) = self.on_host(table, values)? {
            return rows.add(scale, skipped);
        }
        runtime::run(self.scatter(table, Some(values))?.adding().scaled(scale).skipping(skipped))
    }

    pub fn put(&self, table: &View, values: &View) -> Result<()> {
        runtime::run(self.scatter(table, Some(values))?)
    }

    /// How often each of `rows` rows is picked, as a column.
    pub fn tally(&self, rows: usize) -> Result<View> {
        let counts = self.indices.counters(&[rows, 1], self.count())?;
        counts.assign(0.0)?;
        runtime::run(self.scatter(&counts, None)?.adding()).map(|()| counts)
    }
}
