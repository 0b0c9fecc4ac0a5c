"""The bundle's files name what exists, and the package fits into Amplifier's environment."""

import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from stillroom import __version__

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "path", [ROOT / "bundle.md", *sorted(ROOT.glob("behaviors/*.yaml"))], ids=lambda p: p.name
)
def test_everything_that_a_bundle_file_names_exists(path):
    declared = next(yaml.safe_load_all(path.read_text(encoding="utf-8")))
    own = f"{declared['bundle']['name']}:"
    namespace = path.parent / declared["bundle"].get("namespace_root", ".")
    assert declared["bundle"]["version"] == __version__
    for include in declared.get("includes", []):
        assert (ROOT / f"{include['bundle'].removeprefix('stillroom:')}.yaml").is_file()
    for module in declared.get("hooks", []) + declared.get("tools", []):
        assert [file.name for file in (path.parent / module["source"]).glob("*.*")] == ["__init__.py"]
    for name in declared.get("agents", {}).get("include", []):
        text = (namespace / "agents" / f"{name.removeprefix(own)}.md").read_text(encoding="utf-8")
        assert own + next(yaml.safe_load_all(text))["meta"]["name"] == name
    for name in declared.get("context", {}).get("include", []):
        assert (namespace / name.removeprefix(own)).is_file()


def test_one_environment_satisfies_both_stillroom_and_amplifier_core():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting = [(Requirement(text), "") for text in [*project["dependencies"], "amplifier-core"]]
    seen = set()
    while waiting:
        needed, extra = waiting.pop()
        if (str(needed), extra) in seen or (needed.marker and not needed.marker.evaluate({"extra": extra})):
            continue
        seen.add((str(needed), extra))
        assert needed.specifier.contains(metadata.version(needed.name), prereleases=True), needed
        texts = metadata.requires(needed.name) or []
        waiting += [(Requirement(text), extra) for text in texts for extra in needed.extras or [""]]
