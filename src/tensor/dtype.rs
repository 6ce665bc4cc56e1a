//! Element types. Devices hold only `Float`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

/// Evaluates `$body` with `$T` naming the Rust type of a [`DType`].
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::tensor::with_element!(@arms $dtype, $T, $body; Byte u8, Char i8, Short i16, Int i32, Long i64, Float f32, Double f64)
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
    pub const ALL: [Self; 7] = [Self::Byte, Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double];

    pub fn name(self) -> &'static str {
        ["Byte", "Char", "Short", "Int", "Long", "Float", "Double"][self as usize]
    }

    pub fn bytes(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Float | Self::Double)
    }
}

/// A stored number. Conversions follow C: fractions are dropped and integers wrap.
pub trait Element: bytemuck::Pod {
    const DTYPE: DType;
    fn widen(self) -> f64;
    fn narrow(value: f64) -> Self;
}

macro_rules! elements {
    ($($name:ident $type:ty, through $wide:ty;)+) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$name;

            #[inline]
            fn widen(self) -> f64 {
                self as f64
            }

            #[inline]
            fn narrow(value: f64) -> Self {
                value as $wide as Self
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
