"""What a name after an object's dot means: a field, a quantity of its momentum, or an object within it."""

from triggerstudy.expressions import graph
from triggerstudy.expressions.momenta import QUANTITIES, Momentum
from triggerstudy.expressions.nesting import as_list
from triggerstudy.expressions.terms import Term


def quantities_of(objects: Term) -> list[str]:
    """The quantities of their momentum that the objects' fields give."""
    if objects.fields is None:
        return []
    momentum = Momentum(objects.fields, "")
    return [quantity for quantity in QUANTITIES if momentum.gives(quantity)]


def has_bare_name(objects: Term, name: str) -> bool:
    """Whether this name alone, inside the objects' brackets, is a field or a quantity of theirs."""
    return objects.has_field(name) or (name in QUANTITIES and name in quantities_of(objects))


def member(objects: Term, name: str) -> Term | None:
    """The member with this name, in which underscores stand for dots, or None if there is none."""
    fields = objects.objects
    if name in fields.names:
        return objects.field(name)
    if has_bare_name(objects, name):
        objects = as_list(objects)  # each may hold a list of vectors
        return objects.holding(Momentum(objects.objects, name).get(name))
    part = fields.under(name)
    if part.names:
        return objects.with_fields(part)
    prefix, _, quantity = name.rpartition("_")
    part_objects = objects.with_fields(fields.under(prefix))
    if has_bare_name(part_objects, quantity):
        return member(part_objects, quantity)
    return by_default(objects, name)


def by_default(objects: Term, name: str) -> Term | None:
    """A field that these files lack, and to which a pattern among the sample's defaults gives a value."""
    value = objects.fields.default_of(name) if objects.fields else None
    if value is None:
        return None
    return objects.holding(graph.optional(value, objects.present))
