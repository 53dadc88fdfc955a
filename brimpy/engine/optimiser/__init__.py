"""Plan-to-plan rewrites that save work. Any of them may be left out."""

from collections.abc import Callable

from brimpy.engine.operators.base import Plan
from brimpy.engine.optimiser.fields import push_fields
from brimpy.engine.optimiser.filters import push_filters
from brimpy.engine.optimiser.forks import scan_for_each_branch
from brimpy.engine.optimiser.limits import push_limits
from brimpy.engine.optimiser.order import relax_order
from brimpy.engine.optimiser.samples import push_samples
from brimpy.engine.optimiser.shapes import push_shapes
from brimpy.engine.optimiser.threads import use_threads

Pass = Callable[[Plan], Plan]

PASSES: tuple[Pass, ...] = (
    push_filters,
    scan_for_each_branch,
    push_limits,
    push_fields,
    push_shapes,
    relax_order,
    push_samples,
    use_threads,
)
