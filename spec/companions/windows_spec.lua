local support = require 'spec.support'
local image = require 'companions.image'

describe('windows and figures', function()
   local folder
   before_each(function() folder = support.newFolder() end)
   after_each(function() paths.rmall(folder, 'yes') end)

   -- Runs a script in the folder. The companions are named in full, as a Torch7 may have the real rocks.
   local function run(script, command)
      support.write(folder .. '/main.lua', "require 'cltorch'\n" .. script)
      local status, output = support.shell(('cd %s && CLTORCH_DISPLAY=display %s main.lua'):format(
         folder, support.quote(paths.cwd() .. '/scripts/') .. (command or 'th')))
      assert.equal(0, status, output)
      return output
   end

   local function read(name) return support.read(folder .. '/' .. name) end
   local function pixel(name, x, y)
      return image.load(folder .. '/' .. name, 3, 'byte')[{{}, y + 1, x + 1}]:totable()
   end

   it("draws gnuplot's figures in each format, whatever the values and the words", function()
      local output = run [[
         local gnuplot = require 'companions.gnuplot'
         for _, format in ipairs{'png', 'svg', 'eps', 'pdf'} do
            gnuplot[format .. 'figure']('a.' .. format)
            gnuplot.plot({'<a> (b', torch.Tensor{1, 1, 0 / 0, 3, 3}, '-'}, {torch.Tensor()})
            gnuplot.axis{'', '', 0, 4}
            gnuplot.plotflush()
         end
         gnuplot.figure()
         local histogram = gnuplot.hist(torch.Tensor{1, 2, 2, 3, 7, 1 / 0}, 3)
         assert(histogram[2].val == 4 and histogram[1].nb == 3 and histogram.max == 1 and histogram.min == 2)
         for _, values in ipairs{{0 / 0}, {5, 5}, {1e308, -1e308}, {1e-320, 0}, {1e16, 1e16 + 2}} do
            gnuplot.plot(torch.DoubleTensor(values))
            gnuplot.raw 'set logscale y; set title "a; b"'
         end
         gnuplot.splot(torch.ones(3, 2))
         gnuplot.scatter3(torch.ones(2), torch.ones(2), torch.ones(2))
         gnuplot.imagesc(torch.Tensor{{0, 1}, {2, 0 / 0}})
         gnuplot.figprint 'matrix.png'
         local _, problem = pcall(gnuplot.plot, torch.ones(2), torch.ones(3))
         assert(problem:find 'gnuplot.plot: .* size 2 does not match .* size 3', problem)]]
      assert.equal('', output)
      assert.matches('"M80.0,301.[23] 212.5,301.[23]M477.5,123.8 610.0,123.8".*>&#60;a&#62; %(b<', read 'a.svg')
      assert.same({{31, 120, 181}, {255, 255, 255}}, {pixel('a.png', 150, 301), pixel('a.png', 300, 301)})
      assert.matches('^%%!PS.*477.5 123.8 m\n610.0 123.8 l.*%(<a> \\050b%)', read 'a.eps')
      local pdf = read 'a.pdf'
      assert.equal('xref', pdf:sub(pdf:match 'startxref\n(%d+)' + 1):sub(1, 4))
      assert.same({0, 128, 255}, {pixel('matrix.png', 200, 99)[1], pixel('matrix.png', 400, 99)[1],
         pixel('matrix.png', 200, 300)[1]})
      assert.matches('>a; b<', read 'display/figure_5.svg')
      assert.matches('a.png.*figure_5.svg', read 'display/index.html')
   end)

   it("paints on a window from Qt Designer, and shows the last of many updates", function()
      support.write(folder .. '/a.ui', [[<ui><widget class="QWidget" name="main">
         <property name="windowTitle"><string>A &amp; B</string></property>
         <widget class="QSlider" name="rate"><property name="value"><number>7</number></property></widget>
         <widget class="QFrame" name="frame"/></widget></ui>]])
      run [[
         local window = require 'companions.qtuiloader'.load 'a.ui'
         local image = require 'companions.image'
         assert(window.rate.value == 7)
         local painter = qt.QtLuaPainter(window.frame)
         window.frame.size = qt.QSize{width = 40, height = 30}
         painter:gbegin()
         painter:translate(10, 0)
         painter:setcolor 'red'
         painter:rectangle(0, 0, 5, 5)
         painter:fill()
         painter:gend()
         image.display{image = torch.Tensor{{0, 1}}, win = painter, zoom = 4, x = 0, y = 20}
         assert(painter:image():toTensor(3)[{2, 1, 11}] == 0)
         local shown = image.display(torch.zeros(3, 2, 2))
         -- As if drawing had used up its time.
         local updates = require 'companions.image.updates'
         updates.request = updates.postpone
         for step = 1, 9 do image.display{image = torch.ones(2, 2) * step, min = 0, max = 9, win = shown} end
         shown.window:close()]]
      local function at(x, y) return pixel('display/pane_1.png', x, y) end
      assert.same({{255, 0, 0}, {255, 255, 255}, {0, 0, 0}}, {at(14, 4), at(15, 4), at(3, 23)})
      assert.same({3, 30, 40}, image.getSize(folder .. '/display/pane_1.png'):totable())
      assert.same({255, 255, 255}, pixel('display/pane_2.png', 1, 1))
      assert.matches('A &#38; B', read 'display/index.html')
   end)

   it('only warn, once, if they cannot be written', function()
      support.write(folder .. '/display', 'a file in the way')
      local output = run [[
         local gnuplot = require 'companions.gnuplot'
         gnuplot.pngfigure 'absent/a.png'
         for _ = 1, 3 do gnuplot.plot(torch.ones(3)) end
         io.write 'done']]
      assert.equal(2, select(2, output:gsub('warning: gnuplot: cannot save', '')), output)
      assert.matches('done', output)
   end)

   local itStandalone = support.itStandalone
   itStandalone('tell a program that asks whether it runs in qlua, and run its timers', function()
      local script = [[
         io.write(tostring((pcall(require, 'qt'))))
         require 'qt'
         local timer, count = qt.QTimer(), 0
         qt.connect(timer, 'timeout()', function()
            count = count + 1
            io.write(count)
            if count == 3 then timer:stop() end
         end)
         timer:start(1)]]
      assert.equal('false123', run(script))
      assert.equal('true123', run(script, 'qlua -lenv'))
   end)
end)
