//! `cltorch.setMathMode`, and the steps that lua/cltorch/tune.lua takes.

use std::time::Duration;

use super::binding::Scope::{Internal, Module};
use super::binding::{Call, Registry, Reply, Value};
use super::profiling::SWITCH_FORMS;
use crate::codegen::Style;
use crate::codegen::gemm::{MathMode, Preset, Tile, TileClass, is_tuned, presets};
use crate::codegen::method::{is_benchmarking, set_benchmarking};
use crate::error::{Result, ensure, invalid};
use crate::runtime::{self, Device, benchmark, tuning_file};
use crate::tensor::Place;
use crate::tuning::measure;

pub fn register(registry: &mut Registry) {
    registry.add(Module, "setMathMode", "mode:string", |call| MathMode::set(call.text(0).unwrap_or_default()));
    registry.add(Module, "getMathMode", "", |_| Ok(Reply::Text(MathMode::current().name().into())));
    for form in SWITCH_FORMS {
        registry.add(Module, "setBenchmark", form, |call| benchmark_for(call.flag(0), None));
        registry.add(Module, "setBenchmark", &format!("{form} seconds:number"), |call| {
            benchmark_for(call.flag(0), Some(call.number("seconds")?))
        });
    }
    registry.add(Module, "getBenchmark", "", |_| Ok(Reply::Bool(is_benchmarking())));

    registry.add(Internal, "tileCandidates", "", |_| {
        let profile = &current()?.profile;
        let in_use = presets(profile);
        let describe = |kind: &TileClass, tile: Tile| {
            Reply::Record(vec![
                ("kind", Reply::Text(kind.name.into())),
                ("tile", Reply::Text(tile.to_string())),
                ("inUse", Reply::Bool(in_use.iter().any(|preset| preset.tile == tile))),
            ])
        };
        let kinds = TileClass::all(profile).iter();
        Ok(Reply::List(kinds.flat_map(|kind| kind.candidates(profile).map(move |tile| describe(kind, tile))).collect()))
    });
    registry.add(Internal, "measureTile", "tile:string", |call| {
        let device = current()?;
        let measured = measure(device, candidate(device, call.value(0))?)?;
        let figures = [measured.preset.rate.into(), measured.product_gigaflops, measured.convolution_gigaflops];
        Ok(Reply::Many(figures.map(Reply::from).into()))
    });
    registry.add(Internal, "tuningState", "", |_| {
        let profile = &current()?.profile;
        let family = if profile.style == Style::Cpu { "cpu" } else { profile.family.name() };
        Ok(Reply::Many(vec![family.into(), Reply::Bool(is_tuned(profile))]))
    });
    registry.add(Internal, "adoptTiles", "tiles:table rates:table", adopt_tiles);
}

fn benchmark_for(is_on: bool, seconds: Option<f64>) -> Result<()> {
    if let Some(seconds) = seconds {
        let is_in_range = seconds > 0.0 && seconds <= 3600.0;
        ensure!(is_in_range, "the seconds for a shape must be above 0 and at most 3600, not {seconds}");
    }
    benchmark::set_time_a_shape(seconds.map(Duration::from_secs_f64));
    set_benchmarking(is_on);
    Ok(())
}

fn current() -> Result<&'static Device> {
    runtime::device(Place::Device(runtime::current_device()?))
}

fn candidate(device: &Device, name: &Value) -> Result<Tile> {
    let mut tiles = TileClass::all(&device.profile).iter().flat_map(|kind| kind.candidates(&device.profile));
    let is_named = |tile: &Tile| matches!(name, Value::Text(name) if *name == tile.to_string());
    tiles.find(is_named).ok_or_else(|| invalid!("expected the name of a tile that the device allows"))
}

fn adopt_tiles(call: &Call) -> Result<Reply> {
    let device = current()?;
    let preset = |(name, rate): (&Value, &Value)| match *rate {
        Value::Number(rate) => Ok(Preset { tile: candidate(device, name)?, rate: rate as f32 }),
        _ => Err(invalid!("expected a number for each tile")),
    };
    let winners = call.list(0).iter().zip(call.list(1)).map(preset).collect::<Result<Vec<_>>>()?;
    Ok(Reply::Text(tuning_file::save(&device.profile, &winners)?.display().to_string()))
}
