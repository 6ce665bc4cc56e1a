//! The element-wise halves of LSTM and GRU cells, with cunn's layouts. Each pass fuses into one kernel.

use super::shapes::{check_filled, conformed};
use crate::error::{Result, ensure};
use crate::op::Expr;
use crate::tensor::{Tensor, View};

/// The sizes of a cell's state: its last dimension holds the units.
struct Cell {
    rows: usize,
    units: usize,
}

impl Cell {
    fn of(state: &View) -> Result<Self> {
        check_filled("the state", state)?;
        let units = state.size(state.rank() - 1);
        Ok(Self { rows: state.len() / units, units })
    }

    /// The `N` blocks that lie side by side in each row of a view, which they share.
    fn gates<const N: usize>(&self, name: &str, view: &View) -> Result<[View; N]> {
        let (rows, units) = (self.rows, self.units);
        ensure!(view.len() == rows * N * units, "{name} must be of size {rows}x{}, not {}", N * units, view.shape());
        let blocks = view.reshape(&[rows, N, units])?;
        let gates: Vec<View> = (0..N).map(|gate| blocks.select(1, gate)).collect::<Result<_>>()?;
        Ok(std::array::from_fn(|gate| gates[gate].clone()))
    }

    fn result_gates<const N: usize>(&self, name: &str, result: &Tensor, like: &View) -> Result<[View; N]> {
        let is_sized = result.inspect(|layout| layout.len() == self.rows * N * self.units);
        self.gates(name, &if is_sized { result.view()? } else { result.result(&[self.rows, N * self.units], like)? })
    }

    fn state(&self, name: &str, view: &View) -> Result<Expr> {
        Ok(conformed(name, view, &[self.rows, self.units])?.into())
    }

    fn biased<const N: usize>(&self, name: &str, projection: &Projection) -> Result<[Expr; N]> {
        let mut sums = self.gates::<N>(name, &projection.values)?.map(Expr::from);
        if let Some(bias) = &projection.bias {
            let blocks = conformed("a bias", bias, &[N, self.units])?;
            for (gate, sum) in sums.iter_mut().enumerate() {
                *sum = sum.clone() + blocks.select(0, gate)?.along(1, &[self.rows, self.units])?;
            }
        }
        Ok(sums)
    }
}

/// The product of the input, or of the hidden state, with the weights of all gates.
pub struct Projection {
    pub values: View,
    pub bias: Option<View>,
}

fn sigmoid_slope(y: &View) -> Expr {
    (1.0 - y.expr()) * y
}

/// The gates are input, forget, candidate and output. Their values replace those of `input`.
pub fn lstm([input, hidden]: &[Projection; 2], old_cell: &View, [output, new_cell]: [&Tensor; 2]) -> Result<()> {
    let cell = Cell::of(old_cell)?;
    let (gates, from_input) = (cell.gates::<4>("the input", &input.values)?, cell.biased::<4>("the input", input)?);
    let from_hidden = cell.biased::<4>("the hidden projection", hidden)?;
    let [output, new_cell] = Tensor::results([output, new_cell], [old_cell.sizes(); 2], old_cell)?;
    for (number, (a, b)) in from_input.into_iter().zip(from_hidden).enumerate() {
        gates[number].assign(if number == 2 { (a + b).tanh() } else { (a + b).sigmoid() })?;
    }
    let [admit, keep, candidate, show] = gates;
    new_cell.assign(keep.expr() * old_cell + admit.expr() * candidate)?;
    output.assign(new_cell.expr().tanh() * show)
}

pub fn lstm_gradient(
    [grad_gates, grad_old_cell]: [&Tensor; 2],
    gates: &View,
    [old_cell, new_cell]: [&View; 2],
    [grad_output, grad_new_cell]: [&View; 2],
) -> Result<()> {
    let cell = Cell::of(old_cell)?;
    let [admit, keep, candidate, show] = cell.gates("the storage", gates)?;
    let (squashed, gradient) = (cell.state("cy", new_cell)?.tanh(), cell.state("gradOutput", grad_output)?);
    let carried = cell.state("gradOutputCell", grad_new_cell)?;
    let [of_admit, of_keep, of_candidate, of_show] = cell.result_gates("gradInGates", grad_gates, gates)?;

    let total = old_cell.computed(gradient.clone() * &show * (1.0 - squashed.clone().square()) + carried)?;
    of_admit.assign(total.expr() * &candidate * sigmoid_slope(&admit))?;
    of_keep.assign(total.expr() * old_cell * sigmoid_slope(&keep))?;
    of_candidate.assign(total.expr() * admit * (1.0 - candidate.expr().square()))?;
    of_show.assign(gradient * squashed * sigmoid_slope(&show))?;
    grad_old_cell.result_like(old_cell)?.assign(total.expr() * keep)
}

/// The gates are reset, update and candidate. `storage` gets their values, the old state, and its share of the candidate.
pub fn gru([input, hidden]: &[Projection; 2], old_state: &View, [output, storage]: [&Tensor; 2]) -> Result<()> {
    let cell = Cell::of(old_state)?;
    let ([a, b, c], [d, e, f]) = (cell.biased("the input", input)?, cell.biased("the hidden projection", hidden)?);
    let [reset, update, candidate, old, recalled] = cell.result_gates("the storage", storage, old_state)?;
    reset.assign((a + d).sigmoid())?;
    update.assign((b + e).sigmoid())?;
    recalled.assign(f)?;
    candidate.assign((reset.expr() * recalled + c).tanh())?;
    old.assign(old_state)?;
    output.result_like(old_state)?.assign((old.expr() - &candidate) * update + &candidate)
}

pub fn gru_gradient([of_input, of_hidden, of_state]: [&Tensor; 3], storage: &View, grad_output: &View) -> Result<()> {
    let cell = Cell::of(grad_output)?;
    let [reset, update, candidate, old, recalled] = cell.gates("the storage", storage)?;
    // Both are sized first, as in `Tensor::results`.
    cell.result_gates::<3>("gradInInput", of_input, storage)?;
    let [d, e, f] = cell.result_gates("gradInHidden", of_hidden, storage)?;
    let [a, b, c] = cell.gates("gradInInput", &of_input.view()?)?;
    c.assign((1.0 - update.expr()) * grad_output * (1.0 - candidate.expr().square()))?;
    b.assign((old.expr() - candidate) * grad_output * sigmoid_slope(&update))?;
    a.assign(c.expr() * recalled * sigmoid_slope(&reset))?;
    d.assign(a)?;
    e.assign(b)?;
    f.assign(c.expr() * reset)?;
    of_state.result_like(grad_output)?.assign(grad_output.expr() * update)
}
