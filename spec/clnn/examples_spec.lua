require 'clnn'
local support = require 'spec.support'

local function example(name, ...)
   return support.shell(support.quote{'scripts/th', 'examples/' .. name .. '.lua', ...})
end

describe('examples/char_lm.lua', function()
   local folder
   lazy_setup(function() folder = support.newFolder() end)
   lazy_teardown(function() paths.rmall(folder, 'yes') end)

   local function file(name, contents)
      support.write(folder .. '/' .. name, contents)
      return folder .. '/' .. name
   end

   local function train(text, ...)
      return example('char_lm', '-text', text, '-checkpoint', folder .. '/model.t7', '-layers', '1', '-hidden', '16',
         '-embedding', '8', '-batch_size', '4', '-seq_length', '10', '-learning_rate', '0.05', '-reports', '1', ...)
   end

   it('learns a text saved on Windows, resumes, and samples', function()
      local text = file('windows.txt', '\239\187\191' .. ('café 日本\r\n'):rep(60))
      local status, output = train(text, '-epochs', '5', '-length', '0')
      assert.equal(0, status, output)
      assert.matches('480 characters, 8 distinct', output)
      assert.is_true(tonumber(output:match('.*validation (%S+)')) < 0.1, output)

      local steps = tonumber(output:match('.*step (%d+)'))
      output = select(2, train(text, '-resume', folder .. '/model.t7', '-epochs', '0.01', '-length', '0'))
      assert.equal(steps + 1, tonumber(output:match('step (%d+)')), output)
      assert.is_true(tonumber(output:match('loss (%S+)')) < 0.2, output)

      output = select(2, example('char_lm', '-resume', folder .. '/model.t7', '-prime', 'ca', '-length', '13',
         '-temperature', '0'))
      assert.equal('café 日本\ncafé 日本\n', output)
   end)

   it('says what is wrong with its input', function()
      for message, arguments in pairs{
         ['cannot read .*nowhere'] = {folder .. '/nowhere.txt'},
         ['is empty'] = {file('empty.txt', ' \n')},
         ['too short: it has 5 characters.* needs 22'] = {file('short.txt', 'hello')},
         ['not UTF%-8 at line 2'] = {file('latin1.txt', ('a\ncaf\233\n'):rep(9))},
         ['UTF%-16'] = {file('utf16.txt', '\255\254a\0b\0')},
         ['%-hidden must be a positive whole number'] = {'LICENSE', '-hidden', '0'},
         ['cannot load .*LICENSE'] = {'LICENSE', '-resume', 'LICENSE'},
      } do
         local status, output = train(unpack(arguments))
         assert.equal(1, status, output)
         assert.matches(message, output)
         assert.not_matches('traceback', output)
      end
   end)
end)

describe('examples/convnet.lua', function()
   for precision, flag in pairs{floats = {}, ['mixed precision'] = {'-mixed'}} do
      it('learns its task in ' .. precision, function()
         local status, output = example('convnet', '-images', '512', '-epochs', '4', unpack(flag))
         assert.equal(0, status, output)
         assert.is_true(tonumber(output:match('.*accuracy ([%d.]+)')) > 80, output)
      end)
   end
end)
