"""What scans cost. Effort is counted in work and never in time, so that the answer repeats on any machine.

One unit of work is one row of a table of boxes.
"""

from triggerstudy.base.frozen import frozen
from triggerstudy.optimize.scanner import Scanner

_WORK_OF_A_SCAN = 60_000  # its fixed cost in Python
_WORK_OF_A_POINT = 20  # its figures and its goal
_MOST_POINTS = 300_000  # held at once; their sums then take about 40 MB
_USUAL_SUMS = 4  # for each point, one for each stratum and selection. The two numbers above are for this many.


@frozen
class Effort:
    """The size of a search's problem."""

    rows: int  # in all paths
    breadth: float  # how many times the usual memory and work a point takes

    @classmethod
    def of(cls, scanner: Scanner) -> "Effort":
        rows = sum(len(table.event) for table in scanner.half.pool.paths)
        sums = len(scanner.half.population.strata) * (1 + len(scanner.paths))
        return cls(rows, breadth=max(1, sums / _USUAL_SUMS))

    @property
    def most_points(self) -> int:
        """How many points' sums may be held at once."""
        return int(_MOST_POINTS / self.breadth)

    def work(self, points: int, rows: float, passes: int = 1) -> float:
        """Of a scan that gives this many points from some passes over this many rows."""
        return passes * (_WORK_OF_A_SCAN + rows) + _WORK_OF_A_POINT * self.breadth * points
