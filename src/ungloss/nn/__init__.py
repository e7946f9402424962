"""The networks, each written once, in PyTorch."""
