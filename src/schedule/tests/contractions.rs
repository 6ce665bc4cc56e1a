//! The passes over contractions: addends, epilogues, bundles and batches.

use super::*;
use crate::codegen::map::Handover;
use crate::op::Signature;
use crate::tensor::DType::Half;

#[test]
fn a_fill_or_a_copy_becomes_the_addend_of_a_product() {
    let ([a, b, out, other], bias) = (large(), tensor(Float, &[512]));
    let addend_strides = |setup: Task| match &units(&[setup, accumulate(&out, &a, &b)])[..] {
        [(Unit::Contraction(lowered), _)] => match lowered.op() {
            Contraction::Gemm(gemm) => gemm.c.as_ref().map(|c| [c.stride(1), c.stride(2)]),
            _ => unreachable!(),
        },
        _ => panic!("nothing was folded"),
    };
    assert_eq!(addend_strides(map(&out, 0.0)), None);
    assert_eq!(addend_strides(map(&out, bias.along(1, &[512, 512]).unwrap())), Some([0, 1]));
    // The copy's source changes before the product can run.
    let tasks = [map(&out, &other), gemm(&other, 1.0, &a, &a), accumulate(&out, &other, &b)];
    assert_eq!(order(&tasks), [[0], [1], [2]]);
}

#[test]
fn long_sums_of_halves_are_kept_in_floats() {
    let product = gemm(&tensor(Half, &[8, 8]), 1.0, &tensor(Half, &[8, 1 << 16]), &tensor(Half, &[1 << 16, 8]));
    for task in [sum(&tensor(Half, &[1]), &tensor(Half, &[1 << 22])), product] {
        let [(Unit::Contraction(lowered), _)] = &units(&[task])[..] else { panic!("it was not lowered") };
        let types: Vec<_> = lowered.launches.kernels.iter().map(|kernel| kernel.signature()).collect();
        let from_to = |input, output| Signature { input, output, index: Float };
        assert_eq!(types, [from_to(Half, Float), from_to(Float, Half)]);
    }
}

#[test]
fn a_contraction_without_its_scratch_memory_is_left_to_the_executor() {
    let mut task = sum(&tensor(Float, &[1]), &tensor(Float, &[1 << 22]));
    let Task::Operation(Operation::Contraction(queued)) = &mut task else { unreachable!() };
    queued.scratch.clear();
    assert!(matches!(units(&[task])[..], [(Unit::Single(_), _)]));
}

#[test]
fn gradients_of_weights_and_biases_share_a_launch_unless_they_depend_on_one_another() {
    let ([x, gradient, first, second], bias) = (matrices([8, 8]), tensor(Float, &[1, 8]));
    let turned = gradient.transpose(0, 1).unwrap();
    let tasks = [accumulate(&first, &turned, &x), sum(&bias, &gradient), accumulate(&second, &turned, &x)];
    assert_eq!(order(&tasks), [[0, 1, 2]]);
    assert_eq!(order(&[accumulate(&first, &turned, &x), accumulate(&first, &turned, &x)]), [[0], [1]]);
}

#[test]
fn column_sums_run_in_a_bundle_even_alone() {
    let ([x], bias) = (matrices([8, 8]), tensor(Float, &[1, 8]));
    assert!(matches!(
        units(&[map(&x, x.expr().exp()), sum(&bias, &x)])[..],
        [(Unit::Group(_), _), (Unit::Bundle(_), _)]
    ));
}

#[test]
fn a_map_becomes_the_epilogue_of_a_product_even_past_unrelated_work() {
    let [a, b, out, other] = large();
    assert_eq!(order(&[gemm(&out, 1.0, &a, &b), map(&out, out.expr().tanh())]), [[0, 1]]);
    let tasks = [gemm(&out, 1.0, &a, &b), gemm(&other, 1.0, &b, &a), map(&out, out.expr() * &a)];
    assert_eq!(order(&tasks), [vec![0, 2], vec![1]]);
    let tasks = [gemm(&out, 1.0, &a, &b), gemm(&other, 1.0, &out, &a), map(&out, out.expr().tanh())];
    assert_eq!(order(&tasks), [[0], [1], [2]]);
}

#[test]
fn a_product_waits_for_what_its_epilogue_needs() {
    let ([a, b, out], factors) = (large(), tensor(Float, &[512]));
    let scaled = out.expr() * factors.along(0, out.sizes()).unwrap();
    let tasks = [gemm(&out, 1.0, &a, &b), map(&factors, factors.expr().sqrt()), map(&out, scaled)];
    assert_eq!(order(&tasks), [vec![1], vec![0, 2]]);
}

#[test]
fn an_epilogue_neither_overwrites_a_factor_nor_reads_other_positions() {
    let [a, b, out, other] = large();
    assert_eq!(order(&[gemm(&out, 1.0, &a, &b), map(&a, out.expr().tanh())]), [[0], [1]]);
    assert_eq!(order(&[gemm(&out, 1.0, &a, &b), map(&other, out.expr() + out.transpose(0, 1).unwrap())]), [[0], [1]]);
}

#[test]
fn a_reduction_computes_its_input_and_stores_it_only_for_other_readers() {
    let ([x, input], total) = (large(), tensor(Float, &[1, 1]));
    let tasks = [map(&input, x.expr().exp()), sum(&total, &input)];
    let is_stored = || match &units(&tasks)[..] {
        [(Unit::Epilogue(_, _, Handover::Input { is_stored, .. }), _)] => *is_stored,
        _ => panic!("expected one step, not {:?}", order(&tasks)),
    };
    assert!(is_stored());
    drop(input);
    assert!(!is_stored());
}

/// A map that multiplies `count` slices of the columns of `gates`.
fn cell(state: &View, gates: &View, count: usize) -> Task {
    let width = gates.size(1) / count;
    let slices = (0..count).map(|slice| gates.narrow(1, slice * width, width).unwrap().expr());
    map(state, slices.reduce(|product, slice| product * slice).unwrap())
}

#[test]
fn a_cell_over_slices_of_the_columns_runs_after_the_stores_of_their_product() {
    let handover = |width: usize, count: usize| {
        let ([x], weights) = (large(), tensor(Float, &[512, count * width]));
        let (gates, state) = (tensor(Float, &[512, count * width]), tensor(Float, &[512, width]));
        match &units(&[gemm(&gates, 1.0, &x, &weights), cell(&state, &gates, count)])[..] {
            [(Unit::Epilogue(_, _, handover), _)] => Some(*handover),
            _ => None,
        }
    };
    assert_eq!(handover(256, 4), Some(Handover::AfterStore { slices: 4, run: 16 }));
    assert_eq!(handover(500, 2), Some(Handover::AfterStore { slices: 2, run: 4 }));
    // No block has equal shares of three slices, and these weights are read four columns at a time.
    assert_eq!((handover(256, 3), handover(250, 4)), (None, None));
}

#[test]
fn a_cell_stays_apart_if_it_reads_across_slices_or_rows() {
    let ([x, weights, gates], state) = (large(), tensor(Float, &[512, 256]));
    let upper_half = gates.narrow(0, 0, 256).unwrap().reshape(&[512, 256]).unwrap();
    for other in [gates.narrow(1, 128, 256).unwrap(), upper_half] {
        let product = gates.narrow(1, 0, 256).unwrap().expr() * other;
        assert_eq!(order(&[gemm(&gates, 1.0, &x, &weights), map(&state, product)]), [[0], [1]]);
    }
}

#[test]
fn a_map_that_expands_the_result_of_a_product_stays_apart() {
    let ([a, b, out], copies) = (large(), tensor(Float, &[512, 512, 3]));
    for side in [64, 512] {
        let [a, out, copies] = [&a, &out, &copies].map(|view| view.narrow(0, 0, side).unwrap());
        let expanded = out.reshape(&[side, 512, 1]).unwrap().expand(copies.sizes()).unwrap();
        assert_eq!(order(&[gemm(&out, 1.0, &a, &b), map(&copies, expanded.expr().tanh())]), [[0], [1]]);
    }
}

#[test]
fn products_of_the_same_sizes_share_a_launch_unless_they_depend_on_one_another() {
    let [a, b, c, first, second, third] = large();
    let tasks = [gemm(&first, 1.0, &a, &b), gemm(&second, 2.0, &first, &b), gemm(&third, 3.0, &c, &a)];
    assert_eq!(order(&tasks), [vec![0, 2], vec![1]]);
    let tasks = [gemm(&first, 1.0, &a, &b), gemm(&second, 1.0, &a.transpose(0, 1).unwrap(), &b)];
    assert_eq!(order(&tasks), [[0], [1]]);
    let five = large::<5>().map(|out| gemm(&out, 1.0, &a, &b));
    assert_eq!(order(&five), [vec![0, 1, 2, 3], vec![4]]);
}
