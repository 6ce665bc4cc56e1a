//! Makes tensors of the little-endian numbers in a file. A type that Torch lacks becomes the next that holds it.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, pod_read_unaligned};
use mlua::Lua;
use safetensors::Dtype;

use crate::tensor::{Element, Tensor};

/// Torch's element types, each with its name in safetensors and in NumPy.
pub const TYPES: [(&str, Dtype, &str); 8] = [
    ("Byte", Dtype::U8, "u1"),
    ("Char", Dtype::I8, "i1"),
    ("Short", Dtype::I16, "i2"),
    ("Int", Dtype::I32, "i4"),
    ("Long", Dtype::I64, "i8"),
    ("Half", Dtype::F16, "f2"),
    ("Float", Dtype::F32, "f4"),
    ("Double", Dtype::F64, "f8"),
];

/// A tensor's type in safetensors and in NumPy, and its shape. Torch's empty tensor has the shape `[0]`.
pub fn describe(tensor: &Tensor) -> Result<(Dtype, &'static str, Vec<usize>)> {
    let (_, dtype, numpy) = TYPES.iter().find(|row| row.0 == tensor.element).context("expected a host tensor")?;
    Ok((*dtype, numpy, if tensor.sizes.is_empty() { vec![0] } else { tensor.sizes.clone() }))
}

fn widen<From: Pod, To: Element>(
    lua: &Lua,
    sizes: &[usize],
    bytes: &[u8],
    convert: impl Fn(From) -> Option<To>,
) -> Result<Tensor> {
    let mut tensor = Tensor::new(lua, To::NAME, sizes)?;
    for (value, bytes) in tensor.values_mut()?.iter_mut().zip(bytes.chunks_exact(size_of::<From>())) {
        *value = convert(pod_read_unaligned(bytes)).context("a number is too large for a LongTensor")?;
    }
    Ok(tensor)
}

/// `bytes` must hold exactly the elements of `shape`. A scalar becomes a vector of one.
pub fn tensor(lua: &Lua, dtype: Dtype, shape: &[usize], bytes: &[u8]) -> Result<Tensor> {
    let sizes = match shape {
        [] => &[1],
        _ if bytes.is_empty() => &[][..],
        _ => shape,
    };
    let element = match dtype {
        Dtype::BF16 => return widen(lua, sizes, bytes, |bits: u16| Some(f32::from_bits(u32::from(bits) << 16))),
        Dtype::U16 => return widen(lua, sizes, bytes, |number: u16| Some(i32::from(number))),
        Dtype::U32 => return widen(lua, sizes, bytes, |number: u32| Some(i64::from(number))),
        Dtype::U64 => return widen(lua, sizes, bytes, |number: u64| i64::try_from(number).ok()),
        Dtype::BOOL => "Byte",
        _ => match TYPES.iter().find(|row| row.1 == dtype) {
            Some(row) => row.0,
            None => bail!("Torch has no tensor for the type {dtype}"),
        },
    };
    let mut tensor = Tensor::new(lua, element, sizes)?;
    ensure!(tensor.bytes().len() == bytes.len(), "this Torch's {element}Tensor does not hold the type {dtype}");
    tensor.bytes_mut().copy_from_slice(bytes);
    Ok(tensor)
}
