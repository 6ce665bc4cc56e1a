//! Line editing, history and completion for the prompt of `th`.

use std::io::IsTerminal;
use std::path::Path;

use cltorch_common::FileName;
use mlua::{Function, IntoLuaMulti, Lua, MultiValue};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

/// A Lua function from the text before the cursor to the names that could finish it, and their typed length.
struct Completion(Function);

impl rustyline::completion::Completer for Completion {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let (names, typed): (Vec<String>, usize) = self.0.call(&line[..cursor]).unwrap_or_default();
        Ok((cursor.saturating_sub(typed), names))
    }
}

impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::Helper for Completion {}

fn edit(prompt: &str, history: &Path, completion: Completion) -> rustyline::Result<String> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000)?.build();
    let mut editor = Editor::<Completion, FileHistory>::with_config(config)?;
    editor.set_helper(Some(completion));
    if !std::io::stdin().is_terminal() {
        return editor.readline("");
    }
    // The prompt is still of use with no history yet, or with nowhere to keep it.
    let _ = editor.load_history(history);
    let line = editor.readline(prompt)?;
    editor.add_history_entry(&line)?;
    let _ = editor.append_history(history);
    Ok(line)
}

/// Gives the line; false after Ctrl-C; nil at the end of the input; or nil and a message.
pub fn read_line(lua: &Lua, (prompt, history, complete): (String, FileName, Function)) -> mlua::Result<MultiValue> {
    match edit(&prompt, &history, Completion(complete)) {
        Ok(line) => line.into_lua_multi(lua),
        Err(ReadlineError::Interrupted) => false.into_lua_multi(lua),
        Err(ReadlineError::Eof) => mlua::Nil.into_lua_multi(lua),
        Err(error) => (mlua::Nil, error.to_string()).into_lua_multi(lua),
    }
}
