-- Puts values back where a max pooling found them.

require('nn.support.unpooling')('Spatial', 'indices iwidth iheight')
