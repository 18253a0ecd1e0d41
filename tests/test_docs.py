import re
from pathlib import Path

from foveate.filters import FILTERS
from foveate.recipes.methods import METHODS
from foveate.recipes.options import SETTINGS

ROOT = Path(__file__).parent.parent


def test_the_examples_run(labelled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(FILTERS, "top-band", None)  # so that the example's registration is undone
    names = dict(zip(("photos", "labels"), labelled, strict=True), __name__=__name__)
    for page in ("README.md", "docs/library.md"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            exec(example, names)
    assert names["search"].best_score_ > 0.9 and (tmp_path / "top.foveate").exists()


def test_every_choice_and_setting_is_documented():
    text = (ROOT / "docs/methods.md").read_text()
    assert [name for name in (*FILTERS, *METHODS, *SETTINGS) if f"`{name}`" not in text] == []
