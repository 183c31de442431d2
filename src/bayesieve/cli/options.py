"""Kinds of option that several commands take."""

from typing import Annotated, Literal

from cyclopts import Parameter, validators

Level = Annotated[float, Parameter(validator=validators.Number(gt=0, lt=1))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))]
Count = Annotated[int, Parameter(validator=validators.Number(gt=0))]
Names = Annotated[tuple[str, ...], Parameter(negative="", allow_leading_hyphen=True, show_default=False)]
Flag = Annotated[bool, Parameter(negative="", show_default=False)]
Prior = Literal["normal-jeffreys", "horseshoe", "lasso", "spike-and-slab"]
