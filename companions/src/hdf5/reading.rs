//! Reading from a file on the disk, within limits that a corrupt one cannot talk its way past.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use hdf5_reader::error::Error;
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::{Dataset, FileStorage, FilterRegistry, Hdf5File, OpenOptions, SliceInfo, SliceInfoElem};
use hdf5_writer::FilterDescription;
use mlua::Lua;

use super::numbers::{Numbers, Raw};
use crate::tensor::Tensor;

/// One read may give this much from any file, since chunks that were never written take no room.
const FREE_BYTES: u64 = 1 << 30;
/// Beyond that, this many times the file's size, which is a little more than deflate can reach.
const MAX_EXPANSION: u64 = 1100;

/// h5py's own compression.
const FILTER_LZF: u16 = 32000;

pub struct Source {
    pub file: Hdf5File,
    bytes: u64,
}

fn decompress_lzf(filter: &FilterDescription, data: &[u8], _: usize) -> Result<Vec<u8>, Error> {
    let chunk_bytes = filter.client_data.get(2).map_or(0, |&bytes| bytes as usize);
    lzf::decompress(data, chunk_bytes.min(hdf5_reader::DEFAULT_MAX_CHUNK_BYTES))
        .map_err(|error| Error::InvalidData(format!("an LZF chunk is corrupt: {error}")))
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        let bytes = metadata.len();
        ensure!(metadata.is_file(), "it is not a plain file");
        ensure!(bytes > 0, "the file is empty");
        let mut filters = FilterRegistry::new();
        filters.register(FILTER_LZF, Box::new(decompress_lzf));
        let options = OpenOptions::default().with_filter_registry(filters);
        // Not a map, which would end the process if another program cut the file short.
        let file = match Hdf5File::from_storage_with_options(Arc::new(FileStorage::open(path)?), options) {
            Err(Error::InvalidMagic) => bail!("it is not an HDF5 file"),
            opened => opened.context("the file is truncated or corrupt")?,
        };
        let end = file.superblock().eof_address;
        ensure!(end <= bytes, "the file is truncated: it has {bytes} bytes of {end}");
        Ok(Self { file, bytes })
    }

    /// The number of elements in a read of these sizes, if the file could hold so many.
    pub fn count(&self, sizes: &[u64], width: usize) -> Result<usize> {
        let limit = FREE_BYTES.max(self.bytes.saturating_mul(MAX_EXPANSION));
        let count = sizes.iter().fold(1, |count: u64, &size| count.saturating_mul(size));
        ensure!(
            count.saturating_mul(width as u64) <= limit,
            "{sizes:?} elements are too many for a file of {} bytes: read less at once, or the file is corrupt",
            self.bytes
        );
        Ok(count.try_into()?)
    }

    /// Each range is a start and an end, from zero and half open.
    pub fn read_numbers(&self, lua: &Lua, dataset: &Dataset, ranges: Option<Vec<[u64; 2]>>) -> Result<Tensor> {
        let numbers = Numbers::of(dataset.dtype())?;
        let sizes = match &ranges {
            Some(ranges) => ranges.iter().map(|[start, end]| end.saturating_sub(*start)).collect(),
            None => dataset.shape().to_vec(),
        };
        let count = if dataset.num_elements()? == 0 { 0 } else { self.count(&sizes, numbers.width)? };
        // A tensor of no dimensions is empty, and one with a size of zero does not exist.
        let sizes = match count {
            0 => vec![],
            _ if sizes.is_empty() => vec![1],
            _ => sizes.iter().map(|&size| size as usize).collect(),
        };
        let mut tensor = Tensor::new(lua, numbers.element, &sizes)?;
        ensure!(tensor.element == numbers.element, "its 64-bit integers do not fit this Torch7's LongTensor");
        let stored = &mut tensor.bytes_mut()[..count * numbers.width];
        match (ranges, numbers.width) {
            _ if count == 0 => {}
            (None, _) => dataset.read_raw_bytes_into(stored)?,
            (Some(ranges), 1) => read_ranges::<1>(dataset, &ranges, stored)?,
            (Some(ranges), 2) => read_ranges::<2>(dataset, &ranges, stored)?,
            (Some(ranges), 4) => read_ranges::<4>(dataset, &ranges, stored)?,
            (Some(ranges), _) => read_ranges::<8>(dataset, &ranges, stored)?,
        }
        numbers.decode(tensor.bytes_mut(), count);
        Ok(tensor)
    }

    pub fn is_filtered(&self, dataset: &Dataset) -> Result<bool> {
        let header = self.file.get_or_parse_header(dataset.address())?;
        Ok(header.messages.iter().any(|message| matches!(message, HdfMessage::FilterPipeline(_))))
    }

    pub fn read_strings(&self, dataset: &Dataset) -> Result<Vec<String>> {
        self.count(dataset.shape(), dataset.raw_element_size()?.max(size_of::<String>()))?;
        Ok(dataset.read_strings()?)
    }
}

fn read_ranges<const WIDTH: usize>(dataset: &Dataset, ranges: &[[u64; 2]], stored: &mut [u8]) -> Result<()> {
    let selections = ranges.iter().map(|&[start, end]| SliceInfoElem::Slice { start, end, step: 1 }).collect();
    let values = dataset.read_slice::<Raw<WIDTH>>(&SliceInfo { selections })?;
    let values = values.as_slice().filter(|values| size_of_val(*values) == stored.len());
    for (place, value) in stored.as_chunks_mut().0.iter_mut().zip(values.context("the ranges do not fit it")?) {
        *place = value.0;
    }
    Ok(())
}
