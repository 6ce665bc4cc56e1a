-- How many windows a pooling has in ceil mode, where cudnn and nn differ.
--
-- Both count ceil((size + 2 padding - kernel) / stride + 1). If any side is padded, nn then drops a last window that
-- starts past the input. cudnn keeps that empty window.

local windows = {}

--- The maximum of an empty window: the lowest float, as in an unpadded pooling of nn.
windows.EMPTY_MAXIMUM = -3.4028234663852886e38

--- The letters of a pooling's axes, in the order of its input's last dimensions.
function windows.axes(pooling)
   return pooling.kT and {'T', 'H', 'W'} or {'H', 'W'}
end

local function settings(pooling, axis)
   return pooling['k' .. axis], pooling['d' .. axis], pooling['pad' .. axis] or 0
end

--- Whether some size of input gives these settings a window that nn drops.
function windows.nnMayDrop(pooling)
   if not pooling.ceil_mode then return false end
   local isPadded, mayBeEmpty = false, false
   for _, axis in ipairs(windows.axes(pooling)) do
      local kernel, stride, padding = settings(pooling, axis)
      isPadded = isPadded or padding > 0
      mayBeEmpty = mayBeEmpty or padding + stride > kernel
   end
   return isPadded and mayBeEmpty
end

--- Whether one of cudnn's poolings may have more windows than nn's. Its constructor gives it the field `iSize`. One
-- without that field was converted from nn, or saved in format 2, and keeps nn's sizes.
function windows.mayExceedNn(pooling)
   return pooling.iSize ~= nil and windows.nnMayDrop(pooling)
end

--- The number of windows along an axis of that size: cudnn's, and then nn's for a padded pooling.
function windows.counts(pooling, axis, size)
   local kernel, stride, padding = settings(pooling, axis)
   local count = math.ceil((size + 2 * padding - kernel) / stride + 1)
   local isLastEmpty = (count - 1) * stride >= size + padding
   return count, isLastEmpty and count - 1 or count
end

--- By the name of a pooling class: whether nn's class of that name would compute something else from these fields.
windows.differsFromNn = {
   SpatialMaxPooling = windows.mayExceedNn,
   VolumetricMaxPooling = windows.mayExceedNn,
   SpatialAveragePooling = windows.mayExceedNn,
   VolumetricAveragePooling = function(fields)
      return fields.padT + fields.padW + fields.padH > 0 or fields.ceil_mode
   end,
}

return windows
