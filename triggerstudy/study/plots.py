"""The plots of a whole run: those of its parts."""

from triggerstudy.display.drawing import first_of, of_part
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.curves.plots import draw_curves
from triggerstudy.measurements.cuts.plots import CUTS
from triggerstudy.measurements.menus.plots import MENU
from triggerstudy.measurements.shared.planes import plane_kinds
from triggerstudy.measurements.turn_ons.plots import TURN_ON
from triggerstudy.study.results import Results

plots_of.register(
    Results,
    lambda _: (
        of_part(lambda r: r.cuts, CUTS)
        | of_part(lambda r: first_of(r.menus), MENU)
        | of_part(lambda r: r.scans, plane_kinds(draw_curves))
        | of_part(lambda r: first_of(r.turn_ons), TURN_ON)
    ),
)
