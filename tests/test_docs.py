import re
import shlex
from pathlib import Path

from huggingface_hub.constants import HF_HOME

import foveate
from foveate.filters import FILTERS
from foveate.networks.backbones import PUBLISHED
from foveate.networks.families import FAMILIES
from foveate.training.methods import METHODS
from foveate.training.options import SETTINGS

ROOT = Path(__file__).parent.parent


def test_the_examples_run(labelled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(FILTERS, "top-band", None)  # so that the example's registration is undone
    for registry, name in ((FAMILIES, "vit"), (PUBLISHED, "vit-base")):
        monkeypatch.setitem(registry, name, next(iter(registry.values())))
    names = dict(zip(("photos", "labels"), labelled, strict=True), __name__=__name__)
    for page in ("README.md", "docs/library.md", "docs/extending.md"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            exec(example, names)
    assert names["search"].best_score_ > 0.9 and (tmp_path / "top.foveate").exists()
    assert foveate.load("vit.foveate").score(*labelled) == 1


def test_every_choice_and_setting_is_documented():
    text = (ROOT / "docs/methods.md").read_text()
    assert [name for name in (*FILTERS, *METHODS, *SETTINGS) if f"`{name}`" not in text] == []


def test_the_commands_of_the_guide_run(cli, shapes, tmp_path):
    for name in ("my-photos", "new-photos"):
        (tmp_path / name).symlink_to(shapes)
    text = (ROOT / "docs/guide.md").read_text()
    lines = re.findall(r"^foveate (.*)", text, re.MULTILINE)
    for line in lines:
        cli(
            *shlex.split(line),
            cwd=tmp_path,
            env={"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": HF_HOME},
        )
    assert len(lines) == 7 and (tmp_path / "answers.csv").read_text().count("\n") == 19
    assert all(
        line in text
        for line in re.findall(r"^    (foveate .*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    )


def test_the_map_of_the_papers_names_real_code():
    places = re.findall(r"`([\w/]+\.py)` ((?:`\w+`(?:, )?)+)", (ROOT / "docs/equations.md").read_text())
    assert len(places) > 25
    for file, names in places:
        code = (ROOT / "src/foveate" / file).read_text()
        assert all(
            re.search(rf"(def|class) {name}\b|^{name} =", code, re.M) for name in re.findall(r"\w+", names)
        )


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
