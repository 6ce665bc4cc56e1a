require('nn.support.extremeTable')('nn.CMinTable', 'min', 'lt')
