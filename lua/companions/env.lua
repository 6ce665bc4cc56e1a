-- Stands in for Torch's env rock, which gave plain luajit the `print`, `who` and `import` that th has.

require 'cltorch.host'

return require 'trepl'
