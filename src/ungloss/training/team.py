"""The processes of one run under `torchrun`. The first is the leader, which alone plans, validates and writes."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import distributed, nn

from ungloss.errors import UnglossError

T = TypeVar("T")

_LONGEST_WAIT = timedelta(days=2)  # The others wait while the leader asks a teacher, or extracts keypoints.
_together = ContextVar("together", default=False)


def size() -> int:
    return distributed.get_world_size() if _together.get() else 1


def rank() -> int:
    return distributed.get_rank() if _together.get() else 0


@contextmanager
def joined() -> Iterator[None]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    with ExitStack() as stack:
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group(
            "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_LONGEST_WAIT
        )
        stack.callback(distributed.destroy_process_group)
        stack.callback(_together.reset, _together.set(True))
        if rank():  # The leader says all that there is to say.
            stack.enter_context(redirect_stderr(stack.enter_context(Path(os.devnull).open("w"))))
        yield


def by_leader(work: Callable[[], T]) -> T:
    """The leader works alone, and every process gets its result or its error."""
    if size() == 1:
        return work()
    outcome: list[Any] = [None]
    if rank() == 0:
        token = _together.set(False)
        try:
            outcome = [work()]
        except UnglossError as error:
            outcome = [UnglossError(str(error))]
        finally:
            _together.reset(token)
    distributed.broadcast_object_list(outcome)
    result: T = outcome[0]
    if isinstance(result, UnglossError):
        raise result
    return result


def mean(value: float) -> float:
    if size() == 1:
        return value
    total = torch.tensor(value, dtype=torch.float64)
    distributed.all_reduce(total)
    return float(total) / size()


def shared(network: nn.Module) -> nn.Module:
    """The network, with its gradients averaged over the processes."""
    return network if size() == 1 else nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)
