-- Batch normalisation of each channel of volumes.

torch.class('nn.VolumetricBatchNormalization', 'nn.BatchNormalization').nDim = 5
