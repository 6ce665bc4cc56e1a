//! Encoding a file: the datasets that a program has written, with all else that the old file held.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use hdf5_reader::group::Group;
use hdf5_reader::{Attribute, Dataset, Datatype};
use hdf5_writer::{AttributeBuilder, DatasetBuilder, FILTER_DEFLATE, FilterDescription, Hdf5Builder, StringSize};
use hdf5_writer::{UNLIMITED, WriteOptions};

use super::numbers::{NATIVE_ORDER, Numbers, datatype_of};
use super::reading::Source;
use crate::tensor::Tensor;

/// How deep groups may nest. A link to a group above would make that endless.
const MAX_DEPTH: usize = 64;

/// For a dataset that is copied from a file which does not say.
const USUAL_DEFLATE_LEVEL: u32 = 6;

pub struct Layout {
    pub chunks: Option<Vec<u64>>,
    /// The level.
    pub deflate: Option<u32>,
}

/// A dataset in memory.
pub struct Array {
    datatype: Datatype,
    shape: Vec<u64>,
    bytes: Vec<u8>,
    layout: Layout,
}

impl Array {
    pub fn of(tensor: &Tensor, layout: Layout) -> Result<Self> {
        let shape = if tensor.sizes.is_empty() { vec![0] } else { tensor.sizes.iter().map(|&n| n as u64).collect() };
        let mut array = Self { datatype: datatype_of(&tensor.element)?, shape, bytes: Vec::new(), layout };
        array.extend(tensor.bytes())?;
        Ok(array)
    }

    pub fn copied(source: &Source, dataset: &Dataset) -> Result<Self> {
        ensure_plain(dataset.dtype())?;
        let count = source.count(dataset.shape(), dataset.raw_element_size()?)?;
        let chunks = dataset.chunks().map(|sizes| sizes.into_iter().take(dataset.ndim()).map(u64::from).collect());
        let layout = Layout { chunks, deflate: source.is_filtered(dataset)?.then_some(USUAL_DEFLATE_LEVEL) };
        let (mut datatype, mut bytes) = (dataset.dtype().clone(), dataset.read_raw_bytes()?);
        // The encoder takes one byte order for a whole file, and no halves.
        if let Datatype::FixedPoint { byte_order, size, .. } | Datatype::FloatingPoint { byte_order, size } =
            &mut datatype
        {
            let numbers = Numbers::of(dataset.dtype())?;
            *byte_order = NATIVE_ORDER;
            if numbers.element == "Float" {
                *size = 4;
            }
            bytes.resize(count * usize::from(*size), 0);
            numbers.decode(&mut bytes, count);
        }
        Ok(Self { datatype, shape: dataset.shape().to_vec(), bytes, layout })
    }

    fn extend(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.try_reserve(bytes.len()).context("not enough memory")?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Along the first dimension.
    pub fn append(&mut self, rows: &Self) -> Result<()> {
        ensure!(self.datatype == rows.datatype, "the tensor's type is not the dataset's");
        let fits = self.shape.len() == rows.shape.len() && self.shape[1..] == rows.shape[1..];
        ensure!(fits, "a tensor of size {:?} cannot follow a dataset of size {:?}", rows.shape, self.shape);
        self.extend(&rows.bytes)?;
        self.shape[0] += rows.shape[0];
        Ok(())
    }

    fn builder(&self, name: &str) -> DatasetBuilder {
        let mut builder = DatasetBuilder::new(name, self.datatype.clone(), self.shape.clone());
        if let Some(chunks) = &self.layout.chunks {
            // So that other programs can append to it too.
            builder = builder.chunked(chunks.clone()).max_shape(vec![UNLIMITED; self.shape.len()]);
        }
        if let Some(level) = self.layout.deflate {
            builder = builder.filter(FilterDescription { id: FILTER_DEFLATE, name: None, client_data: vec![level] });
        }
        builder
    }

    pub fn validate(&self, name: &str) -> Result<()> {
        Ok(self.builder(name).validate()?)
    }
}

/// Fails for a type whose bytes point into their file.
fn ensure_plain(datatype: &Datatype) -> Result<()> {
    match datatype {
        Datatype::Compound { fields, .. } => fields.iter().try_for_each(|field| ensure_plain(&field.datatype)),
        Datatype::Array { base, .. } => ensure_plain(base),
        Datatype::VarLen { .. } | Datatype::Reference { .. } | Datatype::String { size: StringSize::Variable, .. } => {
            bail!("it holds references or values of variable length, which cannot be copied")
        }
        _ => Ok(()),
    }
}

fn copy_attribute(attribute: Attribute) -> Result<AttributeBuilder> {
    match (ensure_plain(&attribute.datatype), attribute.decoded_strings) {
        (Ok(()), _) => {
            Ok(AttributeBuilder::new(attribute.name, attribute.datatype, attribute.shape, attribute.raw_data))
        }
        (_, Some(strings)) if attribute.shape.is_empty() => {
            Ok(AttributeBuilder::fixed_string(attribute.name, strings.concat()))
        }
        (_, Some(strings)) => Ok(AttributeBuilder::vlen_strings(attribute.name, &strings)?),
        (Err(error), None) => Err(error.context(format!("the attribute '{}'", attribute.name))),
    }
}

/// A file in the making. Names have no leading slash.
struct Draft<'a> {
    builder: Hdf5Builder,
    /// What is still to be added.
    arrays: BTreeMap<&'a str, &'a Array>,
}

impl Draft<'_> {
    fn add(&mut self, change: impl FnOnce(Hdf5Builder) -> Hdf5Builder) {
        self.builder = change(std::mem::take(&mut self.builder));
    }

    fn copy_dataset(&mut self, source: &Source, name: &str, dataset: &Dataset) -> Result<()> {
        let mut builder = if let Some(array) = self.arrays.remove(name) {
            array.builder(name).raw_data(array.bytes.as_slice())
        } else if super::is_text(dataset) && ensure_plain(dataset.dtype()).is_err() {
            DatasetBuilder::vlen_string_data(name, dataset.shape(), &source.read_strings(dataset)?)?
        } else {
            let array = Array::copied(source, dataset)?;
            array.builder(name).raw_data(array.bytes)
        };
        for attribute in dataset.attributes() {
            builder = builder.attribute(copy_attribute(attribute)?);
        }
        self.add(|file| file.dataset(builder));
        Ok(())
    }

    fn copy_group(&mut self, source: &Source, name: &str, group: &Group, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, "its groups nest over {MAX_DEPTH} deep, or link to themselves");
        let (groups, datasets) = group.members()?;
        let mut attributes = group.attributes()?.into_iter().map(copy_attribute).collect::<Result<Vec<_>>>()?;
        if depth > 0 && groups.is_empty() && datasets.is_empty() && attributes.is_empty() {
            // The encoder makes a group only for something that it holds.
            attributes.push(AttributeBuilder::scalar("empty", 1u8)?);
        }
        for attribute in attributes {
            self.add(|file| if depth == 0 { file.attribute(attribute) } else { file.group_attribute(name, attribute) });
        }
        let path = |member: &str| if depth == 0 { member.to_owned() } else { format!("{name}/{member}") };
        for dataset in datasets {
            let path = path(dataset.name());
            self.copy_dataset(source, &path, &dataset).with_context(|| format!("the dataset /{path}"))?;
        }
        groups.iter().try_for_each(|member| self.copy_group(source, &path(member.name()), member, depth + 1))
    }
}

pub fn encode(old: Option<&Source>, arrays: &BTreeMap<String, Array>) -> Result<Vec<u8>> {
    let arrays = arrays.iter().map(|(name, array)| (name.as_str(), array)).collect();
    let mut draft = Draft { builder: Hdf5Builder::new(), arrays };
    if let Some(source) = old {
        draft.copy_group(source, "", &source.file.root_group()?, 0)?;
    }
    for (name, array) in std::mem::take(&mut draft.arrays) {
        draft.add(|file| file.dataset(array.builder(name).raw_data(array.bytes.as_slice())));
    }
    Ok(draft.builder.into_plan()?.encode(WriteOptions::default())?)
}
