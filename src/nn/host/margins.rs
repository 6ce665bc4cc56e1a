//! The hinge losses over several classes. Each gives a value for every score: its share of the loss, or the loss's
//! derivative by it.

use super::{Real, checked_index, loops, with_real};
use crate::cpu;
use crate::error::Result;
use crate::tensor::View;

pub struct Shares<'a> {
    pub result: &'a View,
    pub scores: &'a View,
    pub classes: usize,
    pub scale: f64,
    pub is_gradient: bool,
}

impl Shares<'_> {
    /// With one right class for each sample.
    pub fn single(&self, targets: &View, weights: Option<&View>, margin: f64, squares: bool, site: &str) -> Result<()> {
        let (targets, weights) = (cpu::read::<f64>(targets)?, weights.map(cpu::read::<f64>).transpose()?);
        with_real!(self.scores.dtype(), T => loops([self.scores], [self.result], |[scores], [result]| {
            let rows = scores.chunks(self.classes).zip(result.chunks_mut(self.classes));
            for ((scores, result), &target) in rows.zip(&targets) {
                let right = checked_index(target, self.classes, site)?;
                let weight = self.scale * weights.as_ref().map_or(1.0, |weights| weights[right]);
                self.single_row::<T>(result, scores, right, [margin, weight], squares);
            }
            Ok(())
        }))
    }

    fn single_row<T: Real>(&self, result: &mut [T], scores: &[T], right: usize, numbers: [f64; 2], squares: bool) {
        let [margin, weight] = numbers.map(T::from_real);
        let bar = margin - scores[right];
        for (share, &score) in result.iter_mut().zip(scores) {
            let excess = bar + score;
            let value = match (self.is_gradient, squares) {
                (false, false) => excess,
                (false, true) => excess * excess,
                (true, false) => T::one(),
                (true, true) => excess + excess,
            };
            *share = if excess > T::zero() { weight * value } else { T::zero() };
        }
        result[right] = T::zero();
        if self.is_gradient {
            result[right] = T::from_real(-result.iter().map(|share| share.to_real()).sum::<f64>());
        }
    }

    /// With a list of right classes for each sample, ended by 0. `counts` gets how often each class is listed.
    pub fn multiple(&self, labels: &View, counts: &View, site: &str) -> Result<()> {
        let labels = cpu::read::<f64>(labels)?;
        with_real!(self.scores.dtype(), T => loops([self.scores], [self.result, counts], |[scores], [result, counts]| {
            let results = result.chunks_mut(self.classes).zip(counts.chunks_mut(self.classes));
            let mut right = Vec::new();
            let samples = scores.chunks(self.classes).zip(labels.chunks(self.classes));
            for ((result, counts), (scores, labels)) in results.zip(samples) {
                right.clear();
                for &label in labels.iter().take_while(|label| label.trunc() != 0.0) {
                    right.push(checked_index(label, self.classes, site)?);
                }
                self.multiple_row::<T>(result, counts, scores, &right);
            }
            Ok(())
        }))
    }

    fn multiple_row<T: Real>(&self, result: &mut [T], counts: &mut [T], scores: &[T], right: &[usize]) {
        result.fill(T::zero());
        counts.fill(T::zero());
        right.iter().for_each(|&class| counts[class] += T::one());
        for &class in right {
            for wrong in (0..self.classes).filter(|&other| counts[other] == T::zero()) {
                let excess = T::one() - scores[class] + scores[wrong];
                if excess > T::zero() && self.is_gradient {
                    result[wrong] += T::one();
                    result[class] -= T::one();
                } else if excess > T::zero() {
                    result[wrong] += excess;
                }
            }
        }
        result.iter_mut().for_each(|share| *share *= T::from_real(self.scale));
    }
}
