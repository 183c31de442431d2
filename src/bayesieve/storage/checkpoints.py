"""Keep a network between stages of training, so that a run that was stopped goes on from there."""

import hashlib
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from bayesieve.compression.schedule import Schedule, Stage
from bayesieve.compression.shrinking import Shrinking
from bayesieve.errors import SieveError
from bayesieve.network.steps import Layout, flatten
from bayesieve.storage import container


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # a digest of all that decides the training

    @classmethod
    def of(cls, path: str | Path, schedule: Schedule, start: Shrinking) -> "Checkpoint":
        digest = hashlib.sha256()
        for value in (
            *(getattr(schedule, field.name) for field in fields(schedule)),
            flatten(start.posterior),
        ):
            is_array = isinstance(value, np.ndarray)
            digest.update(np.ascontiguousarray(value).data if is_array else repr(value).encode())
        return cls(Path(path), digest.hexdigest())

    def save(self, state: Shrinking, stages: list[Stage]) -> None:
        content = {
            "kind": "checkpoint",
            "run": self.run,
            "stages": stages,
            "shapes": Layout.of(state.posterior).shapes,
        }
        arrays = {"parameters": flatten(state.posterior), "features": state.features}
        container.write(self.path, content, arrays | {"reads": np.array(state.architecture.reads, int)})

    def resume(self, start: Shrinking) -> tuple[Shrinking, list[Stage]]:
        """The network after the stages that are done, and those stages."""
        if not self.path.exists():
            return start, []
        with container.reading(self.path) as (content, arrays):
            if content["kind"] != "checkpoint" or content["run"] != self.run:
                raise SieveError("it is no checkpoint of these data and settings. Remove it, or name another")
            layout = Layout.of(start.posterior)._replace(shapes=tuple(map(tuple, content["shapes"])))
            architecture = replace(start.architecture, reads=tuple(arrays["reads"].tolist()))
            state = Shrinking(layout.member(arrays["parameters"]), architecture, arrays["features"])
            return state, [Stage(*stage) for stage in content["stages"]]
