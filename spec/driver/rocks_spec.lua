local support = require 'spec.driver.support'
local must, quote = support.must, support.quote

local hasTools = support.hasCommand 'luarocks' and support.hasCommand 'zip' and support.hasCommand 'unzip'
local it = torch._standalone and support.itWithTool(hasTools, 'luarocks, zip and unzip')
   or support.itStandalone

support.describe(require 'busted', 'the rocks', function()
   local tools

   -- A cargo that does nothing, and the files under test where it would have left them.
   setup(function()
      local folder = support.newFolder()
      local libraries = paths.dirname(package.searchpath('cltorch_native', package.cpath))
      must(('cd %s && mkdir release && ln -s /bin/true cargo && from=%s && cp "$from/../bin/th" release && '):format(
         quote(folder), quote(libraries)) .. 'for n in native companions; do '
         .. 'cp "$from/cltorch_$n.so" release/libcltorch_$n.so; done')
      tools = ('unset LUA_PATH LUA_CPATH; export CARGO_TARGET_DIR=%s PATH=%s:$PATH; '):format(
         quote(folder), quote(folder))
   end)

   local function checkTree(tree)
      local elsewhere = 'unset LUA_PATH LUA_CPATH; cd /; '
      support.contains(must(elsewhere .. tree .. '/bin/cltorch-doctor'), tree .. '/lib', 'Ready')
      local code = [[require 'threads'(1):addjob(function() return #require('tds').Vec(1, 2, 3) end, print)
         print(#nn.Sequential():add(nn.Tanh()), nn.MulConstant(-1):cl():forward(torch.ClTensor{-2})[1])]]
      assert.matches('^1%s+2%s+3%s+$', must(('%s%s/bin/th -l clnn -e %s'):format(elsewhere, tree, quote(code))))
      support.contains(select(2, support.shell(elsewhere .. tree .. '/bin/cltorch-rock')), 'usage: cltorch-rock')
      assert.equal('true', must(elsewhere .. tree .. [[/bin/qlua -e 'io.write(tostring((pcall(require, "qt"))))']]))
      local checkpoint = quote(paths.concat 'spec/fixtures/checkpoints/convnet.t7')
      support.contains(must(('%s%s/bin/cltorch-model info %s'):format(elsewhere, tree, checkpoint)), 'nn.Sequential')
   end

   -- Installs the four rocks, from files whose names have the rock's in place of the pattern's %s.
   local function install(tree, pattern)
      for _, name in ipairs{'cltorch-[0-9]', 'clnn', 'cltorch-companions', 'cltorch-standalone'} do
         local words = ('--tree=%s install --deps-mode=none %s'):format(tree, pattern:format(name))
         must(('%s cd / && %s %s'):format(tools, quote(paths.concat 'scripts/luarocks'), words))
      end
   end

   it('install from the checkout, and then need no variable', function()
      local tree = support.newFolder()
      must(tools .. 'scripts/install --tree ' .. tree)
      checkTree(tree)
   end)

   for kind, option in pairs{built = '', source = '--source'} do
      it('install from ' .. kind .. ' rock files', function()
         local files, tree = support.newFolder(), support.newFolder()
         must(('%s scripts/package %s %s'):format(tools, option, files))
         install(tree, files .. '/%s*.rock')
         checkTree(tree)
      end)
   end

   it('make an archive that takes no Lua module from outside itself', function()
      local folder = support.newFolder()
      must(('%s scripts/package --archive %s && cd %s && tar xf *.gz && mv */ moved'):format(tools, folder, folder))
      checkTree(folder .. '/moved')
      local output = must(('cd / && env -i %s/moved/bin/th -e %s'):format(folder, quote [[
         print(require('cjson').encode{1})
         for name in pairs(package.loaded) do
            local file = package.searchpath(name, package.path .. ';' .. package.cpath)
            if file and not file:find '/moved/' then print(file) end
         end]]))
      assert.matches('^%[1%]%s+$', output)
   end)

   it('install from the URL of a plain clone, and name the tag only where there is one', function()
      local repository, files, tree = support.newFolder(), support.newFolder(), support.newFolder()
      local git = ('git -C %s -c user.name=spec -c user.email=spec@example.invalid '):format(repository)
      must(('cp -R .cargo Cargo.* bin docs lua rockspecs scripts %s'):format(repository))
      must(('%s init -q && %s add . && %s commit -q -m Start'):format(git, git, git))
      must(('scripts/package --git %s %s'):format(repository, files))
      install(tree, files .. '/%s*.rockspec')
      checkTree(tree)

      local tag = 'v' .. require('cltorch_native').internal.version()
      must(('%s tag %s && scripts/package --git %s %s'):format(git, tag, repository, files))
      support.contains(must(('cat %s/clnn*'):format(files)), ('tag = "%s"'):format(tag))
   end)

   it('have the version of the Python package, which th prints', function()
      local version = support.read 'python/pyproject.toml':match '\nversion = "(.-)"'
      support.contains(select(2, support.run{'--version'}), 'cltorch ' .. version)
   end)
end)
