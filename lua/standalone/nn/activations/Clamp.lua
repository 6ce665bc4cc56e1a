torch.class('nn.Clamp', 'nn.HardTanh')
