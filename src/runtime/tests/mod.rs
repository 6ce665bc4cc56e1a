//! Random runs of operations over overlapping views give the same values in every way of running them.

mod epilogues;
mod filters;
mod merging;

use super::*;
use crate::codegen::{Algorithm, Style};
use crate::error::Result;
use crate::op::{Expr, Fold, Gemm, Measure, Pairing, Reduce};
use crate::runtime::device::list::open_with;
use crate::runtime::state::settings::{Settings, Specialise};
use crate::tensor::{DType, Layout, Place, View};

/// The default device, opened once more with other settings.
fn place(fuse: bool, specialise: Specialise, style: Style) -> Place {
    place_for(fuse, specialise, style, None)
}

fn place_for(fuse: bool, specialise: Specialise, style: Style, convolution: Option<Algorithm>) -> Place {
    let algorithm = convolution.map_or(0, |algorithm| algorithm as usize + 1);
    let slot = 64 + usize::from(fuse) + 2 * specialise as usize + 8 * style as usize + 16 * algorithm;
    let settings =
        Settings { fuse, specialise, style: Some(style), convolution, ..Settings::from_environment().unwrap() };
    open_with(current_device().unwrap(), settings, slot).unwrap().place()
}

fn filled(place: Place, len: usize, rng: &mut fastrand::Rng) -> Result<View> {
    let view = scratch(DType::Float, place, &[len])?;
    upload(&view, (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect())?;
    Ok(view)
}

struct Run {
    rng: fastrand::Rng,
    blocks: Vec<View>,
}

impl Run {
    /// Few layouts are possible, so that views often coincide, and often overlap in part.
    fn view(&mut self, [rows, columns]: [usize; 2], may_repeat: bool) -> Result<View> {
        let strides = [[columns, 1], [columns, 1], [2 * columns, 1], [1, rows], [2 * columns, 2], [0, 1], [1, 1]];
        let strides = strides[self.rng.usize(..if may_repeat { 7 } else { 5 })];
        let offset = [0, 0, 1, columns, 100][self.rng.usize(..5)];
        self.blocks[self.rng.usize(..3)].with(Layout::new(&[rows, columns], &strides, offset)?)
    }

    fn operand(&mut self) -> Result<View> {
        let sizes = [[4, 9], [4, 9], [4, 9], [6, 6], [3, 12]][self.rng.usize(..5)];
        let may_repeat = self.rng.usize(..4) == 0;
        self.view(sizes, may_repeat)
    }

    /// Values stay near [-1, 1], and rounding errors do not grow.
    fn step(&mut self) -> Result<()> {
        let (out, a, b, scalar) = (self.operand()?, self.operand()?, self.operand()?, self.rng.f64() - 0.5);
        match self.rng.usize(..12) {
            0 => out.assign(scalar),
            1 => out.assign(a),
            2 => out.assign(out.expr() + a.expr() * scalar),
            3 => out.assign((a.expr() * &b).tanh()),
            4 => out.assign(out.expr().max(&a) * scalar),
            5 => out.assign(a.expr().sigmoid() - b.computed(b.expr().square())?.expr().tanh() * 0.25),
            6 => out.assign(Expr::position() / 36.0 - Expr::random(self.rng.u64(..))),
            7 => upload(&out, (0..36).map(|_| self.rng.f32()).collect()),
            8 => copy(&out, &a.duplicate()?).and_then(|()| download::<f32>(&b).map(drop)),
            9 => {
                let (out, x) = (self.view([1, 9], false)?, self.view([4, 9], true)?);
                run(Reduce::new(Fold::Sum, &out, &x)?.scaled(0.2, scalar))
            }
            setup => {
                let (out, a, b) = (self.view([4, 9], false)?, self.view([4, 3], true)?, self.view([3, 9], true)?);
                out.assign(if setup == 10 { Expr::from(0.0) } else { self.view([4, 9], true)?.into() })?;
                run(Gemm::new(&out, 0.2, &a, &b)?.plus(scalar, &out)?)
            }
        }
    }
}

fn outcome(seed: u64, steps: usize, place: Place) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let blocks = (0..3).map(|_| filled(place, 200, &mut rng).unwrap()).collect();
    let mut run = Run { rng, blocks };
    (0..steps).for_each(|_| run.step().unwrap());
    run.blocks.iter().flat_map(|block| download::<f32>(block).unwrap()).collect()
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f32], what: impl std::fmt::Debug) {
    assert_eq!(got.len(), wanted.len());
    for (at, (&got, &wanted)) in got.iter().zip(wanted).enumerate() {
        let agree =
            got == wanted || (got - wanted).abs() <= 1e-4 * wanted.abs().max(1.0) || (got.is_nan() && wanted.is_nan());
        assert!(agree, "{what:?}: element {at} is {got}, not {wanted}");
    }
}

#[test]
fn fused_unfused_and_host_runs_agree() {
    for seed in 0..150 {
        let steps = if seed % 50 == 0 { 700 } else { 40 };
        let wanted = outcome(seed, steps, Place::Host);
        for style in [Style::Cpu, Style::Gpu] {
            for fuse in [true, false] {
                assert_close(
                    &outcome(seed, steps, place(fuse, Specialise::Never, style)),
                    &wanted,
                    (seed, style, fuse),
                );
            }
        }
    }
}

/// Products, sums, copies, column sums and other maps of a few matrices, which depend on one another in every way.
fn bundled_outcome(seed: u64, place: Place) -> Result<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let side = [5, 16, 21][rng.usize(..3)];
    let blocks = (0..7).map(|_| filled(place, (side + 1) * side, &mut rng)?.reshape(&[side + 1, side]));
    let blocks = blocks.collect::<Result<Vec<_>>>()?;
    for _ in 0..25 {
        let mut pick = || {
            let matrix = blocks[rng.usize(..blocks.len())].narrow(0, usize::from(rng.u8(..8) == 0), side)?;
            if rng.u8(..5) == 0 { matrix.transpose(0, 1) } else { Ok(matrix) }
        };
        let (out, a, b, c) = (pick()?, pick()?, pick()?, pick()?);
        match rng.u8(..8) {
            0 => out.assign(a)?,
            1 => out.assign(a.expr() + &b)?,
            2 => run(Reduce::new(Fold::Sum, &out.narrow(0, 0, 1)?, &a)?.scaled(0.1, f64::from(rng.u8(..2))))?,
            3 => run(Gemm::new(&out, 0.1, &a, &b)?)?,
            6 => out.assign(a.expr().tanh())?,
            7 => out.assign(out.expr() * 0.5)?,
            kind => run(Gemm::new(&out, 0.05, &a, &b)?.plus(0.5, if kind == 4 { &out } else { &c })?)?,
        }
    }
    Ok(blocks.iter().map(download::<f32>).collect::<Result<Vec<_>>>()?.concat())
}

#[test]
fn bundled_products_agree_with_the_host() {
    for seed in 0..600 {
        let got = bundled_outcome(seed, place(true, Specialise::Never, Style::Gpu)).unwrap();
        assert_close(&got, &bundled_outcome(seed, Place::Host).unwrap(), seed);
        // Where runs end, and so what shares a launch, changes no bit.
        assert!(got == bundled_outcome(seed, place(false, Specialise::Never, Style::Gpu)).unwrap(), "{seed}");
        if seed < 4 {
            assert!(got == bundled_outcome(seed, place(true, Specialise::Always, Style::Gpu)).unwrap(), "{seed}");
        }
    }
}

#[test]
fn a_cpus_sequences_of_rows_give_the_bits_of_separate_launches() {
    for seed in 0..3 {
        let separate = bundled_outcome(seed, place(false, Specialise::Never, Style::Cpu)).unwrap();
        assert_close(&separate, &bundled_outcome(seed, Place::Host).unwrap(), seed);
        assert!(separate == bundled_outcome(seed, place(true, Specialise::Always, Style::Cpu)).unwrap(), "{seed}");
    }
}

/// Whole numbers stay small, so that every type's arithmetic on them is exact, and narrow types wrap around.
fn typed_step(run: &mut Run) -> Result<()> {
    let (out, a, b, number) = (run.operand()?, run.operand()?, run.operand()?, f64::from(run.rng.i8(-9..10)));
    let bounded = |value: Expr| value.max(-1000.0).min(1000.0);
    match run.rng.usize(..9) {
        0 => out.assign(a),
        1 => out.assign(bounded(out.expr() + a.expr() * number)),
        2 => out.assign(bounded(a.expr() * &b)),
        3 => out.assign(a.expr().less(&b).choose(&a, number)),
        4 => out.assign(a.expr().cast(DType::ALL[run.rng.usize(..DType::ALL.len())]) - 3.0),
        5 => out.assign((a.expr() / 4.0).floor() + Expr::position()),
        6 => out.assign(a.converted(DType::Char)?.expr().bit_xor(&b.converted(DType::Short)?)),
        7 => upload(&out, (0..36).map(|_| run.rng.i16(-300..300)).collect()),
        _ => download::<f64>(&b).map(drop),
    }
}

fn typed_outcome(seed: u64, place: Place) -> Result<Vec<f64>> {
    let (mut rng, mut blocks) = (fastrand::Rng::with_seed(seed), Vec::new());
    for _ in 0..3 {
        let block = scratch(DType::ALL[rng.usize(..DType::ALL.len())], place, &[200])?;
        upload(&block, (0..200).map(|_| rng.i16(-200..200)).collect())?;
        blocks.push(block);
    }
    let mut run = Run { rng, blocks };
    (0..30).try_for_each(|_| typed_step(&mut run))?;
    Ok(run.blocks.iter().map(download::<f64>).collect::<Result<Vec<_>>>()?.concat())
}

#[test]
fn runs_that_mix_element_types_agree_exactly() {
    for seed in 0..150 {
        let wanted = typed_outcome(seed, Place::Host).unwrap();
        for style in [Style::Cpu, Style::Gpu] {
            let specialised = (seed < 2).then_some((true, Specialise::Always));
            for (fuse, specialise) in
                [(true, Specialise::Never), (false, Specialise::Never)].into_iter().chain(specialised)
            {
                let got = typed_outcome(seed, place(fuse, specialise, style)).unwrap();
                assert_eq!(
                    got,
                    wanted,
                    "seed {seed}, {style:?}, fused: {fuse}, specialised: {}",
                    specialise == Specialise::Always
                );
            }
        }
    }
}

/// Every kind of value and of stride in one group, small and large.
fn sampler(place: Place, [planes, rows, columns]: [usize; 3]) -> Result<Vec<f32>> {
    let (sizes, mut rng) = ([planes, rows, columns], fastrand::Rng::with_seed(7));
    let mut fresh = |sizes: &[usize]| filled(place, sizes.iter().product(), &mut rng)?.reshape(sizes);
    let (x, turned) = (fresh(&sizes)?, fresh(&[columns, rows, planes])?.transpose(0, 2)?);
    let (bias, gaps) = (fresh(&[rows])?.along(1, &sizes)?, fresh(&[planes, rows, columns, 2])?.select(3, 1)?);
    x.assign((x.expr() * 0.3 + &bias).tanh() / (turned.expr().exp() + 1.0).sqrt())?;
    gaps.assign(x.expr().sigmoid().log() * Expr::random(5) + Expr::position() * 1e-6)?;
    Ok([download::<f32>(&x)?, download(&gaps)?].concat())
}

#[test]
fn specialised_kernels_give_the_bits_of_the_general_one() {
    for sizes in [[2, 3, 11], [70, 61, 67], [3, 23, 4099]] {
        for style in [Style::Cpu, Style::Gpu] {
            let general = sampler(place(true, Specialise::Never, style), sizes).unwrap();
            assert_close(&general, &sampler(Place::Host, sizes).unwrap(), (sizes, style));
            assert!(sampler(place(true, Specialise::Always, style), sizes).unwrap() == general, "{sizes:?} {style:?}");
        }
    }
}

fn reduction(seed: u64, place: Place) -> Result<Vec<f32>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let shapes: [&[usize]; 6] = [&[1], &[70_001], &[37, 301], &[9001, 5], &[5, 7, 33], &[2, 3, 2, 3, 2, 3, 2, 3]];
    let sizes = shapes[rng.usize(..shapes.len())];
    let mut order: Vec<_> = (0..sizes.len()).collect();
    rng.shuffle(&mut order);
    let len = sizes.iter().product();
    let x = filled(place, len, &mut rng)?.reshape(sizes)?.permute(&order)?;
    let y = filled(place, len, &mut rng)?.reshape(x.sizes())?;
    let kept: Vec<_> = x.sizes().iter().map(|&size| if rng.bool() { size } else { 1 }).collect();
    let out = filled(place, kept.iter().product(), &mut rng)?.reshape(&kept)?;
    let positions = out.computed(0.0)?;
    let mean = out.len() as f64 / len as f64;
    let op = match rng.usize(..6) {
        0 => Reduce::new(Fold::Sum, &out, &x)?.paired(Pairing::Times, &y)?.scaled(mean, 0.5),
        1 => Reduce::new(Fold::Sum, &out, &x)?.paired(Pairing::Minus, &y)?.measured(Measure::Power(2.0)),
        2 => Reduce::new(Fold::Sum, &out, &x)?.measured(Measure::Power([0.0, 1.0, 1.5][rng.usize(..3)])),
        3 => Reduce::new(Fold::Product, &out, &x.computed(x.expr().greater(0.0) * 2.0 - 1.0)?)?,
        kind => {
            // Rounding makes ties, and the square root NaN.
            x.assign(if rng.bool() { (x.expr() * 4.0).floor() } else { (x.expr() + 0.99).sqrt().floor() })?;
            Reduce::new(if kind == 4 { Fold::Max } else { Fold::Min }, &out, &x)?.with_positions(&positions)?
        }
    };
    run(op)?;
    Ok([download::<f32>(&out)?, download(&positions)?].concat())
}

#[test]
fn reductions_agree_with_the_host() {
    for seed in 0..120 {
        let wanted = reduction(seed, Place::Host).unwrap();
        for style in [Style::Cpu, Style::Gpu] {
            assert_close(&reduction(seed, place(true, Specialise::Never, style)).unwrap(), &wanted, (seed, style));
        }
    }
}

#[test]
fn threads_share_a_device_and_a_block() {
    let place = place(true, Specialise::Never, Style::Cpu);
    let shared = scratch(DType::Float, place, &[4, 10]).unwrap();
    shared.assign(0.0).unwrap();
    std::thread::scope(|scope| {
        for row in (0..4).map(|row| shared.select(0, row).unwrap()) {
            scope.spawn(move || {
                for count in 1..=2000 {
                    row.assign(row.expr() + 1.0).unwrap();
                    assert!(count % 97 != 0 || download::<f32>(&row).unwrap() == [count as f32; 10]);
                }
            });
        }
    });
    assert_eq!(download::<f32>(&shared).unwrap(), [2000.0; 40]);
}
