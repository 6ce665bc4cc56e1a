//! Which tensor holds each of HDF5's number types, and the other way round.

use anyhow::{Result, bail};
use hdf5_reader::{ByteOrder, Datatype, H5Type};

pub const NATIVE_ORDER: ByteOrder =
    if cfg!(target_endian = "big") { ByteOrder::BigEndian } else { ByteOrder::LittleEndian };

#[derive(Clone, Copy)]
pub struct Numbers {
    /// As in a tensor class's name. An unsigned integer has the element of its width.
    pub element: &'static str,
    pub is_unsigned: bool,
    /// Bytes in the file.
    pub width: usize,
    order: ByteOrder,
}

impl Numbers {
    pub fn of(datatype: &Datatype) -> Result<Self> {
        let (element, is_unsigned, size, order) = match *datatype {
            // h5py's booleans are an enum.
            Datatype::Enum { ref base, .. } => return Self::of(base),
            Datatype::FixedPoint { size: size @ (1 | 2 | 4 | 8), signed, byte_order } => {
                let element = ["Char", "Short", "Int", "Long"][size.ilog2() as usize];
                (if size == 1 && !signed { "Byte" } else { element }, !signed, size, byte_order)
            }
            Datatype::FloatingPoint { size: size @ (2 | 4 | 8), byte_order } => {
                (if size == 8 { "Double" } else { "Float" }, false, size, byte_order)
            }
            Datatype::Compound { .. } => bail!("it has a compound type, which no tensor can hold"),
            _ => bail!("no tensor can hold its type, {datatype:?}"),
        };
        Ok(Self { element, is_unsigned, width: size.into(), order })
    }

    /// `bytes` are a tensor's, and start with `count` numbers as the file has them. Makes them the tensor's elements.
    pub fn decode(self, bytes: &mut [u8], count: usize) {
        if self.order != NATIVE_ORDER {
            bytes[..count * self.width].chunks_exact_mut(self.width).for_each(<[u8]>::reverse);
        }
        if (self.element, self.width) == ("Float", 2) {
            for i in (0..count).rev() {
                let value = widen_half(u16::from_ne_bytes([bytes[2 * i], bytes[2 * i + 1]]));
                bytes[4 * i..][..4].copy_from_slice(&value.to_ne_bytes());
            }
        }
    }
}

fn widen_half(bits: u16) -> f32 {
    let (sign, shifted) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff) << 13);
    if bits & 0x7c00 == 0x7c00 {
        return f32::from_bits(sign | 0x7f80_0000 | shifted);
    }
    // The exponents' biases differ by 112.
    f32::from_bits(sign | shifted) * 2f32.powi(112)
}

pub fn datatype_of(element: &str) -> Result<Datatype> {
    let integer = |size, signed| Datatype::FixedPoint { size, signed, byte_order: NATIVE_ORDER };
    let float = |size| Datatype::FloatingPoint { size, byte_order: NATIVE_ORDER };
    Ok(match element {
        "Byte" => integer(1, false),
        "Char" => integer(1, true),
        "Short" => integer(2, true),
        "Int" => integer(4, true),
        "Long" => integer(8, true),
        "Float" => float(4),
        "Double" => float(8),
        _ => bail!("a {element}Tensor cannot be written"),
    })
}

/// An element as the file has it, whatever its type.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Raw<const WIDTH: usize>(pub [u8; WIDTH]);

impl<const WIDTH: usize> H5Type for Raw<WIDTH> {
    fn hdf5_type() -> Datatype {
        Datatype::Opaque { size: WIDTH as u32, tag: String::new() }
    }

    fn from_bytes(bytes: &[u8], _: &Datatype) -> hdf5_reader::error::Result<Self> {
        Ok(Self(std::array::from_fn(|i| bytes[i])))
    }

    fn element_size(_: &Datatype) -> usize {
        WIDTH
    }

    fn native_copy_compatible(_: &Datatype) -> bool {
        true
    }
}
