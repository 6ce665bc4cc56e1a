package = "cltorch-standalone"
version = "scm-1"

source = { url = "git+file://." }

description = {
   summary = "The th command, for machines without Torch7",
   detailed = "Runs Torch7 programs on cltorch's standalone host. Not for a Torch7 tree, which has a th of its own.",
   license = "BSD-2-Clause",
}

-- th also needs Penlight and LuaFileSystem. They are not listed because LuaRocks cannot see the system's packages of
-- them, and would refuse to install offline; scripts/install fetches them if they are missing.
dependencies = { "lua == 5.1", "cltorch" }

build = {
   type = "command",
   build_command = 'sh rockspecs/build standalone "$(PREFIX)"',
   install = { lua = { ["cltorch.commands.th"] = "bin/th" }, bin = { th = "rockspecs/launcher" } },
   copy_directories = {},
   platforms = { windows = { build_command = "rem", install = { bin = { th = "bin/th" } } } },
}
