//! What the standalone host needs of the operating system and cannot get from Lua. Failures are returned to Lua as
//! strings, which the callers in lua/standalone raise.

mod prompt;

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use cltorch_common::FileName;
use mlua::{Function, Lua, Table};

use crate::cpu::parallel;

/// The table that Lua knows as `native.standalone`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    table.set("clocks", lua.create_function(|_, ()| Ok(clocks()))?)?;
    table
        .set("cores", lua.create_function(|_, ()| Ok(std::thread::available_parallelism().map_or(1, usize::from)))?)?;
    table.set("threadCount", lua.create_function(|_, ()| Ok(parallel::thread_count()))?)?;
    let set_thread_count = |_: &Lua, count: f64| {
        parallel::set_thread_count(count as usize);
        Ok(())
    };
    table.set("setThreadCount", lua.create_function(set_thread_count)?)?;
    table.set("entropy", lua.create_function(|_, ()| Ok(RandomState::new().hash_one(()) as u32))?)?;
    table.set("readLine", lua.create_function(prompt::read_line)?)?;
    let sleep = |_: &Lua, seconds: f64| {
        std::thread::sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default());
        Ok(())
    };
    table.set("sleep", lua.create_function(sleep)?)?;
    // `write` fills the file whose name it is given, and returns what went wrong, if anything did.
    let replace_file = |_: &Lua, (path, write): (FileName, Function)| {
        let outcome = cltorch_common::replace_file(&path, |draft| {
            match write.call::<Option<mlua::BString>>(FileName(draft.into())) {
                Ok(None) => Ok(()),
                Ok(Some(problem)) => Err(std::io::Error::other(problem.to_string())),
                Err(error) => Err(std::io::Error::other(error.to_string())),
            }
        });
        Ok(outcome.err().map(|error| error.to_string()))
    };
    table.set("replaceFile", lua.create_function(replace_file)?)?;
    Ok(table)
}

/// Seconds since 1970, and the processor seconds that the process has spent in user and in system code.
fn clocks() -> (f64, f64, f64) {
    let real = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let (user, system) = processor_seconds();
    (real, user, system)
}

#[cfg(unix)]
fn processor_seconds() -> (f64, f64) {
    // SAFETY: `rusage` is plain integers, for which zero is valid, and getrusage writes only within it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (seconds(usage.ru_utime), seconds(usage.ru_stime))
}

#[cfg(windows)]
fn processor_seconds() -> (f64, f64) {
    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

    let [mut start, mut end, mut system, mut user] = [FILETIME::default(); 4];
    // SAFETY: each of the four results has a place to go.
    unsafe { GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut system, &mut user) };
    // The unit is 100 ns.
    let seconds = |time: FILETIME| (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) as f64 / 1e7;
    (seconds(user), seconds(system))
}
