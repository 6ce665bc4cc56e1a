//! Where a caffemodel keeps each layer's blobs. The numbers themselves are not touched, so listing a file is cheap.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;
use prost::Message;
use prost::bytes::Bytes;

/// Protobuf's limit on a message.
const MAX_BYTES: u64 = 2 << 30;

/// In one message. A corrupt file of tiny fields would otherwise take many times its size in memory.
const MAX_FIELDS: usize = 100_000;

// The part of Caffe's schema that holds weights. Inner messages are bytes, to be decoded one at a time.

#[derive(Message)]
struct NetMessage {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    first_format_layers: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "100")]
    layers: Vec<Bytes>,
}

#[derive(Message)]
struct FirstFormatLayerMessage {
    /// Set in files from before 2014, whose layers are in a format older still.
    #[prost(bytes = "bytes", optional, tag = "1")]
    older: Option<Bytes>,
    #[prost(bytes = "bytes", tag = "4")]
    name: Bytes,
    #[prost(int32, tag = "5")]
    kind: i32,
    #[prost(bytes = "bytes", repeated, tag = "6")]
    blobs: Vec<Bytes>,
}

#[derive(Message)]
struct LayerMessage {
    #[prost(bytes = "bytes", tag = "1")]
    name: Bytes,
    #[prost(string, tag = "2")]
    kind: String,
    #[prost(bytes = "bytes", repeated, tag = "7")]
    blobs: Vec<Bytes>,
}

#[derive(Message)]
struct BlobMessage {
    #[prost(int64, tag = "1")]
    num: i64,
    #[prost(int64, tag = "2")]
    channels: i64,
    #[prost(int64, tag = "3")]
    height: i64,
    #[prost(int64, tag = "4")]
    width: i64,
    /// Packed numbers are encoded as bytes are, and so are seen in place.
    #[prost(bytes = "bytes", tag = "5")]
    floats: Bytes,
    #[prost(message, optional, tag = "7")]
    shape: Option<ShapeMessage>,
    #[prost(bytes = "bytes", tag = "8")]
    doubles: Bytes,
}

#[derive(Message)]
struct ShapeMessage {
    #[prost(int64, repeated, tag = "1")]
    sizes: Vec<i64>,
}

pub struct Layer {
    pub name: String,
    /// A name, or in the first format the number of one.
    pub kind: String,
    pub blobs: Vec<Blob>,
}

pub struct Blob {
    pub shape: Vec<i64>,
    pub element: &'static str,
    pub count: usize,
    /// Of the numbers in the file.
    pub offset: usize,
}

pub fn list(path: &Path) -> Result<Vec<Layer>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    ensure!(metadata.is_file(), "it is not a plain file");
    ensure!(metadata.len() > 0, "the file is empty");
    ensure!(metadata.len() <= MAX_BYTES, "it is larger than a caffemodel can be, {} GiB", MAX_BYTES >> 30);
    // SAFETY: the map is only read, and is gone when this function returns. As with any map, the file must not be cut
    // short by another program in that moment.
    let contents = Bytes::from_owner(unsafe { Mmap::map(&file) }?);
    ensure!(!contents.starts_with(b"version https://git-lfs"), "it is a Git LFS pointer: fetch the file with git lfs");

    let net: NetMessage = decode(&contents)?;
    let mut layers = Vec::new();
    for bytes in &net.first_format_layers {
        let layer: FirstFormatLayerMessage = decode(bytes)?;
        ensure!(layer.older.is_none(), "it is from before 2014: convert it with Caffe's upgrade_net_proto_binary");
        layers.push(describe(&contents, &layer.name, layer.kind.to_string(), &layer.blobs)?);
    }
    for bytes in &net.layers {
        let layer: LayerMessage = decode(bytes)?;
        layers.push(describe(&contents, &layer.name, layer.kind, &layer.blobs)?);
    }
    ensure!(!layers.is_empty(), "it holds no layers, and may not be a caffemodel");
    Ok(layers)
}

/// Merges one field at a time, as prost does, but only so many.
fn decode<M: Message + Default>(bytes: &Bytes) -> Result<M> {
    let (mut message, mut rest) = (M::default(), bytes.clone());
    for _ in 0..MAX_FIELDS {
        if rest.is_empty() {
            return Ok(message);
        }
        prost::encoding::decode_key(&mut rest)
            .and_then(|(tag, wire_type)| message.merge_field(tag, wire_type, &mut rest, Default::default()))
            .context("the file is truncated, corrupt or not a caffemodel")?;
    }
    bail!("the file is corrupt: a message has over {MAX_FIELDS} fields")
}

fn describe(contents: &Bytes, name: &[u8], kind: String, blobs: &[Bytes]) -> Result<Layer> {
    let name = String::from_utf8_lossy(name).into_owned();
    ensure!(blobs.len() <= 64, "the file is corrupt: the layer '{name}' has {} blobs", blobs.len());
    let blobs = blobs.iter().map(|bytes| locate(contents, decode(bytes)?));
    let blobs = blobs.collect::<Result<_>>().with_context(|| format!("the layer '{name}'"))?;
    Ok(Layer { name, kind, blobs })
}

fn locate(contents: &Bytes, blob: BlobMessage) -> Result<Blob> {
    let shape = blob.shape.map_or(vec![blob.num, blob.channels, blob.height, blob.width], |shape| shape.sizes);
    ensure!(shape.len() <= 32, "the file is corrupt: a blob has {} dimensions", shape.len());
    let (element, width, numbers) =
        if blob.doubles.is_empty() { ("Float", 4, blob.floats) } else { ("Double", 8, blob.doubles) };
    let bytes = shape.iter().try_fold(width, |bytes: usize, &size| bytes.checked_mul(size.try_into().ok()?));
    let count = numbers.len() / width;
    ensure!(bytes == Some(numbers.len()), "the file is corrupt: a blob of shape {shape:?} holds {count} numbers");
    // The numbers are a part of the map, unless there are none.
    let offset = if count == 0 { 0 } else { numbers.as_ptr().addr() - contents.as_ptr().addr() };
    Ok(Blob { shape, element, count, offset })
}
