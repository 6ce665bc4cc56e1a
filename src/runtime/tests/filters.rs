//! Transformed filters are kept while weights only go forward, and never outlast a change to them.

use super::*;
use crate::op::{Convolution, Geometry};
use crate::runtime::state::allocation;

#[test]
fn kept_filters_follow_their_weights() -> Result<()> {
    let place = place_for(true, Specialise::Never, Style::Gpu, Some(Algorithm::Winograd));
    let (rng, geometry) = (&mut fastrand::Rng::with_seed(1), Geometry::new(&[1, 1], &[1, 1]));
    let mut make = |sizes: &[usize]| filled(place, sizes.iter().product(), rng)?.reshape(sizes);
    let (x, y, weights) = (make(&[1, 24, 8, 8])?, make(&[1, 24, 8, 8])?, make(&[2, 24, 24, 3, 3])?);
    // The output for each of two weights in one block, and the memory that is then kept.
    let forward = || -> Result<(Vec<f32>, u64)> {
        let mut outputs = Vec::new();
        for layer in 0..2 {
            run(Convolution::forward(&y, &x, &weights.select(0, layer)?, &geometry)?)?;
            outputs.extend(download::<f32>(&y)?);
        }
        Ok((outputs, kept_bytes(&weights)))
    };
    let (first, none) = forward()?;
    let later = (0..7).map(|_| forward()).collect::<Result<Vec<_>>>()?;
    assert!(later.iter().all(|(outputs, _)| *outputs == first));
    assert!(none == 0 && later[6].1 >= 2 * 36 * 24 * 24 * 4);

    weights.assign(weights.expr() * 2.0)?;
    let doubled: Vec<_> = first.iter().map(|value| 2.0 * value).collect();
    assert!(forward()? == (doubled.clone(), 0));

    for layer in 0..2 {
        run(Convolution::grad_input(&make(&[1, 24, 8, 8])?, &y, &weights.select(0, layer)?, &geometry)?)?;
    }
    for _ in 0..7 {
        assert!(forward()? == (doubled.clone(), 0));
    }
    Ok(())
}

fn kept_bytes(weights: &View) -> u64 {
    let known = allocation::allocation(weights).weights.lock();
    known.iter().filter_map(|weights| weights.kept.as_ref()).map(|(kept, _)| 4 * kept.len() as u64).sum()
}
