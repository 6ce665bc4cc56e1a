package = "cltorch-standalone"
version = "scm-1"

source = { url = "git+file://." }

description = {
   summary = "The th command, for machines without Torch7",
   detailed = "Runs Torch7 programs on cltorch's standalone host. Not for a Torch7 tree, which has a th of its own.",
   license = "BSD-2-Clause",
}

dependencies = { "lua == 5.1", "cltorch", "penlight", "luafilesystem", "lua-cjson" }

build = {
   type = "command",
   build_command = 'sh rockspecs/build no-torch7 "$(PREFIX)" && sh rockspecs/build compile cltorch-th',
   install_command = 'sh rockspecs/build th "$(BINDIR)"',
   copy_directories = {},
   -- There a C module imports Lua from lua51.dll, so th is a script for the installed LuaJIT.
   platforms = { windows = { build_command = "rem", install_command = "rem", install = { bin = { th = "bin/th" } } } },
}
