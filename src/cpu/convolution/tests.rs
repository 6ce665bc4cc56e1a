//! Each method against the definition, on random geometries.

use fastrand::Rng;

use super::*;
use crate::cpu::{parallel, write};
use crate::op::Geometry;

/// Values from -1 to 1. Now and then the view is not contiguous.
fn random(dtype: DType, sizes: &[usize], rng: &mut Rng) -> View {
    let (len, last) = (sizes.iter().product::<usize>(), sizes.len() - 1);
    let mut stored = sizes.to_vec();
    let swapped = if rng.u8(..4) == 0 { rng.usize(..=last) } else { last };
    stored.swap(swapped, last);
    let view = scratch(dtype, &[len + 1]).unwrap().narrow(0, 1, len).unwrap().reshape(&stored).unwrap();
    write(&view, (0..len).map(|_| 2.0 * rng.f32() - 1.0).collect()).unwrap();
    view.transpose(swapped, last).unwrap()
}

fn passes(dtype: DType, geometry: &Geometry, input: &[usize], weight: &[usize], rng: &mut Rng) -> Vec<Convolution> {
    let Ok(mut output) = geometry.output_sizes(input, weight) else { return Vec::new() };
    if geometry.cropped {
        output[2] = output[2].div_ceil(2);
    }
    let (x, w, y) = (random(dtype, input, rng), random(dtype, weight, rng), random(dtype, &output, rng));
    let biases = [output[1], input[1]].map(|planes| rng.bool().then(|| random(dtype, &[planes], rng)));
    vec![
        Convolution::forward(&y, &x, &w, geometry).unwrap().biased(biases[0].as_ref()).unwrap(),
        Convolution::grad_input(&x, &y, &w, geometry).unwrap().biased(biases[1].as_ref()).unwrap(),
        Convolution::grad_weight(&w, 0.5, &x, &y, geometry).unwrap(),
    ]
}

/// The result, which is then put back as it was.
fn outcome(op: &Convolution, compute: impl FnOnce() -> Result<()>) -> Vec<f64> {
    let before = read::<f64>(op.result()).unwrap();
    compute().unwrap();
    let after = read::<f64>(op.result()).unwrap();
    write(op.result(), before).unwrap();
    after
}

fn check<T: Float>(op: &Convolution, tolerance: f64) {
    let (shape, expected) = (Shape::of(op), outcome(op, || definition::convolve::<f64>(op)));
    let largest = expected.iter().fold(1.0, |largest: f64, value| largest.max(value.abs()));
    for method in [Method::Product, Method::Direct, Method::Winograd] {
        let [alone, shared] = [1, 2].map(|threads| {
            parallel::set_thread_count(threads);
            outcome(op, || run::<T>(op, &shape, method))
        });
        let agrees = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * largest;
        assert!(alone.iter().zip(&expected).all(agrees), "{method:?}, {:?}, {shape:?}", op.pass);
        assert!(alone == shared, "threads change {method:?}, {:?}, {shape:?}", op.pass);
    }
}

#[test]
fn any_geometry() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..400 {
        let (rank, groups) = (rng.usize(1..=3), rng.usize(1..=3));
        let mut list = |range: std::ops::Range<usize>| (0..rank).map(|_| rng.usize(range.clone())).collect::<Vec<_>>();
        let geometry = Geometry::new(&list(1..5), &list(0..5)).dilated(&list(1..4)).grouped(groups);
        let (extent, kernel) = (list(1..[0, 400, 24, 9][rank]), list(1..5));
        let geometry = if rng.u8(..5) == 0 { geometry.cropped() } else { geometry };
        let (inputs, outputs) = (rng.usize(1..4), rng.usize(1..4));
        let input = [vec![rng.usize(1..4), groups * inputs], extent].concat();
        for op in passes(DType::Double, &geometry, &input, &[vec![groups * outputs, inputs], kernel].concat(), &mut rng)
        {
            check::<f64>(&op, 1e-13);
        }
    }
}

#[test]
fn sizes_that_take_several_pieces() {
    let mut rng = Rng::with_seed(2);
    let cases: [(&[usize], &[usize], usize, usize); 9] = [
        (&[2, 19, 37, 41], &[21, 19, 3, 3], 1, 1),
        (&[3, 70, 6, 5], &[67, 70, 3, 3], 1, 0),
        (&[1, 2, 95, 97], &[3, 2, 3, 3], 1, 3),
        (&[1, 40, 3, 3], &[530, 40, 3, 3], 1, 1),
        (&[1, 3, 301, 290], &[2, 3, 3, 2], 2, 1),
        (&[9, 36, 19, 19], &[36, 1, 3, 3], 2, 1),
        (&[70, 300, 2, 2], &[10, 150, 1, 1], 1, 0),
        (&[2, 3, 40001], &[2, 3, 3], 1, 2),
        (&[1, 2, 21, 40, 50], &[2, 2, 2, 2, 2], 1, 1),
    ];
    for (input, weight, stride, padding) in cases {
        let rank = input.len() - 2;
        let geometry = Geometry::new(&[stride; 3][..rank], &[padding; 3][..rank]).grouped(input[1] / weight[1]);
        passes(DType::Float, &geometry, input, weight, &mut rng).iter().for_each(|op| check::<f32>(op, 2e-5));
    }
}

#[test]
fn frames_of_features() {
    let mut rng = Rng::with_seed(4);
    for (samples, taps, stride) in [(1, 1, 1), (3, 4, 1), (2, 5, 2), (2, 2, 3)] {
        for mut op in passes(DType::Double, &Geometry::new(&[stride], &[0]), &[samples, 6, 60], &[5, 6, taps], &mut rng)
        {
            for view in [&mut op.input, &mut op.weight, &mut op.output] {
                let frames = view.transpose(1, 2).unwrap();
                let copy = scratch(DType::Double, frames.sizes()).unwrap();
                write(&copy, read::<f64>(&frames).unwrap()).unwrap();
                *view = copy.transpose(1, 2).unwrap();
            }
            assert!(frames::applies(&op));
            let (found, expected) = (outcome(&op, || op.compute()), outcome(&op, || definition::convolve::<f64>(&op)));
            assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
        }
    }
}

#[test]
fn a_nan_reaches_only_the_results_that_read_it() {
    let mut rng = Rng::with_seed(3);
    for op in &passes(DType::Float, &Geometry::new(&[1, 1], &[1, 1]), &[1, 4, 9, 9], &[4, 4, 3, 3], &mut rng)[..2] {
        let source = op.factors()[0];
        Cells::of(source).unwrap().set(source.offset() + source.distance(40), f64::NAN);
        for method in [Method::Product, Method::Direct, Method::Winograd] {
            let results = outcome(op, || run::<f32>(op, &Shape::of(op), method));
            assert_eq!(results.iter().filter(|value| value.is_nan()).count(), 4 * 9, "{method:?}");
        }
    }
}
