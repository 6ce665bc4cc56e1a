-- Two ways to run OpenCL C of your own on ClTensors. Run it with: th examples/custom_kernel.lua

require 'cltorch'

-- A statement for each element: x is the tensor's own, and y the argument's.
local sides = torch.ClTensor{3, 5, 8}
print('Hypotenuses:')
print(sides:map_on_gpu(torch.ClTensor{4, 12, 15}, 'x = hypot(x, y)'))

-- A whole kernel, which may read any element. Going through `_info` makes it right for any view.
local smooth = torch.ClKernel{
   name = 'moving_average',
   input = {signal = 'torch.ClTensor', radius = 'int'},
   output = {smoothed = 'torch.ClTensor'},
   funcs = '#define ELEMENT(t, i) t##_data[t##_info->offset + (i) * t##_info->strides[0]]',
   src = [[
      int i = get_global_id(0), length = signal_info->sizes[0];
      if (i >= length) return;
      int first = max(i - radius, 0), last = min(i + radius, length - 1);
      float sum = 0;
      for (int j = first; j <= last; j++) sum += ELEMENT(signal, j);
      ELEMENT(smoothed, i) = sum / (last - first + 1);
   ]],
}

local columns = torch.ClTensor{{0, 0}, {6, 0}, {0, 0}, {12, 0}, {0, 0}}
smooth:run{signal = columns:select(2, 1), radius = 1, smoothed = columns:select(2, 2)}
print('A signal, and its moving average:')
print(columns)
