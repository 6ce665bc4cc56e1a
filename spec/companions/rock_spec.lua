local support = require 'spec.support'
local quote = support.quote

local hasTools = support.hasCommand 'cmake' and support.hasCommand 'git'
local it = torch._standalone and support.itWithTool(hasTools, 'cmake and git')
   or support.itStandalone

describe('cltorch-rock', function()
   local folder
   before_each(function() folder = support.newFolder() end)
   after_each(function() paths.rmall(folder, 'yes') end)

   local function checkout(files, place)
      place = folder .. '/' .. (place or 'a rock')
      for name, text in pairs(files) do
         paths.mkdir(paths.dirname(place .. '/' .. name))
         support.write(place .. '/' .. name, text)
      end
      return place
   end

   local COMMIT = 'git add -A && git -c user.name=spec -c user.email=spec@localhost commit -qm change'

   -- Makes a repository that stands in for one on GitHub.
   local function publish(name, files, tag)
      local command = ('cd %s && git init -q && %s && git tag %s'):format(checkout(files, 'hub/' .. name), COMMIT, tag)
      assert.equal(0, (support.shell(command)))
   end

   -- Git may read only local repositories, and `luarocks` only records its arguments and hands out prepared rockspecs.
   local function install(...)
      checkout({luarocks = [[#!/bin/sh
         echo "$@" >>"$0.log"
         if [ "$3" = download ]; then cp "$0-$5.rockspec" .; fi]]}, 'mocks')
      local words = {}
      for i, word in ipairs{...} do words[i] = quote(word) end
      local command = 'chmod +x @/mocks/luarocks && PATH=@/mocks:$PATH GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 '
         .. 'GIT_CONFIG_KEY_0=url.file://@/hub/.insteadOf GIT_CONFIG_VALUE_0=https://github.com/ '
         .. 'scripts/rock --tree @/tree '
      return support.shell(command:gsub('@', {['@'] = folder}) .. table.concat(words, ' '))
   end

   local function runInTree(code)
      local command = "LUA_PATH='%s/tree/share/lua/5.1/?.lua;;' LUA_CPATH='%s/tree/lib/lua/5.1/?.so;;' scripts/th -e %s"
      return select(2, support.shell(command:format(folder, folder, quote(code))))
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
         ['fast.c'] = '#include "fast.h"', ['fast.h'] = '#include <TH/TH.h>',
      })
      assert.equal(0, status, output)
      assert.equal('./demo/data/b/c.txt ./demo/extra.lua ./demo/init.lua ./demo/parts/a.lua ./leftout/libdemo.lua\n',
         installed())
      assert.truthy(output:find 'native code is left out')
      assert.equal('absent', output:match 'also needs (.-), which')
   end)

   it('installs the modules of the newest rockspec at a tag of a git URL', function()
      local rockspec = "package = 'demo'\nbuild = {modules = {demo = 'init.lua', ['demo.%s'] = 'x.lua'}}"
      local source = checkout{
         ['demo-1.9-1.rockspec'] = rockspec:format 'old', ['demo-1.10-1.rockspec'] = rockspec:format 'new',
         ['init.lua'] = '', ['x.lua'] = '',
      }
      assert.equal(0, (support.shell(('cd %s && git init -q && %s && git tag v1 && rm x.lua && %s'):format(
         quote(source), COMMIT, COMMIT))))
      local status, output = install('file://' .. source)
      assert(status == 1 and output:find 'lacks .*x.lua' and not paths.dirp(folder .. '/tree'), output)
      assert.equal(0, (install('file://' .. source .. '#v1')))
      assert.equal('./demo/init.lua ./demo/new.lua\n', installed())
   end)

   it("honours a rockspec's variables, in subfolders too, and installs commands", function()
      local status, output = install('make', checkout{
         ['rocks/mini-scm-1.rockspec'] = [[package = 'mini'
            build = {type = 'cmake', variables = {WHERE = '$(LUADIR)', COMMANDS = '$(BINDIR)'}}]],
         ['rocks/other-scm-2.rockspec'] = "error 'not this one'",
         ['CMakeLists.txt'] = [[
            find_library(ABSENT no_such_library REQUIRED)
            install(DIRECTORY mini DESTINATION ${WHERE} FILES_MATCHING PATTERN "*.lua")
            install(FILES run.lua DESTINATION ${COMMANDS} RENAME mini)
            add_subdirectory(more)]],
         ['more/CMakeLists.txt'] = 'install(FILES a.lua DESTINATION ${WHERE}/mini)',
         ['mini/init.lua'] = '', ['mini/notes.txt'] = '', ['more/a.lua'] = '', ['run.lua'] = 'print(1)',
      } .. '/rocks/mini-scm-1.rockspec')
      assert.equal(0, status, output)
      assert.equal('./mini/a.lua ./mini/init.lua\n', installed())
      assert.equal('#!/usr/bin/env th\nprint(1)', support.read(folder .. '/tree/bin/mini'))
   end)

   it('installs the whole of a folder named lua, as LuaRocks does', function()
      assert.equal(0, (install(checkout{
         ['maze-1-1.rockspec'] = "package = 'maze' build = {modules = {maze = 'lua/maze/init.lua'}}",
         ['lua/maze/init.lua'] = '', ['lua/maze/images/a.png'] = '',
      })))
      assert.equal('./maze/images/a.png ./maze/init.lua\n', installed())
   end)

   it('takes checkouts that have no rockspec', function()
      assert.equal(0, (install(checkout({['init.lua'] = '', ['a/b.lua'] = ''}, 'whole'),
         checkout({['lib/one.lua'] = '', ['spec/not.lua'] = ''}, 'one.lua'))))
      assert.equal('./one.lua ./whole/a/b.lua ./whole/init.lua\n', installed())
      local status, output = install(checkout{['build.lua'] = '', ['src/a.c'] = ''})
      assert(status == 1 and output:find 'it has C files', output)
   end)

   it('compiles plain C, from a rockspec or a CMake file, and installs nothing if that fails', function()
      local listed = checkout{
         ['api/rocks/sum-1-1.rockspec'] = [[package = 'sum'
            build = {modules = {['sum.core'] = {sources = {'c/sum.c'}, incdirs = {'h'}, defines = {'B=$(B)'}}}}]],
         ['c/sum.c'] = '#include <a.h>\nint sum(void) { return A + B; }', ['h/a.h'] = '#define A 40',
      }
      local status, output = install(listed)
      assert(status == 1 and output:find 'cc failed' and not paths.dirp(folder .. '/tree'), output)
      status, output = install(listed, 'B=2', checkout({
         ['CMakeLists.txt'] = [[add_definitions(-DN=7)
            add_library(seven SHARED seven.c)
            install(TARGETS seven LIBRARY DESTINATION lib)]],
         ['seven.c'] = 'int seven(void) { return N; }',
      }, 'seven'))
      assert.equal(0, status, output)
      assert.equal('42 7', runInTree [[
         local ffi = require 'ffi'
         ffi.cdef 'int sum(void); int seven(void);'
         local function open(name) return ffi.load(package.searchpath(name, package.cpath)) end
         io.write(open 'sum.core'.sum(), ' ', open 'libseven'.seven())]])
   end)

   it('knows rocks by name, and brings their dependencies in versions that work', function()
      local function rock(name, needs, text)
         local rockspec = "package = '%s' dependencies = {%s} build = {modules = {%s = 'main.lua'}}"
         return {[name .. '-scm-1.rockspec'] = rockspec:format(name, needs, name), ['main.lua'] = text or ''}
      end
      publish('Element-Research/rnn', rock('rnn', "'torch >= 7.0', 'nn', 'moses >= 1.3.1', 'lua-csnappy'"), 'v1')
      publish('Yonaba/Moses', rock('moses', "'rnn'", "_MODULEVERSION = '1.6.1'"), 'Moses-1.6.1-1')
      publish('Yonaba/Moses', rock('moses', '', "_MODULEVERSION = '2.1.0'"), 'Moses-2.1.0-1')
      checkout({['moses.lua'] = "_MODULEVERSION = '2.1.0'"}, 'tree/share/lua/5.1')
      local status, output = install('install', 'rnn', 'cunn')
      assert.equal(0, status, output)
      assert.equal('./moses.lua ./rnn.lua\n', installed())
      assert.matches('1.6.1', support.read(folder .. '/tree/share/lua/5.1/moses.lua'))
      assert.matches('cunn comes with cltorch', output)
      assert.matches('/tree install lua%-csnappy', support.read(folder .. '/mocks/luarocks.log'))

      status, output = install('libnnx2')
      assert(status == 1 and output:find 'cltorch%-rock %-%-list', output)
   end)

   it("looks up any other name on Torch's server, and leaves a rock that comes as an archive to LuaRocks", function()
      publish('someone/layers', {['layers.lua'] = ''}, 'v1')
      checkout({
         ['luarocks-layers.rockspec'] = [[package = 'layers' source = {url = 'git://github.com/someone/layers'}
            dependencies = {'torch >= 7.0', 'plain'} build = {modules = {layers = 'layers.lua'}}]],
         ['luarocks-plain.rockspec'] = "package = 'plain' source = {url = 'file:///plain.tar.gz'} build = {}",
      }, 'mocks')
      assert.equal(0, (install 'layers'))
      assert.equal('./layers.lua\n', installed())
      assert.matches('torch/rocks/master download %-%-rockspec layers.*install plain',
         support.read(folder .. '/mocks/luarocks.log'))
      assert.equal(0, (install('--from=here', 'plain')))
      assert.matches('\n%-%-server=here [^\n]* install plain', support.read(folder .. '/mocks/luarocks.log'))
   end)

   it('lets a rock load without the C that was left out, and explains a call into that', function()
      assert.equal(0, (install(checkout{
         ['mixed-1-1.rockspec'] = "package = 'mixed' build = {modules = {mixed = 'mixed.lua', libmixed = 'c.c'}}",
         ['mixed.lua'] = "local native = require 'libmixed' torch.class 'mixed.A' return {native = native, plain = 7}",
         ['c.c'] = '#include "luaT.h"',
      })))
      local output = runInTree [[
         print((pcall(require, 'libmixed')), require 'mixed'.plain, torch.Tensor().nn.other)
         print(pcall(require 'mixed'.native.solve))
         print(pcall(torch.Tensor().nn.Tree_updateOutput))]]
      assert.matches('^false%s+7%s+nil', output)
      assert.matches('solve is missing. cltorch%-rock left out libmixed', output)
      assert.matches('Tree_updateOutput is missing. cltorch%-rock left out libmixed', output)
   end)

   it('builds a plain library with CMake, and links a later rock with it', function()
      local status, output = install(checkout({
         ['CMakeLists.txt'] = [[cmake_minimum_required(VERSION 3.5)
            project(base C)
            add_library(base SHARED base.c)
            install(FILES base.h DESTINATION include)
            install(TARGETS base DESTINATION lib)]],
         ['base.h'] = 'int base(void);', ['base.c'] = 'int base(void) { return 5; }',
      }, 'base'), checkout{
         ['CMakeLists.txt'] = 'if(NOT ${CMAKE_SYSTEM_NAME} STREQUAL "Other")\nadd_subdirectory(wrap)\nendif()',
         ['wrap/CMakeLists.txt'] = [[find_path(HEADERS base.h)
            find_library(BASE base)
            include_directories(${HEADERS})
            add_torch_package(wrap wrap.c init.lua)
            target_link_libraries(wrap ${BASE})]],
         ['wrap/wrap.c'] = '#include <base.h>\nint wrap(void) { return base() + 1; }', ['wrap/init.lua'] = '',
      })
      assert.equal(0, status, output)
      assert.equal('6', runInTree [[
         require 'ffi'.cdef 'int wrap(void);'
         io.write(require 'ffi'.load(package.searchpath('libwrap', package.cpath)).wrap())]])
   end)

   it("follows a rockspec's URL to the branch that it names", function()
      local rockspec = [[package = 'envs' build = {modules = {envs = 'envs.lua'}}
         source = {url = 'git://github.com/someone/envs', branch = 'v1'}]]
      publish('someone/envs', {['envs.lua'] = 'old'}, 'v1')
      publish('someone/envs', {['envs.lua'] = 'new', ['rocks/envs-scm-1.rockspec'] = rockspec}, 'v2')
      assert.equal(0, (install 'https://raw.githubusercontent.com/someone/envs/master/rocks/envs-scm-1.rockspec'))
      assert.equal('old', support.read(folder .. '/tree/share/lua/5.1/envs.lua'))
   end)

   it('is named for a missing module, but only for a rock that it knows', function()
      local function advice(module) return select(2, pcall(function() return (require(module)) end)) end
      assert.matches('cltorch%-rock lua%-csnappy$', advice 'snappy')
      assert.matches('cltorch%-rock torchnet%-sequential$', advice 'torchnet.sequential.absent')
      assert.matches('cannot run without it', advice 'fb.python')
      for _, module in ipairs{'libabsent', 'absent', 'util.absent'} do
         assert.is_nil(advice(module):match '\n.*':find(module:match '%a+'))
      end
   end)

   it('passes over a rock that would hide one of ours', function()
      local status, output = install(checkout{['image-1-1.rockspec'] = "package = 'hdf5' build = {}"})
      assert(status == 0 and output:find 'hdf5 comes with cltorch' and not paths.dirp(folder .. '/tree'), output)
   end)
end)
