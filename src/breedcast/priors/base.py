"""What the sampler asks of a prior on marker effects."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from breedcast.kernels.mixture import Classes


class Rescalable(Protocol):
    """Variances that can follow their effects when those are multiplied by a factor."""

    def log_rescaling_odds(self, factor: float) -> float:
        """The prior's part of the Metropolis ratio of `rescale`, with the Jacobian, in a flat measure on the factor."""

    def rescale(self, factor: float) -> None: ...


class MarkerVariances(ABC):
    """One chain's current state of a prior."""

    state: ClassVar[tuple[str, ...]] = ("variances",)
    """The attributes that change from one iteration to the next."""

    variances: Rescalable
    classes: Classes | None = None
    """For a mixture, whose classes multiply each marker's variance."""
    has_effects = True

    @abstractmethod
    def by_marker(self, out: NDArray[np.float32]) -> None:
        """Write each marker's variance."""

    @abstractmethod
    def update(self, effects: NDArray[np.float32], residual_variance: float, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def traced(self) -> dict[str, float]:
        """marker_variance, the mean variance of an effect, and any other figures worth reporting."""

    def classify(self, effects: NDArray[np.float32], rng: np.random.Generator) -> None:  # noqa: B027
        """Draw the classes, if there are any, of effects that no sweep drew."""

    def log_weight(self, residual_variance: float) -> float:
        """The part of this prior's log density that depends on the residual variance."""
        return 0.0


class MarkerPrior(Protocol):
    def start(self, markers: int, share: float, residual_variance: float) -> MarkerVariances:
        """Start where the markers explain `share` of the trait."""
