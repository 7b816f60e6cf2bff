"""A chain's state as plain arrays, from which it goes on exactly, in any process.

Each class of which a chain is made names, in `state`, the attributes that change from one iteration to the next.
"""

from typing import Any

import numpy as np

from breedcast.checkpoints import Tree


def state_of(part: Any) -> Any:
    if isinstance(part, np.random.Generator):
        words = part.bit_generator.state
        return np.array([*words["state"]["state"], words["has_uint32"], words["uinteger"]], np.uint64)
    if isinstance(part, np.ndarray | np.generic | int | float | list):
        return np.array(part)
    return {name: state_of(member) for name, member in _members(part).items()}


def restore(part: Any, state: Tree) -> None:
    """Arrays are filled in place, as others may be views of them."""
    for name, saved in state.items():
        member = part[name] if isinstance(part, dict) else getattr(part, name)
        if isinstance(member, np.random.Generator):
            words = {"state": {"state": saved[:-2]}, "has_uint32": int(saved[-2]), "uinteger": int(saved[-1])}
            member.bit_generator.state = {**member.bit_generator.state, **words}
        elif isinstance(member, np.ndarray):
            member[:] = saved
        elif isinstance(saved, dict):
            restore(member, saved)
        else:
            setattr(part, name, np.asarray(saved).tolist())


def _members(part: Any) -> dict[str, Any]:
    if isinstance(part, dict):
        return part
    names = part._fields if isinstance(part, tuple) else part.state  # type: ignore[attr-defined]
    return {name: member for name in names if (member := getattr(part, name)) is not None}
