"""Where to look. To add a filter, write its module and list it here."""

from foveate.filters.fixed import Centre, Whole
from foveate.filters.learned import Glance, Recurring
from foveate.papers.fidalgo.saliency import AutoBlur, Signature
from foveate.papers.fidalgo.sarf import SarfIsm, SarfKv
from foveate.steps.filter import Filter

FILTERS: dict[str, type[Filter]] = {
    kind.name: kind for kind in (Whole, Centre, Signature, AutoBlur, SarfIsm, SarfKv, Glance, Recurring)
}
