-- Puts values back where a 3-D max pooling found them.

require('nn.support.unpooling')('Volumetric', 'indices itime iwidth iheight dT dW dH padT padW padH')
