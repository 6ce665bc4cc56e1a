-- Prints what a compiler says that each kernel needs, and fails on one that uses scratch memory or runs alone.
-- Usage: resources.lua CHIP SOURCE..., where SOURCE.out is AMD's assembly or Intel's binary.

local chip, isAmd = arg[1], arg[1]:find '^gfx'
local LEAST_WAVES = 2

local function read(path)
   local file = assert(io.open(path, 'rb'))
   local text = file:read '*a'
   file:close()
   return text
end

-- Each gives a list of {name, registers, scratch, localBytes, width}. `width` is waves on a SIMD for AMD, and lanes
-- in a thread for Intel. Scratch memory holds spilled registers and private arrays.
local function amdKernels(assembly)
   local kernels = {}
   for name, notes in assembly:gmatch '%.amdhsa_kernel (%S+).-; Kernel info:(.-; Occupancy: %d+)' do
      local function figure(label) return tonumber(notes:match(label .. ': (%d+)')) end
      table.insert(kernels, {
         name = name, registers = figure 'NumVgprs', scratch = figure 'ScratchSize',
         localBytes = figure 'LDSByteSize', width = figure 'Occupancy',
      })
   end
   return kernels
end

local function intelKernels(binary)
   local kernels, list = {}, binary:match '\nkernels:(\n.-\n)[%l.]'
   for name, notes in (list:gsub('\n  %- name:', '\0%0') .. '\0'):gmatch '\n  %- name: +(%S+)(%Z*)' do
      local function figure(label) return tonumber(notes:match(label .. ': +(%d+)')) or 0 end
      local scratch = 0
      for size in notes:gmatch 'usage: +%S+_space%s+size: +(%d+)' do scratch = scratch + size end
      -- The compiler adds an empty kernel of its own to some programs.
      if not name:find '^Intel_Symbol_Table' then
         table.insert(kernels, {
            name = name, registers = figure 'grf_count', scratch = scratch, localBytes = figure 'slm_size',
            width = figure 'simd_size',
         })
      end
   end
   return kernels
end

-- Programs that differ only in the layout of their operands share a row. Also tells whether scratch is expected.
local function label(source, name)
   local function defined(macro) return source:match('#define ' .. macro .. ' (%d+)') end
   if name == 'map' and defined 'MOST_VALUES' then
      local isSmall = defined 'MOST_VALUES' == '16'
      return isSmall and 'map, general, small groups' or 'map, general, large groups', not isSmall
   elseif name == 'product' then
      return ('%s %sx%sx%s-%sx%sx%s'):format(defined 'WINDOWED' == '1' and 'convolution' or 'product', defined 'TILE_M',
         defined 'TILE_N', defined 'TILE_K', defined 'PART_M', defined 'PART_N', defined 'SLICES')
   elseif defined 'TAPS_DOWN' then
      return ('%s %sx%s, %s out'):format(name, defined 'TAPS_DOWN', defined 'TAPS_ACROSS', defined 'OUTPUTS')
   end
   return name
end

local rows, labels = {}, {}
for index = 2, #arg do
   local source, kernels = read(arg[index]), (isAmd and amdKernels or intelKernels)(read(arg[index] .. '.out'))
   assert(#kernels > 0, 'no kernel was found in ' .. arg[index] .. '.out')
   for _, kernel in ipairs(kernels) do
      local name, mayUseScratch = label(source, kernel.name)
      if source:find '#define HAS_MAP 1' then name = name .. ', with a map' end
      if not rows[name] then
         rows[name], labels[#labels + 1] = kernel, name
         kernel.mayUseScratch, kernel.programs = mayUseScratch, 0
      end
      local row = rows[name]
      for _, field in ipairs{'registers', 'scratch', 'localBytes'} do
         row[field] = math.max(row[field], kernel[field])
      end
      row.width, row.programs = math.min(row.width, kernel.width), row.programs + 1
   end
end

local FORMAT, failures = '%-42s %8s %9s %8s %8s %6s%s', 0
print('\n' .. FORMAT:format(chip, 'programs', 'registers', 'scratch', 'local', isAmd and 'waves' or 'lanes', ''))
table.sort(labels)
for _, name in ipairs(labels) do
   local row = rows[name]
   local fails = (row.scratch > 0 and not row.mayUseScratch) or (isAmd and row.width < LEAST_WAVES)
   local verdict = fails and '  FAILS' or ''
   print(FORMAT:format(name, row.programs, row.registers, row.scratch, row.localBytes, row.width, verdict))
   failures = failures + (fails and 1 or 0)
end
os.exit(failures == 0 and 0 or 1)
