-- The audio rock's half for files. A sound is samples x channels, with values over the range of 32-bit integers.

local halves = require 'companions.halves'
local native = require('cltorch_companions').audio
local sphere = require 'companions.halves.sphere'

local function attempt(name, subject, action, ...)
   local done, result, rate = pcall(action, ...)
   if not done then halves.fail('audio.' .. name, 'cannot %s %s: %s', name, subject, result) end
   return result, rate
end

local function encodable(name, sound, extension)
   if tostring(extension):lower() ~= 'wav' then
      halves.fail('audio.' .. name, 'only WAV can be written, not <%s>', tostring(extension))
   end
   if sound:dim() == 1 then sound = sound:contiguous():view(-1, 1) end
   halves.checkSize('audio.' .. name, 'sound', sound, -1, -1)
   return torch.DoubleTensor(sound:size()):copy(sound):clamp(-2^31, 2^31 - 1):int()
end

local function asDefaultType(samples, rate)
   return torch.Tensor(samples:size()):copy(samples), rate
end

local sox = {}

function sox.load(file)
   local read = sphere.isOne(file) and sphere.load or native.load
   return asDefaultType(attempt('load', '<' .. file .. '>', read, file))
end

function sox.decompress(bytes)
   return asDefaultType(attempt('decompress', 'the tensor', native.decompress, bytes:contiguous()))
end

function sox.save(file, sound, extension, rate)
   attempt('save', '<' .. file .. '>', native.save, file, encodable('save', sound, extension), rate)
end

function sox.compress(result, sound, extension, rate)
   result:set((attempt('compress', 'the sound', native.compress, encodable('compress', sound, extension), rate)))
end

halves.addToAll('libsox', sox)

return sox
