//! Giving tensors and storages their memory, as Torch does.

use std::sync::Arc;

use crate::error::{Result, ensure};
use crate::runtime;
use crate::tensor::{Class, Layout, Place, Storage, Tensor, View};

/// Where a new tensor of this class goes.
pub fn default_place(class: Class) -> Result<Place> {
    Ok(if class.is_on_device() { Place::Device(runtime::current_device()?) } else { Place::Host })
}

pub fn new_storage(class: Class, len: usize) -> Result<Arc<Storage>> {
    Ok(Storage::new(runtime::allocate(class.dtype(), default_place(class)?, len)?))
}

impl Storage {
    /// Keeps the values that remain.
    pub fn resize(&self, len: usize) -> Result<()> {
        ensure!(
            self.is_resizable() || len == self.len(),
            "a storage that views another or maps a file cannot be resized"
        );
        let (old, kept) = (self.block(), self.len().min(len));
        if (old.len / 2..=old.len).contains(&len) || !self.is_resizable() {
            self.replace(old, len);
            return Ok(());
        }
        let place = if old.len == 0 { default_place(self.class)? } else { old.place };
        // A storage that grows by a little gets room to spare, so that growing it row by row takes linear time.
        let roomy = old.len + old.len / 4;
        let spare = (old.len..roomy).contains(&len).then(|| runtime::allocate(old.dtype, place, roomy).ok()).flatten();
        let new = spare.map_or_else(|| runtime::allocate(old.dtype, place, len), Ok)?;
        let common = Layout::dense(&[kept], 0)?;
        View::new(new.clone(), common.clone())?.assign(View::new(old, common)?)?;
        self.replace(new, len);
        Ok(())
    }
}

impl Tensor {
    /// The elements as they are now.
    pub fn view(&self) -> Result<View> {
        self.stored_view().unwrap_or_else(|| Ok(View::empty(self.class.dtype(), default_place(self.class)?)))
    }

    /// Unless it has these sizes already, the tensor becomes contiguous, and its storage grows if it must.
    pub fn resize(&self, sizes: &[usize]) -> Result<()> {
        self.resize_in(sizes, None)
    }

    /// Resizes a result, which goes to the place of `input` if it has no memory yet, and gives its elements.
    pub fn result(&self, sizes: &[usize], input: &View) -> Result<View> {
        self.resize_beside(sizes, input)?;
        self.view()
    }

    /// As [`Self::result`], for two at once. They may share a storage, which moves when it grows, so both get their
    /// sizes before either gives its elements.
    pub fn results(results: [&Self; 2], sizes: [&[usize]; 2], input: &View) -> Result<[View; 2]> {
        results.iter().zip(sizes).try_for_each(|(result, sizes)| result.resize_beside(sizes, input))?;
        Ok([results[0].view()?, results[1].view()?])
    }

    fn resize_beside(&self, sizes: &[usize], input: &View) -> Result<()> {
        self.resize_in(sizes, Some(input.place()).filter(|&place| Class::of(self.class.dtype(), place) == self.class))
    }

    /// As [`Self::result`], with the sizes of `input`.
    pub fn result_like(&self, input: &View) -> Result<View> {
        self.result(input.sizes(), input)
    }

    fn resize_in(&self, sizes: &[usize], place: Option<Place>) -> Result<()> {
        let sizes = Layout::before_zero(sizes);
        runtime::capture::note_resize(self, sizes);
        if self.inspect(|layout| layout.sizes() == sizes) {
            return Ok(());
        }
        let (storage, old) = self.parts();
        let layout = Layout::dense(sizes, old.offset())?;
        if let Some(place) =
            place.filter(|_| storage.as_ref().is_none_or(|storage| storage.is_empty() && storage.is_resizable()))
        {
            let block = runtime::allocate(self.class.dtype(), place, layout.end())?;
            let storage = storage.unwrap_or_else(|| Storage::new(block.clone()));
            storage.replace(block, layout.end());
            return self.point_at(Some(storage), layout);
        }
        self.point_at(storage, layout)
    }

    /// Makes the tensor a view of a storage, which is created or grown to hold the layout.
    pub fn point_at(&self, storage: Option<Arc<Storage>>, layout: Layout) -> Result<()> {
        let storage = match storage {
            None if !layout.is_empty() => Some(new_storage(self.class, layout.end())?),
            Some(storage) if storage.len() < layout.end() => storage.resize(layout.end()).map(|()| Some(storage))?,
            storage => storage,
        };
        self.set(storage, layout);
        Ok(())
    }
}
