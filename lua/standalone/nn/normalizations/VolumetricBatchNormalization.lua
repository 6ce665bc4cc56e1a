torch.class('nn.VolumetricBatchNormalization', 'nn.BatchNormalization').nDim = 5
