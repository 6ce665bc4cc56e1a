//! The flag that a kernel sets when it meets a bad index: see `CHECKED_INDEX` in kernels/prelude.cl.

use crate::error::{Error, Kind, Result};
use crate::opencl::{self, Buffer};

/// The site, the limit, whether the value is a long rather than a float, and its bits.
pub type Report = [u32; 5];

pub struct Faults {
    pub buffer: Buffer,
    sites: Vec<&'static str>,
    /// A kernel that can set the flag has been launched since it was last read.
    pub is_armed: bool,
}

impl Faults {
    pub fn new(driver: &opencl::Device) -> Result<Self> {
        let faults = Self { buffer: driver.allocate(size_of::<Report>())?, sites: Vec::new(), is_armed: false };
        faults.clear(driver)?;
        Ok(faults)
    }

    fn clear(&self, driver: &opencl::Device) -> Result<()> {
        driver.write(&self.buffer, 0, Box::new([0; size_of::<Report>()]))
    }

    /// The number, from 1, under which a kernel reports for `what`.
    pub fn arm(&mut self, what: &'static str) -> u32 {
        self.is_armed = true;
        if !self.sites.contains(&what) {
            self.sites.push(what);
        }
        self.sites.iter().take_while(|&&site| site != what).count() as u32 + 1
    }

    pub fn check(&mut self, driver: &opencl::Device, [site, limit, is_long, low, high]: Report) -> Result<()> {
        let what = (site as usize).checked_sub(1).and_then(|site| self.sites.get(site));
        if what.is_some() {
            self.clear(driver)?;
        }
        self.is_armed = false;
        what.map_or(Ok(()), |what| {
            let long: i64 = bytemuck::cast([low, high]);
            let value = if is_long == 0 { f32::from_bits(low).to_string() } else { long.to_string() };
            Err(Error::new(Kind::Deferred, format!("{what} {value} is out of range: it must be from 1 to {limit}")))
        })
    }
}
