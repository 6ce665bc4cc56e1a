local support = require 'spec.driver.support'
local must, quote = support.must, support.quote

local runnable = torch._standalone and support.shell 'command -v luarocks zip unzip' == 0
local it = runnable and it or function(name) pending(name .. ' (needs the standalone host, luarocks and zip)') end

support.describe(require 'busted', 'the rocks', function()
   local tools

   -- A cargo that does nothing, and the library under test where it would have left one.
   setup(function()
      local folder = support.newFolder()
      must(('cd %s && mkdir release && ln -s /bin/true cargo && cp %s release/libcltorch_native.so'):format(
         quote(folder), quote(package.searchpath('cltorch_native', package.cpath))))
      tools = ('unset LUA_PATH LUA_CPATH; export CARGO_TARGET_DIR=%s PATH=%s:$PATH; '):format(
         quote(folder), quote(folder))
   end)

   local function checkTree(tree)
      local elsewhere = 'unset LUA_PATH LUA_CPATH; cd /; '
      support.contains(must(elsewhere .. tree .. '/bin/cltorch-doctor'), tree .. '/lib', 'Ready')
      local code = 'print(nn.MulConstant(-1):cl():forward(torch.ClTensor{-2})[1])'
      assert.equal('2\n', must(('%s%s/bin/th -l clnn -e %s'):format(elsewhere, tree, quote(code))))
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
         for _, name in ipairs{'cltorch-[0-9]', 'clnn', 'cltorch-standalone'} do
            must(('%s cd / && luarocks --tree=%s install %s/%s*.rock'):format(tools, tree, files, name))
         end
         checkTree(tree)
      end)
   end
end)
