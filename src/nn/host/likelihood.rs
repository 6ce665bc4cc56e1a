//! The negative log likelihood of dense scores that are outer x classes x inner.

use crate::cpu::{self, Cells};
use crate::error::Result;
use crate::tensor::View;

/// The samples of a batch, each with its target.
pub struct Targets<'a> {
    pub targets: &'a View,
    pub weights: Option<&'a View>,
    pub classes: usize,
    pub inner: usize,
    /// Samples with this target do not count.
    pub ignored: f64,
    pub site: &'static str,
}

impl Targets<'_> {
    /// Calls `visit` with the position of the target's score and the class's weight, for each sample that counts.
    fn for_each(&self, mut visit: impl FnMut(usize, f64)) -> Result<()> {
        let weights =
            self.weights.map(|weights| Cells::of(weights).map(|cells| (cells, weights.offset()))).transpose()?;
        let ignored = self.ignored.is_finite().then_some(self.ignored as i64);
        for (outer, targets) in cpu::read::<f64>(self.targets)?.chunks(self.inner).enumerate() {
            for (position, &target) in targets.iter().enumerate() {
                if ignored != Some(target as i64) || target.is_nan() {
                    let class = super::checked_index(target, self.classes, self.site)?;
                    let weight = weights.map_or(1.0, |(cells, first)| cells.get(first + class));
                    visit((outer * self.classes + class) * self.inner + position, weight);
                }
            }
        }
        Ok(())
    }

    pub fn loss(&self, [loss, total_weight]: [&View; 2], scores: &View, averages: bool) -> Result<()> {
        let (cells, mut sum, mut mass) = (Cells::of(scores)?, 0.0, 0.0);
        self.for_each(|at, weight| {
            sum -= weight * cells.get(scores.offset() + at);
            mass += weight;
        })?;
        total_weight.fill(mass)?;
        loss.fill(if averages && mass != 0.0 { sum / mass } else { sum })
    }

    /// `gradient` is contiguous.
    pub fn gradient(&self, gradient: &View, total_weight: f64, averages: bool) -> Result<()> {
        gradient.fill(0.0)?;
        let (cells, divisor) = (Cells::of(gradient)?, if averages { total_weight } else { 1.0 });
        self.for_each(|at, weight| {
            if total_weight > 0.0 {
                cells.set(gradient.offset() + at, -weight / divisor);
            }
        })
    }
}
