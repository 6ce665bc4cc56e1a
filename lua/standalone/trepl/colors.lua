-- The escape sequences of colours and styles, by name. They are empty unless the output is a terminal.

local colors = {bright = '\27[1m', dim = '\27[2m', underline = '\27[4m', blink = '\27[5m', reverse = '\27[7m',
   hidden = '\27[8m'}
for name, sequence in pairs(require('sys').COLORS) do colors[name] = sequence end

if not torch.isatty(io.stdout) then
   for name in pairs(colors) do colors[name] = '' end
end

return colors
