"""granary's solvers, on NumPy arrays and on arrays that are on the GPU.

>>> import granary
>>> granary.solve([[2, 1], [1, 3]], [3, 5])
array([0.8, 1.4])

The keywords of each function are the flags of its command, with `_` for `-`. docs/python.md is the manual.
"""

from . import _core
from .arrays import DeviceArray
from .bodies import Bodies, Snapshots, nbody
from .fields import Field, poisson
from .files import StoredResults, read_results
from .fit_results import Fit, FittedPoints, RowFits, Scan
from .fitting import fit, fit_msr
from .linear import Factors, SingularMatrixError, Solution, lu_factor, solve
from .results import Failure, FailureWarning, GranaryWarning, Result

__version__: str = _core.version
build: str = _core.version_line

__all__ = ["Bodies", "DeviceArray", "Factors", "Failure", "FailureWarning", "Field", "Fit", "FittedPoints",
           "GranaryWarning", "Result", "RowFits", "Scan", "SingularMatrixError", "Snapshots", "Solution",
           "StoredResults", "build", "fit", "fit_msr", "lu_factor", "nbody", "poisson", "read_results", "solve"]
