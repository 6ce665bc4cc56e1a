-- NIST's SPHERE files, in which speech corpora such as TIMIT and AN4 come: a header of text, and then the samples.

local ffi = require 'ffi'

local sphere = {}

local MAGIC = 'NIST_1A\n'

---@param file string
---@return boolean
function sphere.isOne(file)
   local handle = io.open(file, 'rb')
   local start = handle and handle:read(#MAGIC)
   if handle then handle:close() end
   return start == MAGIC
end

--- Gives samples x channels, over the range of 32-bit integers, and the rate.
---@param file string
function sphere.load(file)
   local handle = assert(io.open(file, 'rb'))
   local bytes = handle:read '*a'
   handle:close()
   local start, fields = tonumber(bytes:match '^NIST_1A\n *(%d+)\n') or 0, {}
   for name, value in bytes:sub(1, start):gmatch '\n([%w_]+) %-%w+ ([^\n]*)' do fields[name] = value end
   local coding, channels, rate = fields.sample_coding or 'pcm', tonumber(fields.channel_count), fields.sample_rate
   if not (channels and channels >= 1 and tonumber(rate)) then error('its SPHERE header is damaged', 0) end
   if coding ~= 'pcm' or fields.sample_n_bytes ~= '2' then
      error(('it is SPHERE in the coding <%s>, and not plain 16-bit PCM; convert it with sph2pipe'):format(coding), 0)
   end
   local count = math.min(math.floor((#bytes - start) / 2 / channels), tonumber(fields.sample_count) or math.huge)
   if count < 1 then error('it holds no samples', 0) end
   local raw = torch.ByteTensor(count * channels, 2)
   ffi.copy(raw:data(), ffi.cast('const char*', bytes) + start, raw:nElement())
   local high = fields.sample_byte_format == '10' and 1 or 2
   local samples = raw:select(2, high):double():mul(256):add(raw:select(2, 3 - high):double())
   return samples:add(-2 ^ 16, samples:ge(2 ^ 15):double()):mul(2 ^ 16):view(count, channels), tonumber(rate)
end

return sphere
