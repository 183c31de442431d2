"""Put a numeric target on a scale where its noise is about normal. No column's null changes with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import Floats

WORTHWHILE = 0.03  # log likelihood per row that a transform must gain: 3% off the residual's spread
SKEWED, HEAVY = 1, 3  # the skewness and excess kurtosis from which a tail is conventionally long
CANDIDATES = (("log", 1 / 3), ("log", 2), ("asinh", 3))  # each bends from so many median deviations on
REACH = 0.5  # standard deviations past the training range, where a back-transformed prediction stops


@dataclass(frozen=True)
class TargetTransform:
    """t = (g((y − origin) / unit) − centre) / spread."""

    kind: str  # g: "identity", "log" or "asinh"
    origin: float
    unit: float
    centre: float = 0.0
    spread: float = 1.0
    reach: tuple[float, float] = (-np.inf, np.inf)  # t is held in this range on the way back

    def forward(self, y: Floats) -> Floats:
        bend = {"identity": np.positive, "log": np.log1p, "asinh": np.arcsinh}[self.kind]
        return (bend((y - self.origin) / self.unit) - self.centre) / self.spread

    def inverse(self, t: Floats) -> Floats:
        unbend = {"identity": np.positive, "log": np.expm1, "asinh": np.sinh}[self.kind]
        return self.origin + self.unit * unbend(np.clip(t, *self.reach) * self.spread + self.centre)

    def log_slope(self, y: Floats) -> Floats:
        u = (y - self.origin) / self.unit
        run = {"identity": np.ones_like(u), "log": 1 + u, "asinh": np.hypot(1, u)}[self.kind]
        return -np.log(run * abs(self.unit) * self.spread)

    def standardising(self, y: Floats) -> "TargetTransform":
        t = self.forward(y)
        transform = replace(self, centre=float(t.mean()), spread=float(t.std()))
        t = transform.forward(y)
        reach = self.reach if self.kind == "identity" else (t.min() - REACH, t.max() + REACH)
        return replace(transform, reach=reach)


def choose_transform(y: Floats, unexplained: Callable[[Floats], Floats]) -> TargetTransform:
    """The transform under which a regression is most likely, as Box and Cox choose theirs.

    `unexplained` gives the spread of the residuals for each of several targets.
    """
    z = (y - y.mean()) / np.ptp(y)
    squares = z * z / z.var()
    lean, kurtosis = squares @ z / z.std() / len(z), squares @ squares / len(z) - 3
    # Pointing the long tail upwards makes the fit the same for y and −y.
    sign = np.sign(lean) if abs(lean) > 1e-6 else np.sign(z[np.abs(z) > 1e-6][0])
    plain = TargetTransform("identity", float(y.mean()), float(sign * np.ptp(y))).standardising(y)
    if abs(lean) < SKEWED and kurtosis < HEAVY:
        return plain

    middle, edge = float(np.median(y)), float(y.min() if sign > 0 else y.max())
    typical = float(np.median(np.abs(y - middle)[y != middle]))
    origins = {"log": edge, "asinh": middle}
    bent = (TargetTransform(kind, origins[kind], sign * typical * unit) for kind, unit in CANDIDATES)
    transforms = [plain, *(transform.standardising(y) for transform in bent)]
    spreads = unexplained(np.array([transform.forward(y) for transform in transforms]))
    fits = np.array([transform.log_slope(y).mean() for transform in transforms]) - np.log(spreads + 1e-9)
    fits[0] += WORTHWHILE
    return transforms[fits.argmax()]
