-- Written for LuaRocks 2.3, which Torch7 ships, and later ones. Torch7 is no dependency: where it is absent,
-- lua/standalone takes its place.
package = "cltorch"
version = "scm-1"

-- `luarocks make` builds the checkout and reads no URL; scripts/package writes the real one.
source = { url = "git+file://." }

description = {
   summary = "OpenCL tensors for Torch7",
   detailed = "torch.ClTensor and its library, on any OpenCL 1.2 device. Needs LuaJIT, and cargo to build.",
   license = "BSD-2-Clause",
}

dependencies = { "lua == 5.1" }

build = {
   type = "command",
   build_command = "sh rockspecs/build compile cltorch",
   install_command = 'sh rockspecs/build library cltorch_native "$(LIBDIR)"'
      .. ' && cp -R lua/clcore lua/cltorch lua/standalone "$(LUADIR)"',
   install = {
      lua = { ["cltorch.commands.doctor"] = "bin/cltorch-doctor" },
      bin = { ["cltorch-doctor"] = "rockspecs/launcher" },
   },
   copy_directories = { "docs" },
   platforms = {
      windows = {
         install = { bin = { ["cltorch-doctor"] = "bin/cltorch-doctor" } },
         -- LuaRocks sets CC to MinGW's compiler, which cargo would then use for any target.
         build_command = [[set "CC=" && cargo build --release --locked --package cltorch --target-dir target]],
         install_command = [[copy target\release\cltorch_native.dll "$(LIBDIR)"]]
            .. [[ && xcopy /e /i lua\clcore "$(LUADIR)\clcore"]]
            .. [[ && xcopy /e /i lua\cltorch "$(LUADIR)\cltorch" && xcopy /e /i lua\standalone "$(LUADIR)\standalone"]],
      },
   },
}
