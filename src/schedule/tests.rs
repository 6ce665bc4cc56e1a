//! The planner, on tensors that have no memory and a device that does not exist.

use std::sync::Arc;

use super::{Plan, PlanCache, QueuedContraction, Step, Task, scratch_needs};
use crate::codegen::gemm::TileChoice;
use crate::codegen::map::Node;
use crate::codegen::{GpuFamily, Profile, Style};
use crate::op::{Contraction, Expr, Fold, Gemm, Map, Primitive, Reduce, Signature};
use crate::tensor::DType::{self, Byte, Double, Float, Half, Long};
use crate::tensor::{Arithmetic, Block, Layout, Memory, Place, View};

fn profile() -> Profile {
    let (style, device) = (Style::Gpu, "imaginary".into());
    Profile {
        style,
        family: GpuFamily::Other,
        device,
        compute_units: 40,
        group_limit: 256,
        local_memory: 48 << 10,
        nvidia: None,
        has_doubles: true,
        convolution: None,
    }
}

fn tensor(dtype: DType, sizes: &[usize]) -> View {
    let layout = Layout::dense(sizes, 0).unwrap();
    View::new(Block::new(dtype, Place::Device(0), layout.len(), Memory::None), layout).unwrap()
}

fn map(out: &View, expr: impl Into<Expr>) -> Task {
    Task::Map(Map::new(out.clone(), expr.into()).unwrap())
}

fn contraction(op: Contraction) -> Task {
    let tiles = Arc::new(TileChoice::current(&profile()));
    let (needs, _) = scratch_needs(&op, &profile(), &tiles).unwrap();
    let scratch = needs.iter().map(|(dtype, sizes)| tensor(*dtype, sizes)).collect();
    Task::Contraction(Box::new(QueuedContraction { op, structure: 0, tiles, scratch, kept: None }))
}

fn gemm(out: &View, alpha: f64, a: &View, b: &View) -> Task {
    contraction(Contraction::Gemm(Gemm::new(out, alpha, a, b).unwrap()))
}

fn plan(tasks: &[Task]) -> Arc<Plan> {
    PlanCache::default().plan(tasks, &profile())
}

/// The tasks of each step.
fn order(tasks: &[Task]) -> Vec<Vec<usize>> {
    plan(tasks).0.iter().map(|step| step.tasks().to_vec()).collect()
}

/// Of a plan that is one fused group.
fn values_and_stores(tasks: &[Task]) -> (Vec<Node>, usize) {
    let plan = plan(tasks);
    let [Step::Fused(step)] = &plan.0[..] else { panic!("expected one group, not {:?}", order(tasks)) };
    (step.kernel.fused().values.clone(), step.kernel.fused().stores.len())
}

#[test]
fn maps_fuse_across_a_gemm_that_they_have_nothing_to_do_with() {
    let [x, y, a, b, c] = [(); 5].map(|()| tensor(Float, &[8, 8]));
    assert_eq!(
        order(&[map(&y, x.expr() * 2.0), gemm(&c, 1.0, &a, &b), map(&x, y.expr().tanh())]),
        [vec![0, 2], vec![1]]
    );
    assert_eq!(
        order(&[map(&a, x.expr() * 2.0), gemm(&c, 1.0, &a, &b), map(&x, c.expr().tanh())]),
        [vec![0], vec![1, 2]]
    );
}

#[test]
fn small_products_share_a_launch_across_a_map_that_uses_the_first() {
    let [x, y, a, b, c] = [(); 5].map(|()| tensor(Float, &[8, 8]));
    let (first, activation) = (|| gemm(&c, 1.0, &a, &b), || map(&x, c.expr().tanh()));
    assert_eq!(order(&[first(), activation(), gemm(&y, 1.0, &b, &a)]), [[0, 2, 1]]);
    assert_eq!(order(&[first(), activation(), gemm(&y, 1.0, &x, &a)]), [vec![0, 1], vec![2]]);
}

#[test]
fn a_shifted_read_of_a_result_waits_for_its_group() {
    let (x, y) = (tensor(Float, &[9]), tensor(Float, &[8]));
    let [head, tail] = [0, 1].map(|start| x.narrow(0, start, 8).unwrap());
    assert_eq!(order(&[map(&head, 1.0), map(&y, &tail)]), [[0], [1]]);
    assert_eq!(order(&[map(&head, 1.0), map(&y, &head)]), [[0, 1]]);
}

#[test]
fn casts_fuse_and_a_narrow_result_is_rounded_before_it_is_read() {
    let (x, half, byte, double) = (tensor(Float, &[8]), tensor(Half, &[8]), tensor(Byte, &[8]), tensor(Double, &[8]));
    let (values, stores) = values_and_stores(&[map(&half, &x), map(&byte, &half), map(&double, &byte)]);
    let cast_to = |value: &Node| if let Node::Cast { to, .. } = value { Some(*to) } else { None };
    assert_eq!((values.iter().filter_map(cast_to).collect::<Vec<_>>(), stores), (vec![Half, Long, Byte, Double], 3));
}

#[test]
fn a_float_mask_leaves_long_values_as_integers() {
    let (ids, mask) = (tensor(Long, &[8]), tensor(Float, &[8]));
    let (values, _) = values_and_stores(&[map(&ids, mask.expr().choose(7.0, &ids))]);
    assert!(matches!(values.last(), Some(Node::Apply(Primitive::Choose, Arithmetic::Integer, _))), "{values:?}");
    assert!(values.iter().any(|value| matches!(value, Node::Apply(Primitive::NonZero, Arithmetic::Float, _))));
}

#[test]
fn a_result_that_nothing_can_read_is_not_stored() {
    let (x, y, temporary) = (tensor(Float, &[8]), tensor(Float, &[8]), tensor(Float, &[8]));
    let tasks = [map(&temporary, x.expr() + 1.0), map(&y, temporary.expr().exp())];
    assert_eq!(values_and_stores(&tasks).1, 2);
    drop(temporary);
    assert_eq!(values_and_stores(&tasks).1, 1);
}

#[test]
fn a_plan_serves_other_tensors_and_scalars_but_not_other_types_or_alignments() {
    let mut cache = PlanCache::default();
    let mut plan_for = |dtype: DType, scalar: f64, offset: usize| {
        let [out, b] = [(); 2].map(|()| tensor(dtype, &[8, 8]));
        let a = tensor(dtype, &[80]).with(Layout::dense(&[8, 8], offset).unwrap()).unwrap();
        cache.plan(&[gemm(&out, scalar, &a, &b), map(&out, out.expr() * scalar)], &profile())
    };
    let first = plan_for(Float, 2.0, 0);
    assert!(Arc::ptr_eq(&first, &plan_for(Float, 3.0, 4)));
    assert!(!Arc::ptr_eq(&first, &plan_for(Float, 2.0, 1)));
    assert!(!Arc::ptr_eq(&first, &plan_for(Half, 2.0, 0)));
}

#[test]
fn long_sums_of_halves_are_kept_in_floats() {
    let sum = Reduce::new(Fold::Sum, &tensor(Half, &[1]), &tensor(Half, &[1 << 22])).unwrap();
    let product = gemm(&tensor(Half, &[8, 8]), 1.0, &tensor(Half, &[8, 1 << 16]), &tensor(Half, &[1 << 16, 8]));
    for task in [contraction(Contraction::Reduce(sum)), product] {
        let plan = plan(&[task]);
        let [Step::Lowered { kernels, .. }] = &plan.0[..] else { panic!("it was not lowered") };
        let types: Vec<_> = kernels.iter().map(|kernel| kernel.signature()).collect();
        let from_to = |input, output| Signature { input, output, index: Float };
        assert_eq!(types, [from_to(Half, Float), from_to(Float, Half)]);
    }
}

#[test]
fn a_contraction_without_its_scratch_memory_is_left_to_the_executor() {
    let sum = Reduce::new(Fold::Sum, &tensor(Float, &[1]), &tensor(Float, &[1 << 22])).unwrap();
    let Task::Contraction(mut queued) = contraction(Contraction::Reduce(sum)) else { unreachable!() };
    queued.scratch.clear();
    assert!(matches!(plan(&[Task::Contraction(queued)]).0[..], [Step::Single(0)]));
}

#[test]
fn small_products_share_a_launch_with_their_sum_and_a_bias_gradient() {
    let [x, h, a, b, total] = [(); 5].map(|()| tensor(Float, &[8, 8]));
    let (weight, bias) = (tensor(Float, &[8, 8]), tensor(Float, &[1, 8]));
    let sums = contraction(Contraction::Reduce(Reduce::new(Fold::Sum, &bias, &x).unwrap()));
    let tasks = [gemm(&a, 1.0, &x, &weight), gemm(&b, 1.0, &h, &weight), map(&total, a.expr() + &b), sums];
    assert_eq!(order(&tasks), [[0, 1, 2, 3]]);
    assert_eq!(order(&[gemm(&a, 1.0, &x, &weight), gemm(&b, 1.0, &a, &weight)]), [[0], [1]]);
}

#[test]
fn a_product_reads_the_original_of_a_copy_unless_that_is_overwritten() {
    let [x, copy, weight, out] = [(); 4].map(|()| tensor(Float, &[8, 8]));
    assert_eq!(order(&[map(&copy, &x), gemm(&out, 1.0, &copy, &weight)]), [[0, 1]]);
    assert_eq!(order(&[map(&copy, &x), gemm(&x, 1.0, &copy, &weight)]), [[0], [1]]);
}

/// Too large for a bundle.
fn large<const N: usize>() -> [View; N] {
    [(); N].map(|()| tensor(Float, &[512, 512]))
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
    let sum = contraction(Contraction::Reduce(Reduce::new(Fold::Sum, &total, &input).unwrap()));
    let tasks = [map(&input, x.expr().exp()), sum];
    let is_stored = || match &plan(&tasks).0[..] {
        [Step::Attached(step)] => step.attachment.is_stored,
        _ => panic!("expected one step, not {:?}", order(&tasks)),
    };
    assert!(is_stored());
    drop(input);
    assert!(!is_stored());
}

#[test]
fn a_cell_ends_a_bundle_if_it_reads_whole_slices_of_one_chain() {
    let ([x, weight, gates, other], state) = ([(); 4].map(|()| tensor(Float, &[32, 32])), tensor(Float, &[32, 8]));
    let with_cell = |first: &View, second: usize| {
        let cell = first.narrow(1, 0, 8).unwrap().expr() * gates.narrow(1, second, 8).unwrap();
        order(&[gemm(&gates, 1.0, &x, &weight), gemm(&other, 1.0, &weight, &x), map(&state, cell)])
    };
    assert_eq!(with_cell(&gates, 24), [[0, 1, 2]]);
    assert_eq!(with_cell(&gates, 20), [vec![0, 1], vec![2]]);
    assert_eq!(with_cell(&other, 24), [vec![0, 1], vec![2]]);
}
