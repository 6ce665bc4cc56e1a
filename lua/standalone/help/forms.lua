-- The arguments of functions that are made in a loop, and so have no comment of their own to give them.

local G = '[generator,] '

return {
   torch = {
      bernoulli = G .. '[p]', cauchy = G .. '[median, sigma]', exponential = G .. 'lambda', geometric = G .. 'p',
      logNormal = G .. '[mean, stdv]', normal = G .. '[mean, stdv]', random = G .. '[[from,] to]',
      uniform = G .. '[from, to]', rand = '[out,] ' .. G .. 'sizes', randn = '[out,] ' .. G .. 'sizes',
      manualSeed = G .. 'seed', seed = '[generator]', initialSeed = '[generator]', getRNGState = '[generator]',
      setRNGState = G .. 'bytes', getnumcores = '',

      chunk = 'tensor, count [, dimension]', split = 'tensor, size [, dimension]', expand = 'tensor, sizes',
      expandAs = 'tensor, other', view = 'tensor, sizes', viewAs = 'tensor, other', permute = 'tensor, dimensions',
      totable = 'tensor',

      eig = "[e, v,] a [, 'N' or 'V']", symeig = "[e, v,] a [, 'N' or 'V' [, 'U' or 'L']]",
      svd = "[u, s, v,] a [, 'S' or 'A']", qr = '[q, r,] a', geqrf = '[m, tau,] a', orgqr = '[q,] m, tau',
      ormqr = "[out,] m, tau, c [, 'L' or 'R' [, 'N' or 'T']]", gesv = '[x, lu,] b, a', gels = '[x, qr,] b, a',
      inverse = '[out,] a', potrf = "[out,] a [, 'U' or 'L']", potri = "[out,] factor [, 'U' or 'L']",
      potrs = "[x,] b, factor [, 'U' or 'L']", pstrf = "[out, pivots,] a [, 'U' or 'L']",
      trtrs = "[x, a2,] b, a [, 'U' or 'L' [, 'N' or 'T' [, 'N' or 'U']]]",
   },
   tensor = {
      apply = 'f', map = 'other, f', map2 = 'second, third, f', rand = G .. 'sizes', randn = G .. 'sizes',
   },
}
