std = 'luajit'
max_line_length = 120
self = false
exclude_files = {'target', 'dist'}
-- Torch's packages are globals, and extend one another.
globals = {'torch', 'nn', 'nngraph', 'optim', 'paths', 'sys', 'xlua', 'cltorch', 'clnn', 'cudnn'}
files['spec'] = {std = '+busted'}
