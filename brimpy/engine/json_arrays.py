"""When a JSON array, which is one value, can be read without holding all of it."""

from dataclasses import replace

from brimpy.engine.syntax import tree
from brimpy.engine.syntax.parser import parse
from brimpy.engine.syntax.traversal import field_path, walk
from brimpy.formats.options import ReadOptions


def streaming_arrays(text: str, options: ReadOptions) -> ReadOptions:
    """`over this` gives the same values for a long array as for the parts of it, so a query may start with that."""
    query = parse(text)
    operators = (
        query.operators[1:] if query.operators and isinstance(query.operators[0], tree.Source) else query.operators
    )
    has_other_inputs = any(isinstance(node, tree.Source) for operator in operators for node in walk(operator))
    match operators:
        case (tree.Over(values=(value,), variables=(), body=None), *_) if field_path(value) == ():
            if options.json_arrays == "whole" and not has_other_inputs:
                return replace(options, json_arrays="parts")
    return options
