package = "clnn"
version = "scm-1"

source = { url = "git+file://." }

description = {
   summary = "OpenCL back end for Torch7's nn",
   detailed = "Runs nn's modules and criteria on torch.ClTensor.",
   license = "BSD-2-Clause",
}

dependencies = { "lua == 5.1", "cltorch" }

build = {
   type = "command",
   install_command = 'cp -R lua/clnn "$(LUADIR)"',
   copy_directories = {},
   platforms = { windows = { install_command = [[xcopy /e /i lua\clnn "$(LUADIR)\clnn"]] } },
}
