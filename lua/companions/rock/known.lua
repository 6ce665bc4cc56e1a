-- The rocks that cltorch-rock knows by name. Each has either
--   repository  its name on GitHub, and `revision`, a tag or branch, where the default branch would not do; or
--   luarocks    true for a general Lua rock, which LuaRocks can install without Torch7.
-- and may have
--   modules     the names that programs require, where these are not the rock's name;
--   needs       its dependencies, where it has no rockspec to name them;
--   mark        text that is in its main file only in the versions that Torch's rocks work with;
--   lacks       native modules of other projects that it requires, and that are left out with its own;
--   file        what it puts in the tree, if it has no Lua module;
--   aliases     other names that it goes by;
--   isOnlyDependency  true if it is never suggested for a missing module.

local known = {}

---@type table<string, table>
known.rocks = {
   alewrap = {repository = 'deepmind/alewrap'},
   argcheck = {repository = 'torch/argcheck'},
   audio = {repository = 'soumith/lua---audio'},
   autograd = {repository = 'twitter/torch-autograd'},
   class = {repository = 'torch/class'},
   classic = {repository = 'deepmind/classic'},
   coco = {repository = 'cocodataset/cocoapi'},
   csvigo = {repository = 'clementfarabet/lua---csv'},
   dataload = {repository = 'Element-Research/dataload'},
   dp = {repository = 'nicholas-leonard/dp'},
   dpnn = {repository = 'Element-Research/dpnn'},
   fbnn = {repository = 'facebook/fbnn', lacks = {'fb.torch.async_rng', 'fb.util'}},
   fftw3 = {repository = 'soumith/fftw3-ffi'},
   fn = {repository = 'rosejn/lua-fn', needs = {'util'}},
   inn = {repository = 'szagoruyko/imagine-nn'},
   ['lmdb.torch'] = {repository = 'eladhoffer/lmdb.torch', modules = {'lmdb'}},
   logroll = {repository = 'rosejn/logroll', needs = {'fn', 'pprint'}},
   luautf8 = {repository = 'starwing/luautf8', revision = '0.1.1', modules = {'lua-utf8'}},
   matio = {repository = 'soumith/matio-ffi.torch'},
   md5 = {repository = 'keplerproject/md5', revision = '1.3'},
   mnist = {repository = 'andresy/mnist'},
   mobdebug = {repository = 'pkulchenko/MobDebug'},
   moses = {repository = 'Yonaba/Moses', revision = 'Moses-1.6.1-1', mark = "_MODULEVERSION = '1."},
   nninit = {repository = 'Kaixhin/nninit'},
   nnx = {repository = 'clementfarabet/lua---nnx'},
   npy4th = {repository = 'htwaijry/npy4th'},
   optnet = {repository = 'fmassa/optimize-net'},
   penlight = {repository = 'lunarmodules/Penlight', revision = '1.5.4', modules = {'pl'}},
   pprint = {repository = 'rosejn/lua-pprint', needs = {'util'}},
   rlenvs = {repository = 'Kaixhin/rlenvs', revision = 'v1'},
   rnn = {repository = 'Element-Research/rnn'},
   rnnlib = {repository = 'facebookresearch/torch-rnnlib'},
   signal = {repository = 'soumith/torch-signal'},
   stnbhwd = {repository = 'qassemoquab/stnbhwd', modules = {'stn'}},
   ['torch-rnn'] = {repository = 'jcjohnson/torch-rnn'},
   torchnet = {repository = 'torchnet/torchnet'},
   ['torchnet-sequential'] = {repository = 'torchnet/sequential', modules = {'torchnet.sequential'}},
   torchx = {repository = 'nicholas-leonard/torchx'},
   totem = {repository = 'google-deepmind/torch-totem'},
   underscore = {repository = 'mirven/underscore.lua', aliases = {'underscore.lua'}},
   unsup = {repository = 'koraykv/unsup'},
   util = {repository = 'rosejn/lua-util', isOnlyDependency = true},
   visdom = {repository = 'facebookresearch/visdom'},
   xitari = {repository = 'deepmind/xitari', file = 'include/xitari'},

   argparse = {luarocks = true},
   ['lrexlib-pcre'] = {luarocks = true, modules = {'rex_pcre'}},
   ['lua-cjson'] = {luarocks = true, modules = {'cjson'}},
   ['lua-csnappy'] = {luarocks = true, modules = {'snappy'}},
   luafilesystem = {luarocks = true, modules = {'lfs'}},
   luaposix = {luarocks = true, modules = {'posix'}},
   luasocket = {luarocks = true, modules = {'socket', 'mime', 'ltn12'}},
}

--- The rock with this name, alias or module. Gives its name and its entry, or nothing.
---@param word string
---@return string?, table?
function known.find(word)
   word = word:lower()
   if known.rocks[word] then return word, known.rocks[word] end
   for name, rock in pairs(known.rocks) do
      for _, others in ipairs{rock.modules or {}, rock.aliases or {}} do
         for _, other in ipairs(others) do
            if other == word then return name, rock end
         end
      end
   end
end

--- The name of the rock to suggest for a missing module, such as `posix.signal`.
---@param module string
---@return string?
function known.suggest(module)
   local name, rock = known.find(module)
   -- Programs have folders of their own with names such as `util`.
   if name then return not rock.isOnlyDependency and name or nil end
   local parent = module:match '^(.*)[./]'
   return parent and known.suggest(parent)
end

return known
