-- The manual stays true: its Lua examples run, its links lead somewhere, and its reference matches the source.

local dir, path = require 'pl.dir', require 'pl.path'
local support = require 'spec.support'

local TH = path.abspath 'scripts/th'

local pages = dir.getallfiles('docs', '*.md')
table.sort(pages)
table.insert(pages, 1, 'README.md')

-- What the examples take for granted, beyond cltorch: one convolution in Caffe's formats.
local GIVEN_FILES = {
   ['deploy.prototxt'] = [[input: "data" layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
      convolution_param { num_output: 1 kernel_size: 1 bias_term: false } }]],
   ['weights.caffemodel'] = '\162\6\22\10\4conv\58\14\58\6\10\4\1\1\1\1\42\4\0\0\128\63',
}

local function anchorsOf(page)
   local anchors = {}
   for heading in ('\n' .. support.read(page)):gmatch '\n#+ ([^\n]+)' do
      anchors[heading:lower():gsub('[^%w_ -]', ''):gsub(' ', '-')] = true
   end
   return anchors
end

describe('the manual', function()
   for _, page in ipairs(pages) do
      local text, number = support.read(page), 0
      for example in text:gmatch '```lua\n(.-)```' do
         number = number + 1
         it(('runs example %d of %s'):format(number, page), function()
            local folder = support.newFolder()
            finally(function() dir.rmtree(folder) end)
            for name, bytes in pairs(GIVEN_FILES) do support.write(path.join(folder, name), bytes) end
            -- Torch7's th exits with 0 after an error, so the example has to say that it reached its end.
            support.write(path.join(folder, 'example.lua'), example .. "io.write '\\nreached the end'")
            local command = "cd %s && POCL_DEVICES='pthread pthread' %s -l cltorch example.lua"
            local _, output = support.shell(command:format(support.quote(folder), support.quote(TH)))
            assert.matches('reached the end', output)
         end)
      end
   end

   it('has no broken link', function()
      local broken = {}
      for _, page in ipairs(pages) do
         for file, anchor in support.read(page):gmatch '%]%(([%w./_-]*)#?([%w_-]*)%)' do
            local target = file == '' and page or path.join(path.dirname(page), file)
            if not (path.exists(target) and (anchor == '' or anchorsOf(target)[anchor])) then
               table.insert(broken, ('%s: %s#%s'):format(page, file, anchor))
            end
         end
      end
      assert.same({}, broken)
   end)

   if not torch._standalone then return pending 'has a current reference, and help (needs the standalone host)' end

   it('has a current reference', function()
      local _, reference = support.shell 'scripts/th scripts/reference.lua'
      assert(reference == support.read 'docs/reference/api.md',
         'docs/reference/api.md is old: see scripts/reference.lua')
   end)

   it('is at hand as help', function()
      local function help(subject)
         return select(2, support.shell(('scripts/th -l nn -e "help(%s)"'):format(subject)))
      end
      assert.matches('^nn.Linear%(inputSize, outputSize, bias%)\ny = W x %+ b', help 'nn.Linear')
      assert.equal(help 'nn.Linear', help 'nn.Linear(2, 3)')
      assert.matches('^torch.cat%(.*dimension: number', help 'torch.cat')
      assert.matches(':narrow%(dimension: number, index: number', help 'torch.Tensor().narrow')
      assert.matches('\npaths.filep%(name%)', help 'paths')
      assert.matches('no help on nn.Missing', help "'nn.Missing'")
   end)
end)
