"""The networks, each written once, in PyTorch."""

import logging

# transformers imports torchao wherever that is installed, as it is with LiteRT, and it warns of GPU kernels.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)
