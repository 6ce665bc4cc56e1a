//! Tells the recorder of the tensors that pass in and out of a bound function.

use super::{Reply, Value};
use crate::runtime::recorder;

#[cold]
pub fn arguments(values: &[Value]) {
    let (mut has_host_tensor, mut has_device_tensor) = (false, false);
    for value in values {
        match value {
            Value::Tensor(tensor) if tensor.class.is_on_device() => {
                has_device_tensor = true;
                recorder::note_argument(tensor);
            }
            Value::Tensor(_) | Value::Foreign(_) => has_host_tensor = true,
            Value::Storage(storage) if storage.class.is_on_device() => recorder::note_storage(storage),
            Value::List(items) if items.iter().any(|item| !matches!(item, Value::Number(_))) => recorder::give_up(),
            _ => {}
        }
    }
    if has_host_tensor && has_device_tensor {
        recorder::give_up();
    }
}

#[cold]
pub fn reply(given: &Reply) {
    match given {
        Reply::Tensor(tensor) => recorder::note_result(tensor),
        Reply::Many(items) | Reply::List(items) => items.iter().for_each(reply),
        _ => {}
    }
}
