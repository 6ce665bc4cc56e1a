//! Products and convolutions against the host in double precision. Every case of a test shares one program.

use fastrand::Rng;

use super::trial::{Trial, random_tensor};
use crate::codegen::gemm::{Core, LAST_RESORT, Preset, Tile, TileClass};
use crate::codegen::method::Method;
use crate::codegen::{Algorithm, Profile, Style};
use crate::cpu;
use crate::error::Result;
use crate::op::{Contraction, Convolution, Gemm, Geometry};
use crate::runtime::{current_device, device};
use crate::tensor::{DType, Dims, Layout, Place, View};

/// The default device, planned for as one of this style and work-group limit.
fn planned(style: Style, group_limit: usize) -> Result<Trial> {
    let device = device(Place::Device(current_device()?))?;
    let (name, group_limit) = ("untuned".into(), group_limit.min(device.profile.group_limit));
    // Only the kernels of products run on a device of the other style.
    let convolution = Some(Algorithm::ImplicitGemm);
    let profile = Profile { style, group_limit, device: name, compute_units: 6, convolution, ..device.profile.clone() };
    Ok(Trial { device, profile, pinned: None, dtype: DType::Float, method_for: |_, _| Method::Estimated })
}

/// Says that a part of a test was left out. The test harness would swallow `eprintln!`.
fn report_skip(what: &str) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {what}\n").as_bytes());
}

fn candidates(trial: &Trial, kind: &str) -> Vec<Tile> {
    let kinds = TileClass::all(&trial.profile).iter().filter(|other| other.name.starts_with(kind));
    kinds.flat_map(|kind| kind.candidates(&trial.profile)).collect()
}

/// A GPU that uses its first tile of this kind for everything.
fn pinned(kind: &str, group_limit: usize) -> Result<Trial> {
    let trial = planned(Style::Gpu, group_limit)?;
    Ok(Trial { pinned: candidates(&trial, kind).first().map(|&tile| (tile, 1)), ..trial })
}

fn split(trial: &mut Trial, splits: usize) {
    trial.pinned = trial.pinned.map(|(tile, _)| (tile, splits));
}

fn tolerance(trial: &Trial) -> f64 {
    match trial.dtype {
        DType::Double => 1e-14,
        DType::Half => 1e-3,
        _ if trial.pinned.is_some_and(|(tile, _)| tile.core == Core::Tf32) => 1e-3,
        _ if trial.profile.convolution == Some(Algorithm::Winograd) => 4e-6,
        _ => 2e-6,
    }
}

/// A tensor with its dimensions in any order in memory, gaps between them, and any offset.
fn scattered(sizes: &[usize], rng: &mut Rng) -> Result<View> {
    let mut order: Vec<_> = (0..sizes.len()).rev().collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let (mut strides, mut extent) = (Dims::from_elem(0, sizes.len()), if rng.u8(..8) == 0 { 2 } else { 1 });
    for dim in order {
        strides[dim] = extent;
        extent = extent * sizes[dim] + [0, 0, 0, 1, 3][rng.usize(..5)];
    }
    let offset = rng.usize(..4);
    random_tensor(&[offset + extent], rng)?.with(Layout::new(sizes, &strides, offset)?)
}

fn random_products(trial: &Trial, cases: u64) -> Result<()> {
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let mut size = || [1, 2, 7, 16, 17, 33, 50, 65, 130][rng.usize(..9)];
        let (m, n, k) =
            if seed % 10 == 9 { (5, 9, 3000 + size()) } else { (size(), size(), 2 * size() + seed as usize % 2) };
        let batch = [1, 1, 3][rng.usize(..3)];
        let (out, b) = (scattered(&[batch, m, n], rng)?, scattered(&[batch, k, n], rng)?);
        let a = scattered(&[if rng.bool() { batch } else { 1 }, m, k], rng)?.expand(&[batch, m, k])?;
        let gemm = Gemm::new(&out, 1.5, &a, &b)?;
        let gemm = match rng.u8(..4) {
            0 => gemm.plus(-0.5, &out)?,
            1 => gemm.plus(2.0, &scattered(&[batch, m, n], rng)?)?,
            2 => gemm.plus(1.0, &scattered(&[n], rng)?.along(2, &[batch, m, n])?)?,
            // Without an addend, what was there must not be read.
            _ => out.assign(f64::NAN).map(|()| gemm)?,
        };
        let error = trial.error(gemm)?;
        assert!(error < tolerance(trial), "seed {seed}: {batch} of {m}x{n}x{k} are off by {error}");
    }
    Ok(())
}

/// Checks the three passes.
fn convolve(
    trial: &Trial,
    geometry: &Geometry,
    sizes: [&[usize]; 3],
    mut make: impl FnMut(&[usize]) -> Result<View>,
) -> Result<()> {
    let (input, weight, output) = (make(sizes[0])?, make(sizes[1])?, make(sizes[2])?);
    let biases = [make(&[output.size(1)])?, make(&[input.size(1)])?];
    let bias = |i: usize| biases.get(i).filter(|_| input.len() % 3 != i);

    for op in [
        Convolution::forward(&make_like(&output)?, &input, &weight, geometry)?.biased(bias(0))?,
        Convolution::grad_input(&make_like(&input)?, &output, &weight, geometry)?.biased(bias(1))?,
        Convolution::grad_weight(&make_like(&weight)?, 0.5, &input, &output, geometry)?,
    ] {
        let (pass, error) = (op.pass, trial.error(op)?);
        assert!(
            error < tolerance(trial),
            "{pass:?} of {sizes:?} with {geometry:?} and {:?} is off by {error}",
            trial.pinned
        );
    }
    Ok(())
}

/// The same layout over fresh values.
fn make_like(view: &View) -> Result<View> {
    random_tensor(&[view.block().len], &mut Rng::with_seed(7))?.with(view.layout().clone())
}

fn random_convolutions(trial: &Trial, cases: u64) -> Result<()> {
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let (rank, groups) = (rng.usize(1..=3), [1, 1, 2, 3][rng.usize(..4)]);
        let mut each = |least: usize, most: usize| (0..rank).map(|_| rng.usize(least..=most)).collect::<Dims>();
        let (kernel, spare) = (each(1, 7 - rank - rank / 3), each(0, 12 / rank));
        let geometry = Geometry::new(&each(1, 4), &each(0, 2)).dilated(&each(1, 3)).grouped(groups).cropped();
        let span =
            |d: usize| ((kernel[d] - 1) * geometry.dilation[d] + 1).saturating_sub(2 * geometry.padding[d]).max(1);
        let planes = rng.usize(1..=4);
        let input: Dims =
            [rng.usize(1..=3), groups * planes].into_iter().chain((0..rank).map(|d| span(d) + spare[d])).collect();
        let weight: Dims = [groups * rng.usize(1..=9), planes].into_iter().chain(kernel).collect();
        let mut output = geometry.output_sizes(&input, &weight)?;
        output[2] -= usize::from(output[2] > 1 && rng.u8(..4) == 0);
        convolve(trial, &geometry, [&input, &weight, &output], |sizes| scattered(sizes, rng))?;
    }
    Ok(())
}

fn dense_convolution(trial: &Trial, geometry: &Geometry, input: &[usize], weight: &[usize]) -> Result<()> {
    let (rng, output) = (&mut Rng::with_seed(3), geometry.output_sizes(input, weight)?);
    convolve(trial, geometry, [input, weight, &output], |sizes| random_tensor(sizes, rng))
}

/// `layouts` say of each operand whether k is its inner dimension, and how far it starts from alignment.
fn dense_product(trial: &Trial, [m, n, k]: [usize; 3], layouts: [(bool, usize); 2]) -> Result<Gemm> {
    let rng = &mut Rng::with_seed(5);
    let mut operand = |rows: usize, (along_k, offset): (bool, usize)| {
        let strides = if along_k { [k, 1] } else { [1, rows] };
        random_tensor(&[rows * k + offset], rng)?.with(Layout::new(&[rows, k], &strides, offset)?)
    };
    let (a, b, out) = (operand(m, layouts[0])?, operand(n, layouts[1])?, operand(m * n / k + 1, (true, 0))?);
    let out = out.with(Layout::dense(&[m, n], 0)?)?;
    let gemm = Gemm::new(&out, 1.0, &a, &b.transpose(0, 1)?)?.plus(0.5, &out)?;
    let error = trial.error(gemm.clone())?;
    assert!(error < tolerance(trial), "{:?} on {layouts:?} is off by {error}", trial.pinned);
    Ok(gemm)
}

const ALIGNED: [(bool, usize); 2] = [(true, 0), (false, 0)];
const UNALIGNED: [(bool, usize); 2] = [(false, 1), (true, 3)];

#[test]
fn products_in_any_layout() -> Result<()> {
    for (style, group_limit) in [(Style::Cpu, 256), (Style::Gpu, 256), (Style::Gpu, 64), (Style::Gpu, 1)] {
        random_products(&planned(style, group_limit)?, 40)?;
    }
    Ok(())
}

#[test]
fn products_and_convolutions_in_halves_and_doubles() -> Result<()> {
    for (style, dtype) in
        [Style::Cpu, Style::Gpu].into_iter().flat_map(|style| [(style, DType::Half), (style, DType::Double)])
    {
        let trial = Trial { dtype, ..planned(style, 256)? };
        if dtype == DType::Double && !trial.profile.has_doubles {
            report_skip("products and convolutions in doubles (needs doubles)");
            continue;
        }
        random_products(&trial, 20)?;
        random_convolutions(&trial, 12)?;
        dense_product(&trial, [200, 260, 300], ALIGNED)?;
    }
    Ok(())
}

#[test]
fn products_in_32_kib_of_local_memory() -> Result<()> {
    let mut trial = planned(Style::Gpu, 256)?;
    trial.profile = Profile { device: "small".into(), local_memory: 32 << 10, ..trial.profile };
    random_products(&trial, 20)
}

#[test]
fn products_of_many_blocks_on_a_cpu() -> Result<()> {
    dense_product(&planned(Style::Cpu, 256)?, [250, 530, 270], UNALIGNED).map(drop)
}

#[test]
fn convolutions_of_any_geometry() -> Result<()> {
    for (style, group_limit) in [(Style::Cpu, 256), (Style::Gpu, 256)] {
        let trial = planned(style, group_limit)?;
        random_convolutions(&trial, 60)?;
        // Its weight's gradient has sums long enough to be split.
        dense_convolution(&trial, &Geometry::new(&[1, 1], &[1, 1]), &[3, 1, 40, 41], &[2, 1, 3, 3])?;
    }
    Ok(())
}

#[test]
fn positions_of_more_than_32_bits() -> Result<()> {
    let geometry = Geometry::new(&[4000; 3], &[4000; 3]).dilated(&[4000; 3]);
    dense_convolution(&planned(Style::Cpu, 256)?, &geometry, &[2, 2, 3, 2, 3], &[3, 2, 2, 2, 2])
}

#[test]
fn specialised_products() -> Result<()> {
    for (kind, group_limit, layouts) in [("large", 256, ALIGNED), ("medium", 256, UNALIGNED), ("thin", 64, ALIGNED)] {
        let mut trial = pinned(kind, group_limit)?;
        for splits in [1, 3] {
            split(&mut trial, splits);
            dense_product(&trial, [132, 140, 100], layouts)?;
        }
    }
    Ok(())
}

#[test]
fn specialised_convolutions() -> Result<()> {
    let mut trial = pinned("wide", 256)?;
    for splits in [1, 2] {
        split(&mut trial, splits);
        dense_convolution(&trial, &Geometry::new(&[1, 1], &[1, 1]).grouped(2), &[2, 8, 6, 18], &[24, 4, 3, 3])?;
    }
    Ok(())
}

#[test]
fn infinities_and_nans_spread_as_on_the_host() -> Result<()> {
    let trial = planned(Style::Gpu, 256)?;
    // Tensor cores split their operands, so theirs are the kernels at risk, where there are any.
    let tiles = candidates(&trial, "").into_iter().filter(Tile::uses_tensor_cores).map(|tile| Some((tile, 1)));
    for pinned in tiles.chain([None]) {
        let trial = Trial { pinned, ..planned(Style::Gpu, 256)? };
        let gemm = dense_product(&trial, [40, 44, 52], ALIGNED)?;
        let set = |view: &View, row: usize, column: usize, value: f64| {
            cpu::write(&view.select(0, 0)?.select(0, row)?.narrow(0, column, 1)?, vec![value])
        };
        set(&gemm.a, 3, 51, f64::INFINITY)?;
        set(&gemm.a, 9, 0, f64::NAN)?;
        set(&gemm.a, 11, 4, f32::MAX.into())?;
        set(&gemm.b, 7, 43, f64::NEG_INFINITY)?;
        set(&gemm.b, 51, 2, 0.0)?;
        let (found, expected) = trial.outcomes(gemm)?;
        for (&x, &y) in found.iter().zip(&expected) {
            let same =
                if y.is_finite() { (x - y).abs() < 1e-5 * (1.0 + y.abs()) } else { x == y || x.is_nan() && y.is_nan() };
            assert!(same, "{pinned:?} gives {x} for {y}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs NVIDIA's tensor cores"]
fn split_operands_are_within_twice_the_portable_error() -> Result<()> {
    let (split, portable) = (pinned("tensor-medium", 256)?, pinned("medium", 256)?);
    assert!(split.pinned.is_some(), "the device has no tensor cores");
    let splits: Vec<_> =
        [split, pinned("warpgroup", 256)?].into_iter().filter(|trial| trial.pinned.is_some()).collect();
    for (k, positive) in [32, 128, 1024, 8192].into_iter().flat_map(|k| [(k, false), (k, true)]) {
        let error = |trial: &Trial| {
            let rng = &mut Rng::with_seed(2);
            let (out, a, b) =
                (random_tensor(&[64, 64], rng)?, random_tensor(&[64, k], rng)?, random_tensor(&[k, 64], rng)?);
            // Terms of one sign show a bias in the rounding.
            if positive {
                a.assign(a.expr().abs())?;
                b.assign(b.expr().abs())?;
            }
            trial.error(Gemm::new(&out, 1.0, &a, &b)?)
        };
        for split in &splits {
            let (ours, usual) = (error(split)?, error(&portable)?);
            println!("k {k}, positive {positive}: {ours:.1e} against {usual:.1e}");
            // Warpgroups round towards zero over a whole tile of terms, which costs up to a unit in the last place.
            let allowance = if split.pinned.is_some_and(|(tile, _)| tile.warpgroups) { 1.5e-7 } else { 0.0 };
            assert!(ours < (2.0 * usual).max(allowance));
        }
    }
    Ok(())
}

/// Every candidate that the device allows, with the other forms of those for tensor cores.
fn all_tiles() -> Result<Vec<Tile>> {
    let tiles = [candidates(&planned(Style::Gpu, 256)?, ""), candidates(&planned(Style::Cpu, 256)?, "")].concat();
    let variants = |&tile: &Tile| {
        let preset = Preset { tile, rate: 1.0 };
        [preset.in_tf32().tile, preset.for_long_sums().tile].into_iter().filter(move |variant| *variant != tile)
    };
    let rounded = || tiles.iter().filter(|tile| tile.core == Core::Split).flat_map(variants);
    let profile = planned(Style::Gpu, 256)?.profile;
    let deep = rounded().filter_map(|tile| Some(Preset { tile, rate: 1.0 }.deepened(&profile)?.tile));
    Ok(tiles.iter().copied().chain(rounded()).chain(deep).chain([LAST_RESORT]).collect())
}

/// In shapes that just cross the tile's edges, so that a simulator gets through them.
fn check_tile(tile: Tile) -> Result<()> {
    let mut trial = Trial { pinned: Some((tile, 1)), ..planned(Style::Gpu, 256)? };
    let Tile { m, n, k, .. } = tile;
    // The last round along k reuses the local memory of the first.
    dense_product(&trial, [m + 4, n + 4, tile.stages * k + 4], ALIGNED)?;
    dense_convolution(&trial, &Geometry::new(&[2, 2], &[2, 2]), &[2, 4, 11, 23], &[20, 4, 5, 5])?;
    split(&mut trial, 2);
    dense_product(&trial, [m + 3, n + 5, k + 3], UNALIGNED)?;
    dense_convolution(&trial, &Geometry::new(&[1], &[0]), &[3, 12, 20], &[20, 12, 1])
}

#[test]
#[ignore = "builds hundreds of programs: run it on a GPU and under Oclgrind after changing a kernel or a tile"]
fn every_tile() -> Result<()> {
    all_tiles()?.into_iter().inspect(|tile| println!("{tile}")).try_for_each(check_tile)
}

/// Images with contiguous rows, and gaps of any size between rows, channels and images.
fn padded(sizes: &[usize], rng: &mut Rng) -> Result<View> {
    let larger: Dims = sizes.iter().map(|size| size + rng.usize(..2) * rng.usize(..4)).collect();
    let narrow = |view: View, dim: usize| view.narrow(dim, larger[dim] - sizes[dim], sizes[dim]);
    (0..sizes.len()).try_fold(random_tensor(&larger, rng)?, narrow)
}

fn with_algorithm(style: Style, algorithm: Algorithm, dtype: DType) -> Result<Trial> {
    let trial = planned(style, 256)?;
    Ok(Trial { dtype, profile: Profile { convolution: Some(algorithm), ..trial.profile.clone() }, ..trial })
}

/// The kernels are built for the device's own style, so `CLTORCH_PROFILE` decides which is tested.
fn own_style() -> Result<Style> {
    Ok(device(Place::Device(current_device()?))?.profile.style)
}

#[test]
fn winograd_convolutions() -> Result<()> {
    for (dtype, cases) in [(DType::Float, 24), (DType::Half, 3)] {
        let trial = with_algorithm(own_style()?, Algorithm::Winograd, dtype)?;
        for seed in 0..cases {
            let rng = &mut Rng::with_seed(seed);
            let geometry = Geometry::new(&[1, 1], &[rng.usize(..4), rng.usize(..3)]);
            let input = [rng.usize(1..=3), rng.usize(1..=11), rng.usize(3..=14), rng.usize(3..=21)];
            let weight = [rng.usize(1..=10), input[1], 3, 3];
            let output = geometry.output_sizes(&input, &weight)?;
            convolve(&trial, &geometry, [&input, &weight, &output], |sizes| padded(sizes, rng))?;
        }
    }
    Ok(())
}

#[test]
fn winograd_convolutions_of_many_tiles_and_channels() -> Result<()> {
    let trial = with_algorithm(own_style()?, Algorithm::Winograd, DType::Float)?;
    // Rows of more than 32 tiles in several chunks; several rounds of terms and panels; images narrower than a vector.
    for (input, outputs) in [([2, 9, 70, 141], 3), ([1, 77, 9, 26], 35), ([50, 8, 5, 3], 17)] {
        let (geometry, weight) = (Geometry::new(&[1, 1], &[1, 1]), [outputs, input[1], 3, 3]);
        dense_convolution(&trial, &geometry, &input, &weight)?;
    }
    Ok(())
}

#[test]
fn winograd_convolutions_of_volumes_and_groups() -> Result<()> {
    let trial = with_algorithm(own_style()?, Algorithm::Winograd, DType::Float)?;
    for seed in 0..16 {
        let rng = &mut Rng::with_seed(seed);
        let (groups, taps, skipped) = (rng.usize(1..=3), rng.usize(1..=4), seed as usize % 4 / 3);
        let geometry = Geometry::new(&[1; 3][skipped..], &[0; 3].map(|_| rng.usize(..3))[skipped..]).grouped(groups);
        let (inputs, outputs) = (rng.usize(1..=5), rng.usize(1..=6));
        let extent = [taps + rng.usize(..4), rng.usize(3..=9), rng.usize(3..=13)];
        let input = [&[rng.usize(1..=2), groups * inputs], &extent[skipped..]].concat();
        let weight = [&[groups * outputs, inputs], &[taps, 3, 3][skipped..]].concat();
        let output = geometry.output_sizes(&input, &weight)?;
        let make = |sizes: &[usize]| if sizes == weight { random_tensor(sizes, rng) } else { padded(sizes, rng) };
        convolve(&trial, &geometry, [&input, &weight, &output], make)?;
    }
    Ok(())
}

/// One of the blocks that suit a convolution, with four columns if there are such.
fn any_block(op: &Contraction, profile: &Profile) -> Method {
    let Contraction::Convolution(op) = op else { return Method::Estimated };
    let suitable = |columns: usize| {
        let is_suitable = |method: &Method| matches!(method, Method::Direct(block) if block.columns == columns && block.suits(op, profile));
        Rng::with_seed(op.multiply_adds() as u64).choice(Method::all(profile).filter(is_suitable).collect::<Vec<_>>())
    };
    suitable(4).or(suitable(1)).expect("a block of one pixel suits every convolution")
}

/// Each geometry has programs of its own. The list gives the taps, the stride and the dilation along each axis.
fn direct_convolutions_of(dtype: DType, [groups, inputs, outputs]: [usize; 3], axes: &[[usize; 3]]) -> Result<()> {
    let trial = Trial { dtype, method_for: any_block, ..planned(own_style()?, 256)? };
    let [taps, strides, dilation] = [0, 1, 2].map(|setting| axes.iter().map(|axis| axis[setting]).collect::<Dims>());
    let rng = &mut Rng::with_seed(axes.as_flattened().iter().product::<usize>() as u64);
    for is_aligned in [false, true] {
        let padding: Dims = axes.iter().map(|_| rng.usize(..4)).collect();
        let geometry = Geometry::new(&strides, &padding).dilated(&dilation).grouped(groups).cropped();
        let mut extent: Dims =
            axes.iter().map(|[taps, _, dilation]| taps * dilation + rng.usize(..40 / axes.len())).collect();
        extent[axes.len() - 1] = extent[axes.len() - 1].next_multiple_of(if is_aligned { 16 } else { 1 });
        let input = [&[rng.usize(1..=3), groups * inputs], &extent[..]].concat();
        let weight = [&[groups * outputs, inputs], &taps[..]].concat();
        let mut output = geometry.output_sizes(&input, &weight)?;
        output[2] -= usize::from(output[2] > 1 && rng.bool());
        if is_aligned && output[axes.len() + 1] > 4 {
            output[axes.len() + 1] &= !3;
        }
        let make = |sizes: &[usize]| match (sizes == weight, is_aligned) {
            (true, _) => scattered(sizes, rng),
            (false, true) => random_tensor(sizes, rng),
            (false, false) => padded(sizes, rng),
        };
        convolve(&trial, &geometry, [&input, &weight, &output], make)?;
    }
    Ok(())
}

#[test]
fn direct_convolutions() -> Result<()> {
    direct_convolutions_of(DType::Float, [5, 1, 1], &[[3, 2, 1], [3, 2, 1]])?;
    direct_convolutions_of(DType::Float, [2, 3, 5], &[[4, 1, 2], [2, 3, 2]])?;
    direct_convolutions_of(DType::Half, [3, 1, 2], &[[2, 2, 1], [3, 1, 1], [3, 1, 1]])
}

#[test]
#[ignore = "builds hundreds of programs: run it on a GPU and under Oclgrind after changing a direct kernel"]
fn direct_convolutions_of_many_geometries() -> Result<()> {
    direct_convolutions_of(DType::Float, [2, 1, 1], &[[23, 1, 1], [13, 1, 1]])?;
    direct_convolutions_of(DType::Float, [1, 50, 16], &[[3, 1, 1], [3, 1, 1]])?;
    let has_doubles = planned(Style::Gpu, 256)?.profile.has_doubles;
    if !has_doubles {
        report_skip("direct convolutions in doubles (needs doubles)");
    }
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let rank = [2, 2, 1, 3][seed as usize % 4];
        let axes: Vec<_> = (0..rank).map(|_| [rng.usize(1..=12 / rank), rng.usize(1..=4), rng.usize(1..=3)]).collect();
        let channels = [rng.usize(1..=3), [1, 1, 2, 5][rng.usize(..4)], [1, 1, 3, 9][rng.usize(..4)]];
        let is_wide = seed % 5 == 4 && has_doubles;
        direct_convolutions_of(if is_wide { DType::Double } else { DType::Float }, channels, &axes)?;
    }
    Ok(())
}
