"""The named methods, and the recipes among which `auto` chooses."""

from dataclasses import replace
from typing import Any, NamedTuple

from foveate.encoders import ENCODERS
from foveate.encoders.deep import network_encoders
from foveate.errors import SettingError
from foveate.features.view import View
from foveate.filters import FILTERS
from foveate.heads import HEADS
from foveate.models.recipe import Recipe
from foveate.networks.backbones import find_backbone
from foveate.networks.vit import FIRST_LOOK_TOKENS
from foveate.steps.encoder import Encoder
from foveate.steps.filter import Filter
from foveate.training.options import Options, configured, given_settings
from foveate.training.own import Attends, Encodes, OwnEncoder, OwnFilter

_SECOND_LOOK_TOKENS = 176


class Method(NamedTuple):
    encoder: str | None
    """None stands for the backbone's encoder."""
    head: str = "discriminant"
    settings: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    filters: tuple[str, ...] = ("autoblur", "none", "signature")
    """What `auto` tries if the encoder is no network. The first is the default."""


METHODS = {
    "deep": Method(None),
    "fisher": Method("fisher"),
    "bovw": Method("bovw", "svm", {"C": 2.0}),
    "scspm": Method("scspm", "svm"),
    "rblsvm": Method("regions", "latent-svm", {"prior": "none"}, ("none", "autoblur")),
    "arlsvm": Method("regions", "latent-svm", {}, ("none", "autoblur")),
}
_ZHOU = {"step": 8, "size": 4, "pyramid": False}
PAPER_METHODS = {
    "deep": Method(None, "pairwise-svm", {"normalise": False}),
    "bovw": Method("bovw", "svm", {"histogram": "l2", "size": 7, "blur": 1 / 6, "C": 1.0}),
    "scspm": METHODS["scspm"],
    "rblsvm": Method("regions", "latent-svm", _ZHOU | {"prior": "none"}),
    "arlsvm": Method("regions", "latent-svm", _ZHOU | {"prior": "mean"}),
}


class Plan(NamedTuple):
    """The recipes that the options leave open."""

    default: Recipe
    """Stands unless validation shows that another is better, or as good and cheaper."""
    others: tuple[Recipe, ...] = ()
    quick: Recipe | None = None
    """Tried first. If it is all but perfect, nothing else is."""
    finer_whole: tuple[Recipe, ...] = ()
    """More tokens on the whole photo, tried only if nothing has clearly beaten the quick recipe."""
    finer_object: tuple[Recipe, ...] = ()
    """More tokens for small objects, tried only if the quick recipe lost by far and errors remain."""
    without_object: "Plan | None" = None
    """Takes over if every filter does far worse than the quick recipe, as on scenes and textures."""

    @property
    def recipes(self) -> list[Recipe]:
        """Each recipe once, with the default first."""
        quick = [self.quick] if self.quick else []
        return list(
            dict.fromkeys([self.default, *quick, *self.others, *self.finer_whole, *self.finer_object])
        )


def make_plan(options: Options) -> Plan:
    """Check the options and turn them into recipes."""
    maker = _Maker(options)
    recipe, view = maker.recipe, maker.view
    chosen = "none" if options.paper and options.filter == "auto" else options.filter
    if maker.method.encoder is not None or not isinstance(options.method, str):
        if chosen != "auto":
            return Plan(recipe(view(chosen)))
        default, *others = (recipe(view(name)) for name in maker.method.filters)
        return Plan(default, tuple(others))

    first_look = view("none", tokens=maker.settings.get("first_look", FIRST_LOOK_TOKENS))
    if chosen == "auto":
        glance, recurring = (view(name, tokens=_SECOND_LOOK_TOKENS) for name in ("glance", "recurring"))
        choices = [(glance,), (recurring,), (glance, recurring), (recurring, first_look)]
        plan = Plan(
            recipe(glance, first_look),
            tuple(recipe(*views) for views in choices),
            quick=maker.easy_recipe(first_look),
            without_object=make_plan(replace(options, filter="none")),
            finer_whole=(recipe(view("none")),),
            finer_object=(recipe(view("recurring", first_look=256, tokens=224)),),
        )
        with_colour = [(first_look,), (glance,), (recurring,), (glance, first_look)]
    else:
        only = view(chosen)
        with_colour = [(only,)]
        plan = Plan(recipe(only))
        if options.method == "auto":
            quick = first_look if chosen == "none" else view(chosen, tokens=FIRST_LOOK_TOKENS)
            plan = plan._replace(quick=maker.easy_recipe(quick))
    if options.method != "auto":
        return plan
    colour_filter = "autoblur" if chosen == "auto" else plan.default.views[0].filter
    colour = View(maker.filter(colour_filter), configured(ENCODERS["colour"], maker.settings))
    return plan._replace(others=plan.others + tuple(recipe(*views, colour) for views in with_colour))


def make_filter(options: Options) -> Filter:
    """The filter that the options name, for use without an encoder."""
    return _Maker(options).filter(options.filter)


def make_view(options: Options) -> View:
    """The filter and the backbone that the options name, for use without a head."""
    if options.filter == "auto":
        raise SettingError(
            "auto chooses by labels, and there are none; name a filter, such as none or glance"
        )
    return _Maker(options).view(options.filter)


def without_attention(options: Options) -> Options:
    """The same method on the whole photo, and with no latent labels."""
    return replace(options, filter="none", labels=1 if _method(options).head == "latent-svm" else None)


class _Maker:
    """Makes steps from names. A user's settings outrank a method's, and those a recipe's."""

    def __init__(self, options: Options) -> None:
        self.method = _method(options)
        self.backbone = find_backbone(options.backbone)
        # With one label the latent SVM is the paper's BoW-SVM, which has only the unary term.
        unary = {"pairwise": False, "prior": "none"} if options.labels == 1 else {}
        self.settings = self.method.settings | unary | given_settings(options) | {"backbone": self.backbone}
        self._own: Encoder | None = None
        if not isinstance(options.method, str):
            registered = type(options.method) in ENCODERS.values() and isinstance(options.method, Encoder)
            self._own = options.method if registered else OwnEncoder(inner=options.method)  # type: ignore[assignment]

    def filter(self, choice: str | Attends, **defaults: Any) -> Filter:
        if isinstance(choice, Filter) and type(choice) in (OwnFilter, *FILTERS.values()):
            return choice
        if isinstance(choice, Attends):
            return OwnFilter(inner=choice)
        if not isinstance(choice, str) or choice not in FILTERS:
            raise SettingError(f"unknown filter {choice!r}; use auto, {', '.join(FILTERS)}")
        # A first look needs class attention, whatever describes the photo afterwards.
        backbone = self.backbone if self.backbone.has_class_attention else find_backbone()
        return configured(FILTERS[choice], defaults | self.settings | {"backbone": backbone})

    def view(self, choice: str | Attends, **defaults: Any) -> View:
        kind = (network_encoders() | ENCODERS)[self.method.encoder or self.backbone.family]
        if "tokens" in defaults:
            defaults["tokens"] = self.backbone.bearable(defaults["tokens"])
        return View(self.filter(choice, **defaults), self._own or configured(kind, defaults | self.settings))

    def recipe(self, *views: View) -> Recipe:
        return Recipe(views, configured(HEADS[self.method.head], self.settings))

    def easy_recipe(self, view: View) -> Recipe:
        """Where classes barely overlap, a margin puts the boundary better than the class means do."""
        return Recipe((view,), configured(HEADS["svm"], {"C": 1.0} | self.settings))


def _method(options: Options) -> Method:
    name = options.method
    if not isinstance(name, str) and isinstance(name, Encodes):
        return METHODS["deep"]
    if not isinstance(name, str) or name not in ("auto", *METHODS):
        raise SettingError(f"unknown method {name!r}; use auto, {', '.join(METHODS)}")
    if options.paper and name not in PAPER_METHODS:
        raise SettingError(f"paper settings exist for {', '.join(PAPER_METHODS)}, not for the method {name}")
    return PAPER_METHODS[name] if options.paper else METHODS["deep" if name == "auto" else name]
