//! Argument forms, such as `"out src scale:number? tensor"`.
//!
//! A form is a list of slots, each `kind` or `name:kind`. A trailing `?` makes a slot optional, and `|nil` lets nil
//! stand in it. A slot is found by its position in the form, or by its name, which defaults to its kind.
//!
//! | Kind | Takes |
//! |---|---|
//! | `out` | the result, a tensor of the function's class; a new one if left out |
//! | `indices`, `mask` | a result of any class; if left out, a new ClTensor, or on the host a Long or ByteTensor |
//! | `src` | a tensor of the class; a method may leave it out, and then works in place on its `out` |
//! | `tensor`, `storage` | one of the class |
//! | `operand` | a tensor of any class, such as an index or a mask |
//! | `longs` | a LongStorage |
//! | `sizes` | a LongStorage, or all the numbers that follow |
//! | `number`, `bool`, `string`, `table`, `any` | those |

use smallvec::SmallVec;

use super::Value;
use crate::tensor::{Class, DType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Out,
    Indices,
    Mask,
    Src,
    Tensor,
    Storage,
    Operand,
    Longs,
    Sizes,
    Number,
    Bool,
    Text,
    Table,
    Any,
}

const KINDS: [(&str, Kind); 14] = [
    ("out", Kind::Out),
    ("indices", Kind::Indices),
    ("mask", Kind::Mask),
    ("src", Kind::Src),
    ("tensor", Kind::Tensor),
    ("storage", Kind::Storage),
    ("operand", Kind::Operand),
    ("longs", Kind::Longs),
    ("sizes", Kind::Sizes),
    ("number", Kind::Number),
    ("bool", Kind::Bool),
    ("string", Kind::Text),
    ("table", Kind::Table),
    ("any", Kind::Any),
];

impl Kind {
    pub fn is_result(self) -> bool {
        matches!(self, Self::Out | Self::Indices | Self::Mask)
    }

    fn accepts(self, value: &Value, class: Class) -> bool {
        match (self, value) {
            (Self::Out | Self::Src | Self::Tensor, Value::Tensor(tensor)) => tensor.class == class,
            (Self::Indices | Self::Mask | Self::Operand, Value::Tensor(_) | Value::Foreign(_)) => true,
            (Self::Storage, Value::Storage(storage)) => storage.class == class,
            (Self::Longs | Self::Sizes, Value::Storage(storage)) => storage.class == Class::Host(DType::Long),
            (Self::Number | Self::Sizes, Value::Number(_)) => true,
            (Self::Bool, Value::Bool(_)) | (Self::Text, Value::Text(_)) | (Self::Table, Value::List(_)) => true,
            (kind, _) => kind == Self::Any,
        }
    }
}

pub struct Slot {
    pub name: String,
    pub kind: Kind,
    is_optional: bool,
    takes_nil: bool,
}

pub struct Form(pub Vec<Slot>);

/// For each slot, the position of its first argument.
pub type Binding = SmallVec<[Option<u16>; 12]>;

impl Form {
    /// # Panics
    /// On a kind that does not exist, as soon as the module loads.
    pub fn parse(text: &str, is_method: bool) -> Self {
        let works_in_place = is_method && text.split_whitespace().any(|slot| slot.ends_with("src"));
        let slot = |text: &str| {
            let (is_marked, takes_nil) = (text.ends_with('?'), text.ends_with("|nil"));
            let text = text.trim_end_matches('?').trim_end_matches("|nil");
            let (name, kind) = text.split_once(':').unwrap_or((text, text));
            let &(_, kind) = KINDS.iter().find(|known| known.0 == kind).unwrap_or_else(|| panic!("no kind '{kind}'"));
            let is_optional = is_marked || if works_in_place { kind == Kind::Src } else { kind.is_result() };
            Slot { name: name.to_owned(), kind, is_optional, takes_nil: takes_nil || kind == Kind::Any }
        };
        Self(text.split_whitespace().map(slot).collect())
    }

    /// Earlier optional slots are filled first. Nils at the end count as left out.
    pub fn bind(&self, values: &[Value], class: Class, binding: &mut Binding) -> bool {
        binding.clear();
        self.bind_from(values, 0, class, binding)
    }

    fn bind_from(&self, values: &[Value], next: usize, class: Class, binding: &mut Binding) -> bool {
        let rest = values.get(next..).unwrap_or_default();
        let Some(slot) = self.0.get(binding.len()) else { return rest.iter().all(|value| matches!(value, Value::Nil)) };
        let mut attempt = |position: Option<usize>, taken: usize| {
            binding.push(position.map(|position| position as u16));
            self.bind_from(values, next + taken, class, binding) || binding.pop().is_none()
        };
        let taken = match rest.first() {
            None | Some(Value::Nil) if slot.takes_nil || (slot.is_optional && !slot.kind.is_result()) => {
                return attempt(None, 1);
            }
            Some(Value::Number(_)) if slot.kind == Kind::Sizes => {
                rest.iter().take_while(|value| matches!(value, Value::Number(_))).count()
            }
            value => value.is_some_and(|value| slot.kind.accepts(value, class)).into(),
        };
        (taken > 0 && attempt(Some(next), taken)) || (slot.is_optional && attempt(None, 0))
    }

    /// As an error message shows it.
    pub fn describe(&self, class: Class) -> String {
        let slot = |slot: &Slot| {
            let kind = match slot.kind {
                Kind::Out | Kind::Src | Kind::Tensor => format!("{}Tensor", class.name()),
                Kind::Indices | Kind::Mask | Kind::Operand => "any tensor".to_owned(),
                Kind::Storage => format!("{}Storage", class.name()),
                Kind::Longs => "LongStorage".to_owned(),
                kind => KINDS[kind as usize].0.to_owned(),
            };
            let is_plain = slot.name == KINDS[slot.kind as usize].0 && !slot.kind.is_result();
            let text = if is_plain { kind } else { format!("{}: {kind}", slot.name) };
            if slot.is_optional || slot.takes_nil { format!("[{text}]") } else { text }
        };
        self.0.iter().map(slot).collect::<Vec<_>>().join(", ")
    }
}
