//! A map gives the same bits inside a contraction's kernel as after or before it.

use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::op::{Convolution, Geometry};

type Make<'a> = &'a mut dyn FnMut(&[usize]) -> Result<View>;

/// Runs `case` on the host, and in each style with the map apart and attached. It gives the tensors to compare.
fn check(dtype: DType, convolution: Option<Algorithm>, case: impl Fn(Make) -> Result<Vec<View>>) -> Result<()> {
    let outcome = |place: Place| -> Result<Vec<f32>> {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut make = |sizes: &[usize]| filled(place, sizes.iter().product(), rng)?.reshape(sizes)?.converted(dtype);
        // The queue learns in the first round that a map follows.
        case(&mut make)?[0].first()?;
        let results = case(&mut make)?;
        Ok(results.iter().map(download::<f32>).collect::<Result<Vec<_>>>()?.concat())
    };
    let on_host = outcome(Place::Host)?;
    for style in [Style::Cpu, Style::Gpu] {
        let apart = outcome(place_for(true, Specialise::Never, style, convolution))?;
        if dtype == DType::Float {
            assert_close(&apart, &on_host, style);
        }
        let joining = place_for(true, Specialise::Always, style, convolution);
        let joint_launches = || device(joining).map(|device| device.joint_launches.load(Relaxed));
        let before = joint_launches()?;
        assert!(outcome(joining)? == apart, "{style:?}");
        // A CPU leaves maps apart where it would meet their elements a few at a time.
        assert!(joint_launches()? > before || style == Style::Cpu, "nothing was attached to {convolution:?}");
    }
    Ok(())
}

/// Runs `contract` for a result of these sizes. Then maps overwrite that, with a number for each index of its second
/// dimension and with random ones, and add it to another tensor.
fn with_epilogue(sizes: &[usize], make: Make, contract: impl Fn(&View) -> Result<()>) -> Result<Vec<View>> {
    let (out, total, factors) = (make(sizes)?, make(sizes)?, make(&sizes[1..2])?.along(1, sizes)?);
    // A contraction that starts a run may be submitted at once, unless it is large enough to wait for its map.
    make(&[2])?.assign(0.0)?;
    contract(&out)?;
    out.assign((out.expr() * factors + Expr::random(3)).max(0.0))?;
    total.assign(total.expr() * 0.3 + &out)?;
    Ok(vec![out, total])
}

fn product(dtype: DType, [m, n, k]: [usize; 3]) -> Result<()> {
    check(dtype, None, |make| {
        let (a, b) = (make(&[1, m, k])?, make(&[1, k, n])?);
        with_epilogue(&[1, m, n], make, |out| multiply(Gemm::new(out, 0.1, &a, &b)?.plus(0.5, out)?))
    })
}

#[test]
fn epilogues_of_products() -> Result<()> {
    [[300, 404, 300], [301, 403, 300], [20, 36, 70_000]]
        .into_iter()
        .try_for_each(|sizes| product(DType::Float, sizes))?;
    product(DType::Half, [300, 404, 64])
}

#[test]
fn epilogues_of_convolutions() -> Result<()> {
    for (algorithm, outputs) in [(Algorithm::ImplicitGemm, 9), (Algorithm::Winograd, 9), (Algorithm::Direct, 2)] {
        for [height, width] in [[6, 44], [4, 13]] {
            check(DType::Float, Some(algorithm), |make| {
                let (x, weight, bias) = (make(&[3, 5, height, width])?, make(&[outputs, 5, 3, 3])?, make(&[outputs])?);
                let geometry = Geometry::new(&[1, 1], &[1, 1]);
                with_epilogue(&[3, outputs, height, width], make, |out| {
                    run(Convolution::forward(out, &x, &weight, &geometry)?.biased(Some(&bias))?)
                })
            })?;
        }
    }
    Ok(())
}

#[test]
fn maps_in_the_input_of_reductions() -> Result<()> {
    for (sizes, kept) in [([3, 40_001], [1, 1]), ([37, 301], [37, 1]), ([5001, 7], [1, 7])] {
        check(DType::Float, None, |make| {
            let (x, y, sums, peaks) = (make(&sizes)?, make(&sizes[1..])?.along(1, &sizes)?, make(&kept)?, make(&kept)?);
            // Nothing else can read the first input, and the second is updated in place.
            run(Reduce::new(Fold::Sum, &sums, &x.computed((x.expr() - &y).abs())?)?)?;
            x.assign((x.expr() - &y).abs())?;
            run(Reduce::new(Fold::Max, &peaks, &x)?)?;
            let cubes = make(&kept)?;
            run(Reduce::new(Fold::Sum, &cubes, &x.computed(x.expr() * 0.5)?)?.measured(Measure::Power(3.0)))?;
            Ok(vec![x, sums, peaks, cubes])
        })?;
    }
    Ok(())
}

#[test]
fn cells_at_the_end_of_bundles() -> Result<()> {
    for (slices, width) in [(1, 21), (2, 24), (4, 12)] {
        check(DType::Float, None, |make| {
            let (sizes, inputs, weights) =
                ([19, slices * width], make(&[2, 19, 150])?, make(&[2, 150, slices * width])?);
            let (parts, gates, state) = ([make(&sizes)?, make(&sizes)?], make(&sizes)?, make(&[19, width])?);
            for (at, part) in parts.iter().enumerate() {
                multiply(Gemm::new(part, 0.1, &inputs.select(0, at)?, &weights.select(0, at)?)?)?;
            }
            gates.assign(parts[0].expr() + &parts[1])?;
            for gate in (0..slices).map(|slice| gates.narrow(1, slice * width, width)) {
                let gate = gate?;
                gate.assign(gate.expr().tanh())?;
                state.assign(state.expr() * 0.5 + gate)?;
            }
            Ok(vec![state, gates])
        })?;
    }
    Ok(())
}
