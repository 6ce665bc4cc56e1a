-- On the standalone host, cltorch.test() compares with src/cpu. This ties that to Torch7.

local recording = require 'spec.cltorch.recording'

local function agree(actual, expected)
   local words = actual:gmatch '%S+'
   for wanted in expected:gmatch '%S+' do
      local word = words() or ''
      local a, b = tonumber(word), tonumber(wanted)
      if word ~= wanted and not (a and b and math.abs(a - b) <= 1e-7 * math.max(1, math.abs(b))) then return false end
   end
   return words() == nil
end

describe("the host's CPU tensors", function()
   it('give the values recorded from Torch7', function()
      local digests, checked, differences = {}, 0, {}
      for _, entry in ipairs(recording.entries()) do digests[entry[1]] = entry[2] end
      for line in io.lines(recording.fixture) do
         local name, expected = line:match '^([^#][^\t]*)\t([^\r]*)'
         if name then
            local _, actual = pcall(assert(digests[name], name .. ' is recorded, but no longer called'))
            checked = checked + 1
            if not agree(actual, expected) then
               table.insert(differences, ('%s: %s, not %s'):format(name, actual, expected))
            end
         end
      end
      assert.are.equal('', table.concat(differences, '\n'))
      assert.is_true(checked > 350)
   end)
end)
