"""Training: the loop, optimisers, augmentation, checkpoints, sweeps and export."""
