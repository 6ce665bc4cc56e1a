-- A Caffe network, given either of its two files.

local path = require 'pl.path'
local readDefinition = require 'companions.loadcaffe.definition'
local readWeights = require 'companions.loadcaffe.weights'

local caffe = {}

local OTHER = {prototxt = 'caffemodel', caffemodel = 'prototxt'}

local function split(file)
   local stem, extension = path.basename(file):match '^(.*)%.([^.]*)$'
   return stem, extension and extension:lower()
end

function caffe.isCaffe(file, options)
   return OTHER[select(2, split(file))] ~= nil or options.prototxt ~= nil or options.caffemodel ~= nil
end

-- In the same folder: the file of the same name, or the only one whose name begins alike, or the only one at all.
local function findOther(file, extension)
   local folder, ownStem, alike, all = path.dirname(file), split(file), {}, {}
   for name in path.dir(folder == '' and '.' or folder) do
      local stem, found = split(name)
      if found == extension and not stem:find 'solver' then
         if stem == ownStem then return path.join(folder, name) end
         table.insert(all, path.join(folder, name))
         if stem:sub(1, #ownStem) == ownStem or ownStem:sub(1, #stem) == stem then table.insert(alike, all[#all]) end
      end
   end
   if #alike == 1 then return alike[1] end
   return #all == 1 and all[1] or nil
end

--- Gives `{prototxt, definition, caffemodel, weights}`. The file that is not found is left out, with its contents.
function caffe.open(file, options)
   local kind = select(2, split(file))
   if not OTHER[kind] then kind = options.prototxt and 'caffemodel' or 'prototxt' end
   local files = {[kind] = file}
   local function read()
      files.definition = files.definition or files.prototxt and readDefinition(files.prototxt)
      files.weights = files.weights or files.caffemodel and readWeights(files.caffemodel)
      return files
   end
   read()
   files[OTHER[kind]] = options[OTHER[kind]] or findOther(file, OTHER[kind])
   return read()
end

function caffe.network(files)
   for kind, other in pairs(OTHER) do
      if not files[kind] then error(('<%s> needs its %s: name that with -%s'):format(files[other], kind, kind), 0) end
   end
   local withFloats = require('cltorch.model.plain').withFloats
   local build = require 'companions.loadcaffe.network'
   local built, network = pcall(withFloats, build, files.definition, files.weights, nn, function() end)
   if not built then error(('cannot load <%s>: %s'):format(files.prototxt, network), 0) end
   return network
end

return caffe
