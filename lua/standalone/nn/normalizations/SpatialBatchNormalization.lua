-- Batch normalisation of each channel of pictures.

local SpatialBatchNormalization = torch.class('nn.SpatialBatchNormalization', 'nn.BatchNormalization')
SpatialBatchNormalization.__version = 2
SpatialBatchNormalization.nDim = 4
