//! Returns values to Lua. This may raise a Lua error for want of memory, so no lock is held and no panic is caught here.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use mlua::ffi;

use super::read::{CONTEXT, Stack};
use super::{Hook, Reply, Tag};

impl Stack {
    /// Gives the number of values pushed.
    pub fn push(self, reply: Reply) -> c_int {
        let state = self.0;
        // SAFETY: the state is running. Lua grants a function 20 free slots, and whatever may need more checks first.
        unsafe {
            match reply {
                Reply::Usual => return 0,
                Reply::Nil => ffi::lua_pushnil(state),
                Reply::Bool(value) => ffi::lua_pushboolean(state, value.into()),
                Reply::Number(value) => ffi::lua_pushnumber(state, canonical(value)),
                Reply::Text(text) => ffi::lua_pushlstring_(state, text.as_ptr().cast(), text.len()),
                Reply::Argument(position) => ffi::lua_pushvalue(state, position as c_int + 1),
                Reply::Tensor(tensor) => self.push_object(Tag { class: tensor.class, is_storage: false }, tensor),
                Reply::Storage(storage) => self.push_object(Tag { class: storage.class, is_storage: true }, storage),
                Reply::Sizes(sizes) => {
                    ffi::luaL_checkstack(state, sizes.len() as c_int + 1, c"sizes".as_ptr());
                    ffi::lua_rawgeti_(state, CONTEXT, Hook::LongStorage as c_int);
                    sizes.iter().for_each(|&size| ffi::lua_pushnumber(state, size as f64));
                    ffi::lua_call(state, sizes.len() as c_int, 1);
                }
                Reply::List(items) => {
                    self.push_table(items.len(), 0);
                    for (position, item) in (1..).zip(items) {
                        self.push_one(item);
                        ffi::lua_rawseti_(state, -2, position);
                    }
                }
                Reply::Numbers(sizes, numbers) => self.push_numbers(&sizes, &numbers),
                Reply::Record(fields) => {
                    self.push_table(0, fields.len());
                    for (name, value) in fields {
                        self.push(name.into());
                        self.push_one(value);
                        ffi::lua_rawset(state, -3);
                    }
                }
                Reply::Many(replies) => {
                    ffi::luaL_checkstack(state, replies.len() as c_int + 2, c"results".as_ptr());
                    return replies.into_iter().map(|reply| self.push(reply)).sum();
                }
            }
        }
        1
    }

    fn push_numbers(self, sizes: &[usize], numbers: &[f64]) {
        let Some((&length, inner)) = sizes.split_first() else { return self.push_table(0, 0) };
        self.push_table(length, 0);
        for (position, item) in (1..).zip(numbers.chunks(numbers.len() / length)) {
            // SAFETY: the state is running, and `push_table` has made room for an item above the table.
            unsafe {
                if inner.is_empty() {
                    ffi::lua_pushnumber(self.0, canonical(item[0]))
                } else {
                    self.push_numbers(inner, item)
                }
                ffi::lua_rawseti_(self.0, -2, position);
            }
        }
    }

    fn push_one(self, reply: Reply) {
        // SAFETY: the state is running; setting the top pads with nil or drops what is too much.
        unsafe {
            let top = ffi::lua_gettop(self.0);
            self.push(reply);
            ffi::lua_settop(self.0, top + 1);
        }
    }

    fn push_table(self, items: usize, fields: usize) {
        // SAFETY: the state is running.
        unsafe {
            ffi::luaL_checkstack(self.0, 6, c"table".as_ptr());
            ffi::lua_createtable(self.0, items as c_int, fields as c_int);
        }
    }

    fn push_object<T>(self, tag: Tag, object: Arc<T>) {
        // SAFETY: the new userdata is one word, which takes the reference before the metatable brings the finaliser.
        unsafe {
            let word = ffi::lua_newuserdata(self.0, size_of::<*const c_void>());
            word.cast::<*const T>().write(Arc::into_raw(object));
            ffi::lua_rawgeti_(self.0, CONTEXT, tag.number());
            ffi::lua_setmetatable(self.0, -2);
        }
    }
}

/// LuaJIT keeps its other types inside NaNs, so one with stray bits could pass for a pointer.
fn canonical(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value }
}
