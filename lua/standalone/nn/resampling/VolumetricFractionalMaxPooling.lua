-- Alone in nn, this layer has time as its last dimension.
require('nn.support.fractional')('VolumetricFractionalMaxPooling', 'TWH', 'HWT')
