"""What a nuisance model provides."""

from abc import ABC, abstractmethod

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Term


class NuisanceModel(ABC):
    """Something learnt about the other columns. A column's model stacks them by least squares."""

    @abstractmethod
    def regressors(self, problem: Problem, hidden: Indices) -> Floats:
        """What a test is to adjust for, (regressors, rows). It reads none of the `hidden` features."""

    def candidates(self) -> tuple[Term, ...]:
        """Terms that no scan covers, for forward selection to weigh too."""
        return ()
