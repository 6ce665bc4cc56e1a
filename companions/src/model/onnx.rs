//! Encodes a graph that Lua has described as an ONNX model. The messages are the part of ONNX's schema that it needs.

use anyhow::{Result, ensure};
use mlua::{FromLua, Table, Value};
use prost::Message;

use crate::binding::lua_error;
use crate::tensor::Tensor;

/// Protobuf's limit on a message.
const MAX_BYTES: usize = (2 << 30) - 1;
/// The version of the format that came with operator set 17.
const IR_VERSION: i64 = 8;

#[derive(Message)]
struct Model {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(string, tag = "3")]
    producer_version: String,
    #[prost(message, required, tag = "7")]
    graph: Graph,
    #[prost(message, required, tag = "8")]
    opset_import: OperatorSet,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "1")]
    nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializers: Vec<Initializer>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    outputs: Vec<String>,
    #[prost(string, tag = "3")]
    name: String,
    #[prost(string, tag = "4")]
    operator: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(string, optional, tag = "4")]
    string: Option<String>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

#[derive(Message)]
struct Initializer {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    sizes: Vec<i64>,
    #[prost(int32, tag = "2")]
    element: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "vec", tag = "9")]
    raw_data: Vec<u8>,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    kind: Type,
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    element: i32,
    #[prost(message, required, tag = "2")]
    shape: TensorShape,
}

#[derive(Message)]
struct TensorShape {
    #[prost(message, repeated, tag = "1")]
    dimensions: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    symbol: Option<String>,
}

/// Converts each item of the list `table[field]`.
fn each<Item: FromLua, T>(table: &Table, field: &str, convert: fn(Item) -> mlua::Result<T>) -> mlua::Result<Vec<T>> {
    table.get::<Vec<Item>>(field)?.into_iter().map(convert).collect()
}

/// `{name, kind}`, and one of `float`, `int`, `string` and `ints`.
fn attribute(table: Table) -> mlua::Result<Attribute> {
    Ok(Attribute {
        name: table.get("name")?,
        float: table.get("float")?,
        int: table.get("int")?,
        string: table.get("string")?,
        ints: table.get::<Option<_>>("ints")?.unwrap_or_default(),
        kind: table.get("kind")?,
    })
}

fn node(table: Table) -> mlua::Result<Node> {
    Ok(Node {
        inputs: table.get("inputs")?,
        outputs: table.get("outputs")?,
        name: table.get("name")?,
        operator: table.get("operator")?,
        attributes: each(&table, "attributes", attribute)?,
    })
}

fn initializer(table: Table) -> mlua::Result<Initializer> {
    let raw_data = table.get::<Tensor>("tensor")?.bytes().to_vec();
    Ok(Initializer { sizes: table.get("sizes")?, element: table.get("element")?, name: table.get("name")?, raw_data })
}

/// A size is a number, or the name of one that is free.
fn dimension(size: Value) -> mlua::Result<Dimension> {
    let symbol = if size.is_string() { Some(size.to_string()?) } else { None };
    Ok(Dimension { size: size.as_i64().or(size.as_f64().map(|size| size as i64)), symbol })
}

fn value_info(table: Table) -> mlua::Result<ValueInfo> {
    let shape = TensorShape { dimensions: each(&table, "sizes", dimension)? };
    let tensor = TensorType { element: table.get("element")?, shape };
    Ok(ValueInfo { name: table.get("name")?, kind: Type { tensor } })
}

fn model(table: &Table) -> mlua::Result<Model> {
    let graph = Graph {
        nodes: each(table, "nodes", node)?,
        name: table.get("name")?,
        initializers: each(table, "initializers", initializer)?,
        inputs: each(table, "inputs", value_info)?,
        outputs: each(table, "outputs", value_info)?,
    };
    Ok(Model {
        ir_version: IR_VERSION,
        producer_name: "cltorch".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph,
        opset_import: OperatorSet { version: table.get("opset")? },
    })
}

pub fn encode(graph: &Table) -> Result<Vec<u8>> {
    let model = model(graph).map_err(lua_error)?;
    ensure!(model.encoded_len() <= MAX_BYTES, "the network takes more than the 2 GiB that an ONNX file can hold");
    Ok(model.encode_to_vec())
}
