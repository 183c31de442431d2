"""Keep a network between stages of training, so that a run that was stopped goes on from there."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesieve.compression.schedule import Schedule, Stage
from bayesieve.compression.shrinking import Shrinking
from bayesieve.errors import SieveError
from bayesieve.network.blocks.convolution import described
from bayesieve.network.blocks.dense import all_blocks
from bayesieve.network.model import Posterior
from bayesieve.network.steps import Layout, flatten
from bayesieve.storage import container


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # a digest of all that decides the training

    @classmethod
    def of(cls, path: str | Path, schedule: Schedule, start: Shrinking) -> "Checkpoint":
        """What goes into the digest, and in which order, is part of the format."""
        s, data = schedule, schedule.examples
        likelihood = "Gaussian()" if data.model.classes_ is None else "Categorical()"
        settings = "".join(map(repr, (s.prior, s.epochs, s.dense, s.rate, s.seed, data.shape, s.shift)))
        digest = hashlib.sha256()
        for part in (data.inputs, data.target, likelihood + settings, flatten(_stored(start))):
            digest.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).data)
        return cls(Path(path), digest.hexdigest())

    def save(self, state: Shrinking, stages: list[Stage]) -> None:
        stored, reads = _stored(state), described(state.architecture.blocks)[2]
        content = {"kind": "checkpoint", "run": self.run, "stages": stages}
        arrays = {"parameters": flatten(stored), "features": state.features, "reads": reads}
        container.write(self.path, content | {"shapes": Layout.of(stored).shapes}, arrays)

    def resume(self, start: Shrinking) -> tuple[Shrinking, list[Stage]]:
        """The network after the stages that are done, and those stages."""
        if not self.path.exists():
            return start, []
        with container.reading(self.path) as (_, content, arrays):
            if content["kind"] != "checkpoint" or content["run"] != self.run:
                raise SieveError("it is no checkpoint of these data and settings. Remove it, or name another")
            layout = Layout.of(_stored(start))._replace(shapes=tuple(map(tuple, content["shapes"])))
            dense, log_noise, convolutions = layout.member(arrays["parameters"])
            posterior = Posterior(convolutions + dense, None, log_noise)
            images = described(start.architecture.blocks)[0]
            leading = images.blocks(len(convolutions), arrays["reads"]) if images else ()
            design = replace(start.architecture, blocks=all_blocks(leading, len(posterior.layers)))
            return Shrinking(posterior, design, arrays["features"]), [Stage(*s) for s in content["stages"]]


def _stored(state: Shrinking) -> tuple[Any, ...]:
    """The parameters in a file's order: dense layers, the noise, convolutions."""
    layers, depth = state.posterior.layers, described(state.architecture.blocks)[1]
    return layers[depth:], state.posterior.log_noise, layers[:depth]
