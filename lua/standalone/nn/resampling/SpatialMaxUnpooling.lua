require('nn.support.unpooling')('Spatial', 'indices iwidth iheight')
