//! Questions about a tensor's shape and storage.

use std::sync::Arc;

use super::points::point_value;
use crate::cpu::{self, Cells};
use crate::lua::binding::Scope::{Maths, Method};
use crate::lua::binding::{Registry, Reply};
use crate::runtime;
use crate::tensor::{Layout, Place};

pub fn register(registry: &mut Registry) {
    for name in ["dim", "nDimension"] {
        registry.add(Method, name, "tensor ...", |call| Ok(call.tensor(0).inspect(Layout::rank)));
    }
    for (scope, name) in [(Method, "nElement"), (Maths, "numel")] {
        registry.add(scope, name, "tensor ...", |call| Ok(call.tensor(0).inspect(Layout::len)));
    }
    for (name, part) in [("size", Layout::sizes as fn(&Layout) -> &[usize]), ("stride", Layout::strides)] {
        registry.add(Method, name, "tensor dimension:number ...", move |call| {
            let dim = call.index(1)?;
            call.tensor(0).inspect(|layout| layout.check_dim(dim).map(|()| part(layout)[dim]))
        });
        registry.add(Method, name, "tensor", move |call| {
            Ok(Reply::Sizes(call.tensor(0).inspect(|layout| part(layout).into())))
        });
    }
    registry.add(Method, "storage", "tensor ...", |call| Ok(call.tensor(0).storage()));
    registry.add(Method, "storageOffset", "tensor ...", |call| Ok(call.tensor(0).inspect(Layout::offset) + 1));
    registry.add(Method, "elementSize", "...", |call| Ok(call.class.dtype().bytes()));
    registry.add(Method, "isContiguous", "tensor ...", |call| Ok(call.tensor(0).inspect(Layout::is_contiguous)));
    registry.add(Method, "isSameSizeAs", "tensor operand ...", |call| {
        Ok(call.tensor(0).layout().sizes() == call.tensor(1).layout().sizes())
    });
    registry.add(Method, "isSize", "tensor longs ...", |call| {
        Ok(call.tensor(0).layout().sizes().iter().map(|&size| size as i64).eq(call.integers(1)?))
    });
    registry.add(Method, "isSetTo", "tensor peer ...", |call| {
        let ((storage, layout), (other_storage, other_layout)) = (call.tensor(0).parts(), call.tensor(1).parts());
        Ok(storage.zip(other_storage).is_some_and(|(a, b)| Arc::ptr_eq(&a, &b)) && layout == other_layout)
    });
    registry.add(Method, "getDevice", "tensor", |call| {
        Ok(if let Some(Place::Device(index)) = call.tensor(0).place() { index + 1 } else { 0 })
    });
    registry.add(Method, "totable", "tensor ...", |call| {
        let view = if call.tensor(0).is_point() { point_value(call.tensor(0))? } else { call.view(0)? };
        Ok(Reply::Numbers(view.sizes().into(), runtime::download(&view)?))
    });
    registry.add(Method, "__replaceNaNs", "tensor", |call| cpu::replace_nans(&call.view(0)?));
    // The address of the first element on the host; lua/clcore/methods/conversions.lua makes `data` of it.
    registry.add(Method, "__address", "tensor", |call| {
        let view = call.view(0)?;
        Ok(Some(Cells::of(&view)?.address(view.offset()).addr()).filter(|_| view.block().len > 0))
    });
}
