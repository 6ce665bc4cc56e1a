require('nn.support.unpooling')('Volumetric', 'indices itime iwidth iheight dT dW dH padT padW padH')
