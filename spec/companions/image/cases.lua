-- Calls whose results are compared with those of Torch7's `image` and `graphicsmagick`.
-- In each expression, `wave(...)` is a tensor of those sizes with values from 0 to 1, and `bytes(...)` one up to 255.

local cases = {}

local function add(pattern, ...)
   for _, word in ipairs(... and {...} or {''}) do cases[#cases + 1] = pattern:gsub('@', word) end
end

for _, make in ipairs{'wave(3, 9, 11)', 'wave(9, 11):float()', 'bytes(3, 9, 11)'} do
   add('image.scale(' .. make .. ', 23, 14, "@")', 'bilinear', 'bicubic', 'simple')
   add('image.scale(' .. make .. ', 4, 7, "@")', 'bilinear', 'bicubic', 'simple')
   add('image.rotate(' .. make .. ', 0.7, "@")', 'simple', 'bilinear')
   add('image.@(' .. make .. ')', 'hflip', 'vflip')
   add('image.translate(' .. make .. ', 2, -3)')
end
add('image.scale(wave(3, 7, 11), @)', '5', '"^5"', '"4x6"', '"*1.5"', '"*2/3"', '"9"', '4.7, 3.9', '20, "simple"',
   '1, 1')
add('image.scale(wave(3, 5, 17), wave(3, 7, 11):transpose(2, 3)@)', '', ', "bicubic"')
add('image.crop(wave(3, 7, 8), @)', '1, 2, 5, 7', '0.5, 0.5, 2.5, 3.5', '"c", 3, 4', '"tl", 3, 4', '"br", 3, 4')
add('image.crop(wave(2, 2), wave(3, 4), 0, 0, 4, 3)')
add('image.flip(wave(2, 3, 4, 5), @)', '1', '3', '4')
add('image.rotate(wave(3, 8, 8), @)', 'math.pi / 2', '-2, "bilinear"')
for _, name in ipairs{'polar', 'logpolar'} do
   add('image.' .. name .. '(wave(3, 9, 11), @)', '"simple", "valid"', '"bilinear", "valid"', '"bilinear", "full"')
   add('image.' .. name .. '(wave(1, 7, 5), wave(1, 9, 11), "simple", "full")')
end
for _, mode in ipairs{'simple', 'bilinear', 'bicubic', 'lanczos'} do
   add('image.warp(wave(3, 9, 11), wave(2, 8, 12) * 6 - 3, "' .. mode .. '"@)', '', ', true, "pad", 0.25', ', false')
   add('image.affinetransform(wave(9, 11), wave(2, 2), "' .. mode .. '", torch.Tensor{0.3, -1.2})')
end

add('image.@(wave(3, 4, 5))', 'rgb2y', 'rgb2yuv', 'yuv2rgb', 'rgb2lab', 'rgb2hsl', 'hsl2rgb', 'rgb2hsv', 'hsv2rgb')
add('image.@(bytes(3, 4, 5))', 'rgb2y', 'rgb2hsl', 'hsl2rgb', 'rgb2hsv', 'hsv2rgb')
add('image.@(wave(3, 4, 5):float() / 20)', 'rgb2lab', 'rgb2nrgb')
add('image.lab2rgb(wave(3, 4, 5) * @)', '100', '12 - 3')
add('image.@(13)', 'colormap', 'jetColormap')
add('image.y2jet(@)', '(wave(3, 4) * 9):ceil()', 'torch.range(1, 10):byte()')

add('image.gaussian@', '()', '(5, 0.4, 2)',
   '{width = 4, height = 3, mean_horz = 0.3, sigma_vert = 0.2, normalize = true}')
add('image.gaussian{amplitude = 1000, tensor = torch.ByteTensor(5, 4)}')
add('image.gaussian1D@', '()', '(6, 0.3, 2, true, 0.4)')
add('image.laplacian@', '()', '{width = 4, height = 5, sigma = 0.3, amplitude = 2, mean_vert = 0.4}')
-- Sizes with a fraction, as `6 * sigma + 1` and `width / 2` give.
add('image.@', 'gaussian(5.5)', 'gaussian{width = 3.75, height = 2.5}', 'gaussian1D(3.5)', 'laplacian(3.5, 0.3)')
add('image.crop(wave(3, 6, 8), @, 2.5, 3.5)', '"c"', '"tl"', '"br"')
add('image.convolve(wave(6, 7), wave(3, 4)@)', '', ', "full"', ', "same"')
add('image.convolve(wave(3, 6, 7), @)', 'wave(3, 3), "same"', 'wave(3, 2, 2), "full"', 'wave(2, 3, 2, 2)')
add('image.gaussianpyramid(@, {0.9, 0.5, 0.25})[3]', 'wave(3, 16, 20)', 'wave(16, 20):float()')
add('image.lcn(wave(12, 13)@)', '', ', image.gaussian(3)', ', wave(3, 3)')
add('image.erode(wave(6, 7):gt(0.1):double()@)', '', ', torch.Tensor{{1, 1, 0}}, 0')
add('image.dilate(wave(6, 7):gt(0.95):double()@)', '', ', torch.Tensor{{1, 1, 0}}, 1')

add('image.minmax{tensor = wave(3, 4) * 3 - 1@}', '', ', symm = true', ', min = 0', ', max = 1',
   ', max = 1, symm = true', ', min = 0, max = 1, saturate = true', ', inplace = true')
add('image.toDisplayTensor(@)', 'wave(3, 4)', 'bytes(3, 3, 4)', 'wave(8, 3, 4)', 'wave(7, 3, 2, 2), 2, 3',
   '{wave(3, 4), wave(3, 4) * 2}, 0, 1')
add('image.toDisplayTensor{input = wave(5, 1, 2, 3) * 3 - 1, nrow = 2, @}', 'padding = 3', 'scaleeach = true',
   'symmetric = true', 'min = 0, max = 4, padding = 2', 'max = 1', 'max = 1, saturate = false')
add('image.drawRect(@, 3, 2, 9, 8)', 'wave(3, 9, 11)', 'bytes(3, 9, 11)')
add('image.drawRect(wave(3, 12, 11), 3, 4, 10, 9, {color = {10, 200, 30}, lineWidth = @})', '2', '3')
-- The letters differ from Torch's, so these draw them in the colour of their ground.
add('image.drawText(wave(3, 40, 38), @, {color = {0, 9, 99}, bg = {0, 9, 99}, size = 2})', '"a\\nb", 3, 1',
   '"abc", 2, 4')

add('image.decompressJPG(image.compressJPG(@))', 'wave(3, 19, 21)', 'bytes(1, 19, 21), 30', 'wave(3, 8, 8), 100')
add('image.decompress(image.compressPNG(wave(@))', '3, 4, 5) * 1.4 - 0.2', '4, 4, 5)), 3, ("float"',
   '3, 4, 5)), 1, ("byte"', '4, 5)), (3')
add('image.load("spec/companions/image/pictures/@)', 'progressive.jpg"', 'progressive.jpg", 1, "byte"', 'palette.png"',
   'grey-alpha.png"', 'grey-alpha.png", 1', 'interlaced-16.png"', 'interlaced-16.png", 3, "byte"')

local function addMagick(calls, ...)
   add('gm.Image(wave(3, 9, 11):float() / 2 + 0.25, "RGB", "DHW"):' .. calls .. ':toTensor("float", "RGB", "DHW")', ...)
end
for _, size in ipairs{'5, 4', '22, 18'} do
   addMagick('size(' .. size .. ', "@")', 'Point', 'Box', 'Triangle', 'Hermite', 'Hanning', 'Hamming', 'Blackman',
      'Gaussian', 'Quadratic', 'Cubic', 'Catrom', 'Mitchell', 'Lanczos', 'Bessel', 'Sinc')
end
addMagick('@', 'size(6, 5, "Lanczos", 1.05)', 'size(7)', 'size(nil, 5)', 'flip()', 'flop()', 'gammaCorrection(2.2)',
   'crop(4, 3, 2, 1)', 'blur(0, 0.8)', 'type("Grayscale")')
add('gm.Image(wave(3, 19, 21):float(), "RGB", "DHW"):unsharpMask(0, 1.2, 0.5, 0.1):toTensor("float", "RGB", "DHW")')
add('gm.Image(bytes(9, 11, 3), "BGR", "HWD"):toTensor("byte", "RGBA", "HWD")')
add('gm.Image():fromBlob(gm.Image(bytes(3, 16, 16), "RGB", "DHW"):format("jpeg"):depth(8):samplingFactors{@, 1, 1}'
   .. ':toBlob(70)):toTensor("byte", "RGB", "DHW")', '1', '2')

local function wave(...)
   local tensor = torch.DoubleTensor(...)
   local count = tensor:nElement()
   return tensor:copy(torch.DoubleTensor():range(1, count):pow(1.5):sin():add(1):div(2))
end

local function bytes(...)
   return wave(...):mul(255):byte()
end

function cases.evaluate(case, image, gm)
   local scope = {image = image, gm = gm, wave = wave, bytes = bytes, torch = torch, math = math}
   return setfenv(assert(loadstring('return ' .. case)), scope)()
end

--- A result's type and sizes, and three sums of its elements with different weights.
function cases.summarize(result)
   local summary = {torch.type(result):match '%.(%a+)Tensor' .. ' ' .. table.concat(result:size():totable(), 'x')}
   local values = result:double():contiguous():view(-1)
   for rate = 1, 3 do summary[rate + 1] = values:dot(values.new():range(1, values:size(1)):mul(rate):cos()) end
   return summary
end

return cases
