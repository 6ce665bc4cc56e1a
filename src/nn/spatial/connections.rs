//! Convolutions in which only listed pairs of planes are connected run as dense ones, with zeros for the other pairs.
//! Zero times a NaN or an infinity is a NaN, so the results that are not finite are then computed again from the list.

use super::host::connections as host;
use super::planes::finish;
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::View;

static CONNECTIONS: Family =
    Family::without_halves("connections", &[include_str!("../../../kernels/spatial/connections.cl")]);

pub(super) const FAULT: &str = "nn convolution map: the connection table's plane";

pub struct Connections {
    /// An input plane and an output plane in each row.
    pub table: View,
    pub inputs: usize,
    pub outputs: usize,
}

/// A pass that has run on the dense filters. Its tensors are batch x planes x height x width.
pub(super) struct DensePass<'a> {
    pub source: &'a View,
    pub result: &'a View,
    pub bias: Option<&'a View>,
    pub strides: &'a [usize],
    /// Whether the result has the table's output planes, and not its input planes.
    pub is_forward: bool,
    pub is_transposed: bool,
}

impl Connections {
    /// Zeros in the shape of the dense filters, for an input of `planes`, of which the table may leave the last unused.
    pub(super) fn zeros(&self, list: &View, planes: usize) -> Result<View> {
        ensure!(list.rank() == 3, "expected a weight of connections x height x width, got {}", list.shape());
        ensure!(self.inputs.min(self.outputs) > 0, "the numbers of input and output planes must be greater than zero");
        ensure!(planes >= self.inputs, "expected an input of {} planes, got {planes}", self.inputs);
        check_sizes("a connection table", &self.table, &[list.size(0), 2])?;
        let filters = list.scratch(&[self.outputs, planes, list.size(1), list.size(2)])?;
        filters.assign(0.0).map(|()| filters)
    }

    /// Adds each filter of the list to its place among the dense ones.
    pub(super) fn spread(&self, list: &View, filters: &View) -> Result<()> {
        if list.is_on_host() {
            return host::exchange(self, list, filters, false);
        }
        let kernel = self.kernel("spread", self.outputs, list, filters)?;
        runtime::launch(kernel.input(&list.contiguous()?).update(filters).faults(FAULT))
    }

    /// Adds the dense filters of the listed pairs to the list.
    pub(super) fn collect(&self, filters: &View, list: &View) -> Result<()> {
        if list.is_on_host() {
            return host::exchange(self, list, filters, true);
        }
        let kernel = self.kernel("collect", list.len(), list, filters)?.input(filters);
        finish(kernel, list, true, |kernel, list| runtime::launch(kernel.update(list).faults(FAULT)))
    }

    /// Keeps a NaN or an infinity from the planes that are not connected to its own.
    pub(super) fn mend(&self, list: &View, filters: &View, pass: &DensePass) -> Result<()> {
        if list.is_on_host() {
            return host::mend(self, list, pass);
        }
        let DensePass { source, result, bias, strides, is_forward, is_transposed } = *pass;
        let flags = [is_forward, is_forward != is_transposed, bias.is_some()].map(u32::from);
        let extent = |view: &View| [1, 2, 3].map(|dim| view.size(dim) as u32);
        let window = [list.size(2), strides[0], strides[1]].map(|word| word as u32);
        let kernel = self
            .kernel("mend", result.len(), list, filters)?
            .words(flags.into_iter().chain(extent(result)))
            .words(extent(source).into_iter().chain(window))
            .input(&source.contiguous()?)
            .input(&list.contiguous()?)
            .input(bias.map(View::contiguous).transpose()?.as_ref());
        finish(kernel, result, true, |kernel, result| runtime::launch(kernel.update(result).faults(FAULT)))
    }

    fn kernel(&self, entry: &'static str, items: usize, list: &View, filters: &View) -> Result<Kernel> {
        let (rows, taps) = (list.size(0), list.size(1) * list.size(2));
        let table = self.table.contiguous()?;
        let words = [rows, taps, self.inputs, self.outputs, filters.size(1)].map(|word| word as u32);
        let kernel = Kernel::new(CONNECTIONS.program(), entry, Grid::Items(items));
        Ok(kernel.uint(items).words(words).indices(&table))
    }
}
