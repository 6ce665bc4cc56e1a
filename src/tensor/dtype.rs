//! Element types, and the arithmetic that is done on each.

pub use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Half,
}

/// The type in which values are computed. A result is rounded, or wraps around, when it is stored in a narrower one.
/// Where two meet, the later of this list is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arithmetic {
    /// 64 bits.
    Integer,
    Float,
    Double,
}

/// Evaluates `$body` with `$T` naming the Rust type of a [`DType`].
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::tensor::with_element!(@arms $dtype, $T, $body;
            Byte u8, Char i8, Short i16, Int i32, Long i64, Float f32, Double f64, Half $crate::tensor::f16)
    };
    (@arms $dtype:expr, $T:ident, $body:expr; $($name:ident $type:ty),+) => {
        match $dtype {
            $($crate::tensor::DType::$name => {
                type $T = $type;
                $body
            })+
        }
    };
}
pub(crate) use with_element;

impl DType {
    pub const ALL: [Self; 8] =
        [Self::Byte, Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double, Self::Half];

    pub fn name(self) -> &'static str {
        ["Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Half"][self as usize]
    }

    pub fn bytes(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    pub const fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Float | Self::Half => Arithmetic::Float,
            Self::Double => Arithmetic::Double,
            _ => Arithmetic::Integer,
        }
    }

    pub const fn is_integer(self) -> bool {
        matches!(self.arithmetic(), Arithmetic::Integer)
    }

    /// The type that holds every value of this type's arithmetic.
    pub fn widened(self) -> Self {
        self.arithmetic().dtype()
    }

    /// It holds every whole number from 0 up to this.
    pub const fn largest_index(self) -> u64 {
        match self {
            Self::Byte => u8::MAX as u64,
            Self::Char => i8::MAX as u64,
            Self::Short => i16::MAX as u64,
            Self::Int => i32::MAX as u64,
            Self::Long => i64::MAX as u64,
            Self::Float => 1 << 24,
            Self::Double => 1 << 53,
            Self::Half => 1 << 11,
        }
    }

    /// The value that an element of this type would hold. Torch converts a scalar argument so before using it.
    pub fn rounded(self, value: f64) -> f64 {
        with_element!(self, T => T::from_real(value).to_real())
    }
}

impl Arithmetic {
    pub const ALL: [Self; 3] = [Self::Integer, Self::Float, Self::Double];

    pub fn dtype(self) -> DType {
        [DType::Long, DType::Float, DType::Double][self as usize]
    }

    /// The bits of a scalar in this type, as a kernel takes it: the first one or two words.
    pub fn encode(self, value: f64) -> [u32; 2] {
        match self {
            Self::Integer => bytemuck::cast(value as i64),
            Self::Float => [(value as f32).to_bits(), 0],
            Self::Double => bytemuck::cast(value),
        }
    }

    /// How many 32-bit words a value takes.
    pub fn words(self) -> usize {
        if self == Self::Float { 1 } else { 2 }
    }
}

/// A stored number. Conversions follow C: fractions are dropped and integers wrap.
pub trait Element: bytemuck::Pod + Default + PartialOrd {
    const DTYPE: DType;
    fn to_real(self) -> f64;
    fn to_integer(self) -> i64;
    fn from_real(value: f64) -> Self;
    fn from_integer(value: i64) -> Self;

    /// Exact between integers, even for longs that a double cannot hold.
    #[inline(always)]
    fn convert<To: Element>(self) -> To {
        if Self::DTYPE as u8 == To::DTYPE as u8 {
            bytemuck::cast(self)
        } else if Self::DTYPE.is_integer() {
            To::from_integer(self.to_integer())
        } else {
            To::from_real(self.to_real())
        }
    }
}

macro_rules! elements {
    ($($name:ident $type:ty, through $wide:ty;)+) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$name;

            #[inline(always)]
            fn to_real(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_integer(self) -> i64 {
                self as i64
            }

            #[inline(always)]
            fn from_real(value: f64) -> Self {
                value as $wide as Self
            }

            #[inline(always)]
            fn from_integer(value: i64) -> Self {
                value as Self
            }
        }
    )+};
}

elements! {
    Byte u8, through i64;
    Char i8, through i64;
    Short i16, through i64;
    Int i32, through i64;
    Long i64, through i64;
    Float f32, through f64;
    Double f64, through f64;
}

/// Halves convert by way of floats, as they do in Torch and on a device.
impl Element for f16 {
    const DTYPE: DType = DType::Half;

    fn to_real(self) -> f64 {
        self.to_f32().into()
    }

    fn to_integer(self) -> i64 {
        self.to_f32() as i64
    }

    fn from_real(value: f64) -> Self {
        Self::from_f32(value as f32)
    }

    fn from_integer(value: i64) -> Self {
        Self::from_f32(value as f32)
    }
}
