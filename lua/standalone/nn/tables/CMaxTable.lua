require('nn.support.extremeTable')('nn.CMaxTable', 'max', 'gt')
