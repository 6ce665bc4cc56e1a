local support = require 'spec.support'
local quote = support.quote

local runnable = torch._standalone and support.shell 'command -v cmake && command -v git' == 0
local it = runnable and it or function(name) pending(name .. ' (needs the standalone host, cmake and git)') end

describe('cltorch-rock', function()
   local folder
   before_each(function() folder = support.newFolder() end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function checkout(files)
      for name, text in pairs(files) do
         paths.mkdir(paths.dirname(folder .. '/a rock/' .. name))
         support.write(folder .. '/a rock/' .. name, text)
      end
      return folder .. '/a rock'
   end

   local function install(source)
      return support.shell(('scripts/rock --tree %s/tree %s'):format(folder, quote(source)))
   end

   local function installed()
      local command = ('cd %s/tree/share/lua/5.1 && find . -type f | LC_ALL=C sort | xargs'):format(folder)
      return select(2, support.shell(command))
   end

   it("installs what a rock's CMake files name, and says what is missing", function()
      local status, output = install(checkout{
         ['rocks/demo-scm-1.rockspec'] = [[package = 'demo' build = {type = 'command', build_command = 'false'}
            dependencies = {'torch >= 7.0', 'nn', 'hdf5', 'absent >= 1'}]],
         ['CMakeLists.txt'] = [[
            CMAKE_MINIMUM_REQUIRED(VERSION 2.6 FATAL_ERROR)
            FIND_PACKAGE(Torch REQUIRED)
            FILE(GLOB scripts *.lua)
            ADD_SUBDIRECTORY(parts)
            ADD_TORCH_PACKAGE(demo "fast.c" "${scripts};more/extra.lua")
            TARGET_LINK_LIBRARIES(demo TH)
            INSTALL(DIRECTORY data DESTINATION ${Torch_INSTALL_LUA_PATH_SUBDIR}/demo)]],
         ['parts/CMakeLists.txt'] = 'FILE(GLOB scripts *.lua)\nADD_TORCH_PACKAGE(demo/parts "" "${scripts}")',
         ['init.lua'] = '', ['more/extra.lua'] = '', ['more/not.lua'] = '', ['parts/a.lua'] = '', ['data/b/c.txt'] = '',
      })
      assert.equal(0, status, output)
      assert.equal('./demo/data/b/c.txt ./demo/extra.lua ./demo/init.lua ./demo/parts/a.lua\n', installed())
      assert.truthy(output:find 'native code is left out')
      assert.same({'absent >= 1'}, {output:match 'also needs (.*), which'})
   end)

   it('installs the modules of the newest rockspec at a tag of a git URL', function()
      local rockspec = "package = 'demo'\nbuild = {modules = {demo = 'init.lua', ['demo.%s'] = 'x.lua'}}"
      local source = checkout{
         ['demo-1.9-1.rockspec'] = rockspec:format 'old', ['demo-1.10-1.rockspec'] = rockspec:format 'new',
         ['init.lua'] = '', ['x.lua'] = '',
      }
      local commit = 'git add -A && git -c user.name=spec -c user.email=spec@localhost commit -qm change'
      assert.equal(0, (support.shell(('cd %s && git init -q && %s && git tag v1 && rm x.lua && %s'):format(
         quote(source), commit, commit))))
      local status, output = install('file://' .. source)
      assert(status == 1 and output:find 'lacks .*x.lua' and not paths.dirp(folder .. '/tree'), output)
      assert.equal(0, (install('file://' .. source .. '#v1')))
      assert.equal('./demo/init.lua ./demo/new.lua\n', installed())
   end)

   it('refuses a rock that would hide one of ours', function()
      local status, output = install(checkout{['image-1-1.rockspec'] = "package = 'hdf5' build = {}"})
      assert(status == 1 and output:find 'hdf5 comes with cltorch', output)
   end)
end)
