//! An open file: what is on the disk, and what has been written since. Names have no leading slash.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use hdf5_reader::Dataset;
use hdf5_reader::error::Error;

use super::reading::Source;
use super::writing::{Array, encode};
use crate::replace::replace_file;

pub struct File {
    path: PathBuf,
    /// None until a new file is first flushed.
    source: Option<Source>,
    /// A program opens a dataset again for each batch.
    datasets: HashMap<String, Rc<Dataset>>,
    unsaved: BTreeMap<String, Array>,
    is_writable: bool,
    is_changed: bool,
}

fn is_not_found(error: &Error) -> bool {
    match error {
        Error::Context { source, .. } => is_not_found(source),
        _ => matches!(error, Error::DatasetNotFound(_) | Error::GroupNotFound(_)),
    }
}

impl File {
    /// Without `keep`, the file starts empty.
    pub fn open(path: &Path, keep: bool, is_writable: bool) -> Result<Self> {
        // The program may change its folder before it closes the file.
        let path = std::path::absolute(path)?;
        ensure!(path.parent().is_some_and(Path::is_dir), "its folder does not exist");
        let source = keep.then(|| Source::open(&path)).transpose()?;
        Ok(Self { path, source, datasets: HashMap::new(), unsaved: BTreeMap::new(), is_writable, is_changed: !keep })
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.is_changed {
            let bytes = encode(self.source.as_ref(), &self.unsaved)?;
            replace_file(&self.path, |draft| std::fs::write(draft, bytes))?;
            self.source = Some(Source::open(&self.path)?);
            self.datasets.clear();
            self.unsaved.clear();
            self.is_changed = false;
        }
        Ok(())
    }

    /// After a failure the file stays open, so that the program can mend the cause and close it again.
    pub fn close(&mut self) -> Result<()> {
        self.flush()?;
        self.source = None;
        self.datasets.clear();
        Ok(())
    }

    pub fn dataset(&mut self, name: &str) -> Result<(&Source, Rc<Dataset>)> {
        self.flush()?;
        let source = self.source.as_ref().context("the file is closed")?;
        if !self.datasets.contains_key(name) {
            let dataset = match source.file.dataset(name) {
                Err(error) if is_not_found(&error) => bail!("there is no such dataset or group"),
                found => found?,
            };
            self.datasets.insert(name.to_owned(), Rc::new(dataset));
        }
        Ok((source, self.datasets[name].clone()))
    }

    /// The names in a group, or None if `name` is not a group.
    pub fn members(&mut self, name: &str) -> Result<Option<Vec<String>>> {
        self.flush()?;
        if self.datasets.contains_key(name) {
            return Ok(None);
        }
        let file = &self.source.as_ref().context("the file is closed")?.file;
        match if name.is_empty() { file.root_group() } else { file.group(name) } {
            Err(error) if is_not_found(&error) => Ok(None),
            group => Ok(Some(<[_; 2]>::from(group?.member_names()?).concat())),
        }
    }

    fn saved_dataset(&self, name: &str) -> Option<Dataset> {
        self.source.as_ref()?.file.dataset(name).ok()
    }

    fn is_dataset(&self, name: &str) -> bool {
        self.unsaved.contains_key(name) || self.saved_dataset(name).is_some()
    }

    fn is_group(&self, name: &str) -> bool {
        let prefix = format!("{name}/");
        self.unsaved.range(prefix.clone()..).next().is_some_and(|(member, _)| member.starts_with(&prefix))
            || self.source.as_ref().is_some_and(|source| source.file.group(name).is_ok())
    }

    pub fn write(&mut self, name: String, array: Array) -> Result<()> {
        ensure!(self.is_writable, "the file is open only for reading");
        ensure!(!self.is_dataset(&name) && !self.is_group(&name), "that name is taken");
        for (end, _) in name.match_indices('/') {
            ensure!(!self.is_dataset(&name[..end]), "/{} is a dataset, not a group", &name[..end]);
        }
        array.validate(&name)?;
        self.unsaved.insert(name, array);
        self.is_changed = true;
        Ok(())
    }

    /// Makes the dataset if there is none.
    pub fn append(&mut self, name: String, rows: Array) -> Result<()> {
        if let Some(array) = self.unsaved.get_mut(&name) {
            return array.append(&rows);
        }
        let (Some(source), Some(dataset), true) = (&self.source, self.saved_dataset(&name), self.is_writable) else {
            return self.write(name, rows);
        };
        let mut array = Array::copied(source, &dataset)?;
        array.append(&rows)?;
        self.unsaved.insert(name, array);
        self.is_changed = true;
        Ok(())
    }
}

/// Programs count on a file being saved when they end.
impl Drop for File {
    fn drop(&mut self) {
        if let Err(error) = self.flush() {
            eprintln!("hdf5: cannot save <{}>: {error:#}", self.path.display());
        }
    }
}
