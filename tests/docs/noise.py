import torch

torch.manual_seed(42)
print(torch.randn(3, device="cuda"))
