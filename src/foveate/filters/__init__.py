"""Where to look. To add a filter, write its module and list it here."""

from foveate.filters.base import Filter
from foveate.filters.fixed import Centre, Whole
from foveate.filters.learned import Glance, Recurring
from foveate.filters.saliency import AutoBlur, Signature
from foveate.filters.sarf import SarfIsm, SarfKv

FILTERS: dict[str, type[Filter]] = {
    kind.name: kind for kind in (Whole, Centre, Signature, AutoBlur, SarfIsm, SarfKv, Glance, Recurring)
}
