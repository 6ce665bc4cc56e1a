//! The steps that lua/cltorch/doctor takes.

use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::binding::Scope::Internal;
use super::binding::{Registry, Reply};
use crate::error::invalid;
use crate::opencl;

pub fn register(registry: &mut Registry) {
    registry.add(Internal, "diagnose", "", |_| {
        let opencl::Diagnosis { search, devices, cache, remedies } = opencl::diagnose();
        Ok(Reply::Many(vec![
            Reply::Text(search),
            Reply::List(devices.into_iter().map(Reply::Text).collect()),
            Reply::Text(cache),
            Reply::List(remedies.into_iter().map(Reply::Text).collect()),
        ]))
    });
    registry.add(Internal, "canRunChild", "", |_| Ok(interpreter().is_some()));
    registry.add(Internal, "runChild", "code:string seconds:number", |call| {
        let limit = Duration::from_secs(call.count(1)? as u64);
        let (output, failure) = run_child(call.text(0).unwrap_or_default(), limit)
            .map_err(|error| invalid!("cannot start a process: {error}"))?;
        Ok(Reply::Many([output].into_iter().chain(failure).map(Reply::Text).collect()))
    });
}

/// This process's executable, unless it is a program that only embeds Lua.
fn interpreter() -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?;
    let name = path.file_stem()?.to_str()?;
    (name == "th" || name.starts_with("luajit")).then_some(path)
}

/// Runs Lua code in a new process. Gives all that it printed, and how it ended if that was not well.
fn run_child(code: &str, limit: Duration) -> io::Result<(String, Option<String>)> {
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new(interpreter().ok_or(io::ErrorKind::NotFound)?);
    command.args(["-e", code]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let (mut child, start) = (command.spawn()?, Instant::now());
    let failure = loop {
        if let Some(status) = child.try_wait()? {
            break (!status.success()).then(|| format!("ended with {status}"));
        }
        if start.elapsed() > limit {
            child.kill()?;
            // One that hangs in the kernel may never end, so this is no place to wait for it.
            std::thread::spawn(move || child.wait());
            break Some(format!("was stopped after {} s", limit.as_secs()));
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    Ok((String::from_utf8_lossy(&output).into_owned(), failure))
}
