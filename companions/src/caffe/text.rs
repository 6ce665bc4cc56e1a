//! A prototxt as Lua tables. It is read without a schema, since every fork of Caffe has added fields of its own.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use buffa::text::{ScalarKind, Token, TokenKind, Tokenizer, unescape};
use mlua::{Lua, Table, Value};

use crate::binding::lua_error;

/// A ResNet of a thousand layers takes a thirtieth of this.
const MAX_BYTES: u64 = 16 << 20;

/// A message is a table from each field's name to the list of its values.
pub fn read(lua: &Lua, path: &Path) -> Result<Table> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    let (encoding, mark) = encoding_mark(&bytes);
    ensure!(encoding == "UTF-8", "it is in {encoding}: save it as UTF-8");
    ensure!(!bytes.contains(&0), "it is not a text file: the prototxt comes first, and then the caffemodel");
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than a prototxt may be, {} MiB", MAX_BYTES >> 20);
    // Comments may be in any encoding.
    let text = String::from_utf8_lossy(&bytes[mark..]);
    message(lua, &mut Tokenizer::new(&text))
}

/// The encoding that a byte order mark announces, and the length of the mark.
fn encoding_mark(bytes: &[u8]) -> (&str, usize) {
    match bytes {
        [0xef, 0xbb, 0xbf, ..] => ("UTF-8", 3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => ("UTF-16", 2),
        _ => ("UTF-8", 0),
    }
}

/// The tokenizer checks the grammar, and bounds the depth.
fn message(lua: &Lua, tokens: &mut Tokenizer) -> Result<Table> {
    let fields = lua.create_table().map_err(lua_error)?;
    let mut name = "";
    loop {
        let token = tokens.read()?;
        let value = match token.kind {
            TokenKind::Eof | TokenKind::MessageClose => return Ok(fields),
            TokenKind::ListOpen | TokenKind::ListClose => continue,
            TokenKind::Name => {
                name = token.raw;
                continue;
            }
            TokenKind::MessageOpen => Value::Table(message(lua, tokens)?),
            TokenKind::Scalar => scalar(lua, tokens, token)?,
        };
        append(lua, &fields, name, value).map_err(lua_error)?;
    }
}

fn append(lua: &Lua, fields: &Table, name: &str, value: Value) -> mlua::Result<()> {
    match fields.raw_get::<Option<Table>>(name)? {
        Some(values) => values.raw_push(value),
        None => fields.raw_set(name, lua.create_sequence_from([value])?),
    }
}

/// The name of an enum's value becomes a string.
fn scalar(lua: &Lua, tokens: &Tokenizer, token: Token) -> Result<Value> {
    let string = |bytes: &[u8]| lua.create_string(bytes).map(Value::String).map_err(lua_error);
    let value = match (token.scalar_kind, token.raw) {
        (ScalarKind::Literal, "true" | "True" | "t") => Some(Value::Boolean(true)),
        (ScalarKind::Literal, "false" | "False" | "f") => Some(Value::Boolean(false)),
        (ScalarKind::Literal, name) => Some(string(name.as_bytes())?),
        (ScalarKind::String, quoted) => unescape(quoted).ok().map(|bytes| string(&bytes)).transpose()?,
        (ScalarKind::Number, digits) => digits.trim_end_matches(['f', 'F']).parse().ok().map(Value::Number),
    };
    let Some(value) = value else {
        bail!("line {}: cannot read the value {}", tokens.line_col(token.pos).0, token.raw)
    };
    Ok(value)
}
