-- The standalone host's optim. Each method is `x, {f} = optim.method(opfunc, x [, config [, state]])`, with Torch7's
-- defaults and the same fields in `state`.
require 'torch'

optim = {}
for _, name in ipairs{'sgd', 'adagrad', 'adadelta', 'rmsprop', 'adam', 'lbfgs'} do
   optim[name] = require('optim.' .. name)
end

return require('nn.support.absent')(optim, 'optim',
   'ConfusionMatrix FistaLS Logger adamax asgd cg checkgrad cmaes de lswolfe nag polyinterp rprop')
