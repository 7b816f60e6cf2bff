"""Starting chains where an earlier fit's were. That saves burn-in, and leaves the posterior as it is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Start:
    """Standardised, for one training set."""

    step: str
    """The earlier fit's method. Its effects would be a poor start under another prior."""
    effects: NDArray[np.float32]
    """Chains by markers. Each is a draw of its own, so that the chains start apart."""
    variances: Mapping[str, float]
    """Of the residual and the random effects, as far as the earlier fit had them."""
