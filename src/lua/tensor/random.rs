//! Random fills on the device. Each takes a key first, which lua/cltorch/random.lua supplies.

use crate::cpu::twister::{Distribution, Twister};
use crate::error::Result;
use crate::lua::binding::Scope::{Internal, Keyed};
use crate::lua::binding::{Call, Registry, Reply};
use crate::math::pointwise::check_counts;
use crate::math::random::{DISTRIBUTIONS, integers, key, multinomial, permutation};
use crate::op::Expr;
use crate::tensor::{DType, Place};
use crate::{cpu, runtime};

pub fn register(registry: &mut Registry) {
    registry.add(Internal, "randomKey", "seed:number draw:number", |call| {
        Ok(key(call.number(0)?.to_bits(), call.count(1)? as u64))
    });
    for &(name, parameters, sample) in DISTRIBUTIONS {
        let slot = |(name, default): &(&str, f64)| format!(" {name}:number{}", if default.is_nan() { "" } else { "?" });
        let form = format!("key:number tensor{}", parameters.iter().map(slot).collect::<String>());
        registry.add(Keyed, name, &form, move |call| {
            let given: Vec<_> = parameters.iter().map(|&(name, default)| call.number_or(name, default)).collect();
            fill(call, sample(key_of(call)?, &given)?)
        });
    }
    registry.add(Keyed, "bernoulli", "key:number tensor p:operand", |call| {
        let (x, chances) = (call.view("tensor")?, call.view("p")?);
        check_counts(&x, &chances)?;
        fill(call, Expr::random(key_of(call)?).less(chances.moved(DType::Float, x.place())?))
    });
    registry.add(Keyed, "random", "key:number tensor first:number? second:number?", |call| {
        let (low, high) = match (call.has("first"), call.has("second")) {
            (_, true) => (call.integer("first")?, call.integer("second")?),
            (true, false) => (1, call.integer("first")?),
            (false, false) => (0, default_limit(call.class.dtype())),
        };
        fill(call, integers(key_of(call)?, low, high, call.class.dtype())?)
    });
    registry.add(
        Internal,
        "drawByTwister",
        "state:operand result:operand isNormal:bool number number",
        draw_by_twister,
    );
    registry.add(Keyed, "randperm", "key:number out count:number", |call| {
        permutation(call.tensor("out"), call.count("count")?, key_of(call)?)
    });
    registry.add(Keyed, "multinomial", "key:number indices weights:tensor count:number replace:bool?", |call| {
        let (weights, count) = (call.view("weights")?, call.count("count")?);
        multinomial(call.tensor("indices"), &weights, count, call.flag("replace"), key_of(call)?)
    });
}

/// Fills a tensor anywhere, and advances the bytes of `torch.getRNGState()`. Gives false if it does not know their layout.
fn draw_by_twister(call: &Call) -> Result<bool> {
    let (state, result, first, second) = (call.view("state")?, call.view("result")?, call.number(3)?, call.number(4)?);
    let Some(mut twister) = Twister::restore(&cpu::read::<u8>(&state)?) else { return Ok(false) };
    let distribution = if call.flag("isNormal") {
        Distribution::Normal { mean: first, deviation: second }
    } else {
        Distribution::Uniform { from: first, to: second }
    };
    if result.place() == Place::Host {
        result.write_densely(false, &[], |dense| {
            twister.fill(cpu::Cells::of(dense)?.part(dense.offset(), dense.len()), distribution);
            Ok(())
        })?;
    } else {
        runtime::send(&result, |_, piece| {
            twister.fill(piece, distribution);
            Ok(())
        })?;
    }
    cpu::write(&state, twister.save()).map(|()| true)
}

/// The largest value of `random()` with no bounds.
fn default_limit(dtype: DType) -> i64 {
    let limit = dtype.largest_index().min(1 << 53) as i64;
    if dtype.is_integer() && dtype != DType::Long { limit } else { limit - 1 }
}

fn key_of(call: &Call) -> Result<u64> {
    call.integer("key").map(|key| key as u64)
}

fn fill(call: &Call, samples: Expr) -> Result<Reply> {
    call.view("tensor")?.assign(samples).map(|()| Reply::Argument(1))
}
