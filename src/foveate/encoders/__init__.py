"""Describing what is there. To add an encoder, write its module and list it here."""

from foveate.encoders.deep import network_encoders
from foveate.encoders.fisher import Colour, Fisher
from foveate.papers.fidalgo.bovw import Bovw
from foveate.papers.fidalgo.scspm import Scspm
from foveate.papers.zhou.regions import Regions
from foveate.steps.encoder import Encoder

ENCODERS: dict[str, type[Encoder]] = network_encoders() | {
    kind.name: kind for kind in (Fisher, Colour, Bovw, Scspm, Regions)
}
