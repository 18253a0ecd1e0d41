"""Describing what is there. To add an encoder, write its module and list it here."""

from foveate.encoders.base import Encoder
from foveate.encoders.bovw import Bovw
from foveate.encoders.deep import network_encoders
from foveate.encoders.fisher import Colour, Fisher
from foveate.encoders.regions import Regions
from foveate.encoders.scspm import Scspm

ENCODERS: dict[str, type[Encoder]] = network_encoders() | {
    kind.name: kind for kind in (Fisher, Colour, Bovw, Scspm, Regions)
}
