-- The standalone host's optim. Each method is `x, {f} = optim.method(opfunc, x [, config [, state]])`, with Torch7's
-- defaults and the same fields in `state`.
require 'torch'

optim = {}
for _, name in ipairs{'sgd', 'nag', 'adagrad', 'adadelta', 'rmsprop', 'adam', 'adamax', 'lbfgs'} do
   optim[name] = require('optim.' .. name)
end
require 'optim.ConfusionMatrix'
require 'optim.Logger'

return require('nn.support.absent')(optim, 'optim', 'FistaLS asgd cg checkgrad cmaes de lswolfe polyinterp rprop')
