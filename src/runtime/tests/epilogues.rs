//! Operations give the same bits in a fused step as in launches of their own.

use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::op::{Convolution, Geometry};

type Make<'a> = &'a mut dyn FnMut(&[usize]) -> Result<View>;

/// Runs `case` on the host, and in each style with the map apart and as an epilogue. It gives the tensors to compare.
fn check(dtype: DType, convolution: Option<Algorithm>, case: impl Fn(Make) -> Result<Vec<View>>) -> Result<()> {
    let outcome = |place: Place| -> Result<Vec<f32>> {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut make = |sizes: &[usize]| filled(place, sizes.iter().product(), rng)?.reshape(sizes)?.converted(dtype);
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
        let fused_launches = || device(joining).map(|device| device.fused_launches.load(Relaxed));
        let before = fused_launches()?;
        assert!(outcome(joining)? == apart, "{style:?}");
        // A CPU leaves maps apart where it would meet their elements a few at a time.
        assert!(fused_launches()? > before || style == Style::Cpu, "no epilogue ran in {convolution:?}");
    }
    Ok(())
}

/// Runs `contract` for a result of these sizes. Then maps overwrite that, with a number for each index of its second
/// dimension and with random ones, and add it to another tensor.
fn with_epilogue(sizes: &[usize], make: Make, contract: impl Fn(&View) -> Result<()>) -> Result<Vec<View>> {
    let (out, total, factors) = (make(sizes)?, make(sizes)?, make(&sizes[1..2])?.along(1, sizes)?);
    contract(&out)?;
    out.assign((out.expr() * factors + Expr::random(3)).max(0.0))?;
    total.assign(total.expr() * 0.3 + &out)?;
    Ok(vec![out, total])
}

fn product(dtype: DType, [m, n, k]: [usize; 3]) -> Result<()> {
    check(dtype, None, |make| {
        let (a, b) = (make(&[1, m, k])?, make(&[1, k, n])?);
        with_epilogue(&[1, m, n], make, |out| run(Gemm::new(out, 0.1, &a, &b)?.plus(0.5, out)?))
    })
}

#[test]
fn epilogues_of_products() -> Result<()> {
    [[300, 404, 300], [301, 403, 300], [20, 36, 70_000]]
        .into_iter()
        .try_for_each(|sizes| product(DType::Float, sizes))?;
    product(DType::Half, [300, 404, 64])
}

/// Products too large to be stages of rows, with blocks that are cut short, and weights that lie either way.
#[test]
fn cells_after_the_stores_of_products() -> Result<()> {
    let cases = [(DType::Float, 70, 4, 208, 320), (DType::Float, 131, 2, 260, 401), (DType::Half, 70, 4, 210, 320)];
    for (dtype, rows, slices, width, terms) in cases {
        check(dtype, None, |make| {
            let (sizes, input, state) = ([rows, slices * width], make(&[rows, terms])?, make(&[rows, width])?);
            let (across, along) = (make(&[terms, slices * width])?, make(&[slices * width, terms])?.transpose(0, 1)?);
            let (bias, gates) = (make(&[slices * width])?.along(1, &sizes)?, make(&sizes)?);
            for (weights, addend) in [(&along, &bias), (&across, &gates)] {
                run(Gemm::new(&gates, 0.1, &input, weights)?.plus(0.7, addend)?)?;
                for slice in 0..slices {
                    let gate = gates.narrow(1, slice * width, width)?;
                    gate.assign(gate.expr().tanh() * Expr::random(3))?;
                    state.assign(state.expr() * 0.5 + gate)?;
                }
            }
            Ok(vec![state, gates])
        })?;
    }
    Ok(())
}

#[test]
fn batches_of_products() -> Result<()> {
    let profile = &device(place(true, Specialise::Never, Style::Gpu))?.profile;
    // Each gives every compute unit a few blocks. Tensor cores also add up the ranges of a long sum in that launch.
    let wide = [125, 128 * profile.compute_units.max(3) - 4, 128];
    let long = profile.has_tensor_cores().then_some((3, [250, 140, 2048]));
    for (count, [m, n, k]) in [(2, wide), (4, wide)].into_iter().chain(long) {
        check(DType::Float, None, |make| {
            let mut operands = || Result::Ok([make(&[m, n])?, make(&[m, k])?, make(&[k, n])?]);
            let members = (0..count).map(|_| operands()).collect::<Result<Vec<_>>>()?;
            for (number, [out, a, b]) in members.iter().enumerate() {
                run(Gemm::new(out, 0.1 * (number + 1) as f64, a, b)?.plus(number as f64, out)?)?;
            }
            Ok(members.into_iter().map(|[out, ..]| out).collect())
        })?;
    }
    Ok(())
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

/// Two layers of a recurrent cell: products along and across their weights, aligned or not, and maps of slices.
#[test]
fn stages_of_rows() -> Result<()> {
    for (rows, slices, width, terms) in [(1, 1, 21, 150), (5, 2, 24, 33), (7, 4, 36, 64), (2, 3, 200, 20)] {
        check(DType::Float, None, |make| {
            let (sizes, input, state) = ([rows, slices * width], make(&[rows, terms])?, make(&[rows, width])?);
            let (weights, bias) = (make(&[slices * width, terms])?, make(&[slices * width])?.along(1, &sizes)?);
            let (recurrent, parts, gates) = (make(&[width, slices * width])?, make(&sizes)?, make(&sizes)?);
            for _ in 0..2 {
                run(Gemm::new(&parts, 0.3, &input, &weights.transpose(0, 1)?)?.plus(0.7, &bias)?)?;
                run(Gemm::new(&gates, 0.1, &state, &recurrent)?)?;
                gates.assign(gates.expr() + &parts)?;
                for gate in (0..slices).map(|slice| gates.narrow(1, slice * width, width)) {
                    let gate = gate?;
                    gate.assign(gate.expr().tanh() * Expr::random(3))?;
                    state.assign(state.expr() * 0.5 + gate)?;
                }
            }
            Ok(vec![state, gates, parts])
        })?;
    }
    Ok(())
}
