//! Captures, for lua/clnn/replay. Lua knows each by a number, and says when it is done with it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::binding::Scope::Internal;
use super::binding::{Call, Registry, Reply, Value, take_found_tensors};
use crate::error::{Result, invalid};
use crate::runtime::{Capture, capture, current_device, device};
use crate::tensor::{Place, Tensor};

static CAPTURES: Mutex<FxHashMap<usize, Arc<Capture>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(1);

pub fn register(registry: &mut Registry) {
    // With a capture to compare with, only the tensors that it used may be used.
    registry.add(Internal, "startCapture", "tensors:table capture:number?", |call| {
        let expected = call.has("capture").then(|| find(call, "capture")).transpose()?;
        capture::start(tensors(call)?.into_iter(), |number| expected.as_ref().is_none_or(|own| own.uses(number)));
        Ok(())
    });
    registry.add(Internal, "stopCapture", "", |_| {
        capture::stop();
        Ok(())
    });
    registry.add(Internal, "abandonCapture", "", |_| {
        capture::abandon();
        Ok(())
    });
    // Gives the capture, the names of the native functions that it stands for, the number of calls, and whether
    // any was a contraction. It gives nil if they cannot be replayed.
    registry.add(Internal, "finishCapture", "tensors:table keys:table", |call| {
        let Some(capture) = Capture::finish(&tensors(call)?, &keys(call)?) else { return Ok(Reply::Nil) };
        let functions = capture.functions.iter().map(|&name| name.into()).collect();
        let (calls, contracts) = (capture.call_count, capture.has_contraction());
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        CAPTURES.lock().insert(number, Arc::new(capture));
        Ok(Reply::Many(vec![number.into(), Reply::List(functions), calls.into(), contracts.into()]))
    });
    registry.add(Internal, "dropCapture", "capture:number", |call| {
        CAPTURES.lock().remove(&call.count("capture")?);
        Ok(())
    });

    // These two take the tensors that the guards have just found. The first gives those that it has made, or nil.
    registry.add(Internal, "replay", "keys:table capture:number", |call| {
        let tensors = take_found_tensors();
        let made = find(call, "capture")?.replay(&tensors, &keys(call)?)?;
        Ok(made.map_or(Reply::Nil, |made| Reply::List(made.into_iter().map(Reply::from).collect())))
    });
    registry.add(Internal, "endRun", "", |_| {
        device(Place::Device(current_device()?))?.end_run();
        Ok(())
    });
    // A clock that never goes back, which the two hosts' timers do not promise.
    registry.add(Internal, "seconds", "", |_| {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(START.elapsed().as_secs_f64())
    });
    registry.add(Internal, "captureFits", "capture:number", |call| find(call, "capture")?.fits(&take_found_tensors()));
    registry.add(Internal, "forgetFoundTensors", "", |_| {
        take_found_tensors();
        Ok(())
    });
    registry.add(Internal, "compareCaptures", "capture:number other:number", |call| {
        Ok(find(call, "capture")?.difference(&*find(call, "other")?))
    });
}

/// The lock is let go at once: a replay may collect garbage, and so drop other captures.
fn find(call: &Call, name: &str) -> Result<Arc<Capture>> {
    CAPTURES.lock().get(&call.count(name)?).cloned().ok_or_else(|| invalid!("there is no such capture"))
}

fn tensors<'a>(call: &Call<'a>) -> Result<Vec<&'a Arc<Tensor>>> {
    let tensor = |value: &'a Value| value.as_tensor().ok_or_else(|| invalid!("expected a list of tensors"));
    call.list("tensors").iter().map(tensor).collect()
}

fn keys(call: &Call) -> Result<Vec<u64>> {
    call.list("keys").iter().map(|key| key.as_integer().map(|key| key as u64)).collect()
}
