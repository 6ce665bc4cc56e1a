-- Stands in for Torch's env rock, which gave plain luajit the `print`, `who` and `import` that th has.

require 'cltorch.torch'

return require 'trepl'
