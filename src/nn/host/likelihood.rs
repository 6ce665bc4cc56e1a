//! The negative log likelihood of dense scores that are outer x classes x inner.

use super::{checked_index, loops, with_real};
use crate::cpu;
use crate::error::Result;
use crate::tensor::{Element, View, with_element};

/// The samples of a batch, each with its target. Both views are contiguous.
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
        let weights = self.weights.map(cpu::read::<f64>).transpose()?;
        let ignored = self.ignored.is_finite().then_some(self.ignored as i64);
        with_element!(self.targets.dtype(), Target => loops([self.targets], [], |[targets]: [&[Target]; 1], []| {
            for (outer, targets) in targets.chunks(self.inner).enumerate() {
                for (position, target) in targets.iter().enumerate() {
                    if ignored != Some(target.to_integer()) || target.to_real().is_nan() {
                        let class = checked_index(target.to_real(), self.classes, self.site)?;
                        let weight = weights.as_ref().map_or(1.0, |weights| weights[class]);
                        visit((outer * self.classes + class) * self.inner + position, weight);
                    }
                }
            }
            Ok(())
        }))
    }

    pub fn loss(&self, [loss, total_weight]: [&View; 2], scores: &View, averages: bool) -> Result<()> {
        let (mut sum, mut mass) = (0.0, 0.0);
        with_real!(scores.dtype(), T => loops([scores], [], |[scores]: [&[T]; 1], []| {
            self.for_each(|at, weight| {
                sum -= weight * scores[at].to_real();
                mass += weight;
            })
        }))?;
        total_weight.fill(mass)?;
        loss.fill(if averages && mass != 0.0 { sum / mass } else { sum })
    }

    pub fn gradient(&self, gradient: &View, total_weight: f64, averages: bool) -> Result<()> {
        let divisor = if averages { total_weight } else { 1.0 };
        with_real!(gradient.dtype(), T => loops([], [gradient], |[], [gradient]: [&mut [T]; 1]| {
            gradient.fill(0.0);
            self.for_each(|at, weight| {
                if total_weight > 0.0 {
                    gradient[at] = T::from_real(-weight / divisor);
                }
            })
        }))
    }
}
