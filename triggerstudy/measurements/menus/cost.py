"""The figure that stands for what a menu lets through: the rate, or the nearest to it that the study has."""

from triggerstudy.stats.population import Population


def cost_strata(population: Population) -> list[int]:
    """The strata whose efficiency it is, where there are no rates."""
    return population.members(_cost_role(population))


def cost_name(population: Population) -> str:
    if population.has_rates:
        return "rate"
    role = _cost_role(population)
    return "efficiency" if role == "signal" else f"{role}_efficiency"


def _cost_role(population: Population) -> str:
    return next(role for role in ("background", "data", "signal") if population.members(role))
