"""Turning RECIPE options into the library's."""

import json
from contextlib import suppress
from itertools import product
from typing import Any

from foveate.errors import SettingError
from foveate.training.methods import make_plan
from foveate.training.options import SETTINGS, Options


def parse_recipes(
    methods: list[str],
    filters: list[str],
    sigma: float | None,
    backbone: str | None,
    paper: bool,
    settings: list[str] | None,
) -> list[Options]:
    """Every method with every filter. A setting that none of them would use is a mistake."""
    given = dict(map(_parse_setting, settings or []))
    given |= {name: value for name, value in (("sigma", sigma), ("backbone", backbone)) if value is not None}
    pairs = dict.fromkeys(product(methods, filters))
    combinations = [Options(method=method, filter=name, paper=paper, **given) for method, name in pairs]
    used: set[str] = set()
    for options in combinations:
        for views, head in make_plan(options).recipes:
            used.update(head.settings(), *(step.settings() for v in views for step in (v.filter, v.encoder)))
    if unused := sorted(given.keys() - used):
        fix = "add --filter signature" if unused[0] == "sigma" else "leave it out"
        raise SettingError(f"this method and filter have no use for {unused[0]}; {fix}")
    return combinations


def _parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or name not in (*SETTINGS, "backbone"):
        raise SettingError(f"cannot set {text!r}; write KEY=VALUE with one of {', '.join(SETTINGS)}")
    with suppress(ValueError):
        return name, value if name == "backbone" else json.loads(value)
    with suppress(ValueError):
        return name, float(value)
    return name, value
