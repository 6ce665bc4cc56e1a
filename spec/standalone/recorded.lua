-- What Torch7 (814ea4a, on x86-64 Linux) gave for each expression. The specs that read this also run in Torch7.

local recorded = {}

-- After torch.manualSeed(123): the values, in order, and then the next torch.random().
recorded.random = {
   {[[torch.uniform(), torch.uniform(5), torch.uniform(-2, 3)]],
      {0.69646918727085, 2.14817871432751, -0.569303306285292, 1840268610}},
   {[[torch.normal(), torch.normal(3), torch.normal(1, 2)]],
      {-0.521443062712442, 1.50858056401846, 0.523740933663733, 974319580}},
   {[[torch.exponential(2), torch.cauchy(), torch.cauchy(1, 3)]],
      {0.596136074496432, 0.790658467342774, -1.38587341363177, 1840268610}},
   {[[torch.logNormal(1, 2), torch.geometric(0.7), torch.geometric(0.2)]],
      {0.958020478030629, 1, 1, 974319580}},
   {[[torch.bernoulli(), torch.bernoulli(0.8), torch.bernoulli(0.3)]],
      {0, 1, 1, 1840268610}},
   {[[torch.random(), torch.random(10), torch.random(-5, 10)]],
      {2991312382, 10, 9, 1840268610}},
   {[[torch.rand(2000)[2000], torch.randn(1001)[1001], torch.normal()]],
      {0.843649941962212, -0.924868926405163, 0.234791809119733, 409566858}},
   {[[torch.FloatTensor(3):uniform(-0.08, 0.08)]],
      {0.0314350686967373, 0.0340728498995304, -0.0342177040874958, 1840268610}},
   {[[torch.FloatTensor(3):normal(1, 2)]],
      {-0.0428861267864704, -1.98283886909485, 0.523740947246552, 974319580}},
   {[[torch.Tensor(2, 2):t():uniform():t()[1] ]],
      {0.69646918727085, 0.286139338742942, 974319580}},
   {[[torch.rand(torch.FloatTensor(), 2, 1)]],
      {0.696469187736511, 0.712955296039581, 1228959102}},
   {[[torch.randn(2, 'torch.FloatTensor')]],
      {-0.521443068981171, -1.49141943454742, 1228959102}},
   {[[torch.uniform(torch.Tensor(2), 1, 2)]],
      {1.69646918727085, 1.71295532141812, 1228959102}},
   {[[torch.Tensor(2):exponential(3), torch.Tensor(1):cauchy(1, 2)]],
      {0.397424049664288, 0.416039133612405, -0.590582275754514, 1840268610}},
   {[[torch.Tensor(2):logNormal(0, 1), torch.IntTensor(2):geometric(0.5)]],
      {0.593663236261692, 0.22505298041577, 1, 1, 974319580}},
   {[[torch.ByteTensor(4):bernoulli(torch.Tensor{0.1, 0.9, 0.5, 0.5})]],
      {0, 1, 1, 1, 974319580}},
   {[[torch.ByteTensor(1):random(), torch.CharTensor(1):random(), torch.ShortTensor(1):random()]],
      {254, 109, 28030, 1840268610}},
   {[[torch.IntTensor(1):random(), torch.LongTensor(1):random(), torch.FloatTensor(1):random()]],
      {843828734, 3062119789, 4222261, 1840268610}},
   {[[torch.Tensor(4):random(3, 9), torch.Tensor(4):random(9)]],
      {5, 4, 3, 8, 2, 6, 1, 3, 3090095699}},
   {[[torch.randperm(9), torch.LongTensor():randperm(3)]],
      {5, 7, 3, 4, 1, 8, 2, 9, 6, 3, 2, 1, 1817228411}},
   {[[torch.multinomial(torch.Tensor{1, 2, 3, 4, 0, 5}, 12, true)]],
      {6, 6, 3, 4, 3, 6, 4, 6, 6, 4, 4, 6, 4212350166}},
   {[[torch.multinomial(torch.FloatTensor{{1, 2, 3, 4, 0, 5}, {5, 4, 3, 2, 1, 1}}, 4)]],
      {6, 4, 2, 3, 1, 4, 3, 5, 3090095699}},
}

-- The lines of tostring().
recorded.printed = {
   {[[torch.Tensor()]], {'[torch.DoubleTensor with no dimension]'}},
   {[[torch.Storage()]], {'[torch.DoubleStorage of size 0]'}},
   {[[torch.ByteTensor{1, 200}]], {'   1', ' 200', '[torch.ByteTensor of size 2]'}},
   {[[torch.LongStorage{3, -20}]], {'  3', '-20', '[torch.LongStorage of size 2]'}},
   {[[torch.FloatStorage{0.005, 0.006}]], {'0.001 *', ' 5.0000', ' 6.0000', '[torch.FloatStorage of size 2]'}},
   {[[torch.Tensor{999999999}]], {' 999999999', '[torch.DoubleTensor of size 1]'}},
   {[[torch.Tensor{1e9, 0}]], {' 1.0000e+09', ' 0.0000e+00', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{0.5, -9999}]], {'    0.5000', '-9999.0000', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{0.5, 10000}]], {' 5.0000e-01', ' 1.0000e+04', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{0, 10000.5}]], {'     0.0000', ' 10000.5000', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{123456.5, 200000}]], {'100000 *', ' 1.2346', ' 2.0000', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{1e-300, 1}]], {' 1.0000e-300', '  1.0000e+00', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{math.huge, 1.5}]], {'         inf', '  1.5000e+00', '[torch.DoubleTensor of size 2]'}},
   {[[torch.Tensor{1, 0 / 0}]], {'1.000000', 'nan', '[torch.DoubleTensor of size 2]'}},
   {[[torch.FloatTensor{{1.5, 2}, {3, -4}}:t()]], {
      ' 1.5000  3.0000', ' 2.0000 -4.0000', '[torch.FloatTensor of size 2x2]',
   }},
   {[[torch.Tensor{{0.001, 0.002}, {0.003, 0.004}}]], {
      '0.001 *', '  1.0000  2.0000', '  3.0000  4.0000', '[torch.DoubleTensor of size 2x2]',
   }},
   {[[torch.Tensor(1, 21):fill(12)]], {
      'Columns 1 to 20', ' 12  12  12  12  12  12  12  12  12  12  12  12  12  12  12  12  12  12  12  12', '',
      'Columns 21 to 21', ' 12', '[torch.DoubleTensor of size 1x21]',
   }},
   {[[torch.Tensor(2, 1, 10):fill(0.00025)]], {
      '(1,.,.) = ', ' Columns 1 to 9', ' 0.0001 *',
      '   2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000', '', 'Columns 10 to 10', ' 0.0001 *',
      '   2.5000', '', '(2,.,.) = ', ' Columns 1 to 9', ' 0.0001 *',
      '   2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000  2.5000', '', 'Columns 10 to 10', ' 0.0001 *',
      '   2.5000', '[torch.DoubleTensor of size 2x1x10]',
   }},
   {[[torch.IntTensor{{{{1, 2}}, {{3, 4}}}, {{{5, 6}}, {{7, 8}}}}]], {
      '(1,1,.,.) = ', '  1  2', '', '(2,1,.,.) = ', '  5  6', '', '(1,2,.,.) = ', '  3  4', '', '(2,2,.,.) = ',
      '  7  8', '[torch.IntTensor of size 2x2x1x2]',
   }},
}

-- torch.serialize(value, 'ascii'), with | for the line ends.
recorded.serialized = {
   {[[{1.1, '', true, 'ab', {}, math.huge}]],
      '3|1|6|1|1|1|1.1000000000000001|1|2|2|0|1|3|5|1|1|4|2|2|ab|1|5|3|2|0|1|6|1|inf|'},
   {[[torch.FloatTensor{0.1, 2}]],
      '4|1|3|V 1|17|torch.FloatTensor|1|2|1|1|4|2|3|V 1|18|torch.FloatStorage|2|0.100000001 2|'},
   {[[torch.ByteTensor{65, 66}]],
      '4|1|3|V 1|16|torch.ByteTensor|1|2|1|1|4|2|3|V 1|17|torch.ByteStorage|2|AB|'},
   {[[torch.IntTensor{{1, 2}, {3, 4}}:t()[2] ]],
      '4|1|3|V 1|15|torch.IntTensor|1|2|2|2|4|2|3|V 1|16|torch.IntStorage|4|1 2 3 4|'},
   {[[torch.LongStorage{2^53, -3}]],
      '4|1|3|V 1|17|torch.LongStorage|2|9007199254740992 -3|'},
   {[[torch.ShortStorage()]],
      '4|1|3|V 1|18|torch.ShortStorage|0|'},
}

return recorded
