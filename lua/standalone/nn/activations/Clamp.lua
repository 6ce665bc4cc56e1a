-- x clamped to two bounds.

torch.class('nn.Clamp', 'nn.HardTanh')
