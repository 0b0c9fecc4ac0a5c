"""A real pip install of Stillroom outside the checkout, made without the network."""

import json
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ["stillroom", "stillroom_events", "stillroom_hooks", "stillroom_palace", "stillroom_workers"]
LOCATE = "import json, sys; print(json.dumps([__import__(name).__file__ for name in sys.argv[1:]]))"


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CHECKOUT)
    [wheel] = folder.glob("*.whl")
    return wheel


class Installation:
    """A new virtual environment that has its own Stillroom and borrows the dependencies of this one."""

    def __init__(self, folder, requirement):
        self.folder = folder.resolve()
        venv.create(self.folder, symlinks=True)
        python = self.folder / "bin" / "python"
        [site] = self.folder.glob("lib/python*/site-packages")
        # Python does not read the .pth files of a folder added this way, so the checkout stays out of reach.
        borrowed = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
        (site / "dependencies.pth").write_text("\n".join(borrowed), encoding="utf-8")
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
        run(python, "-m", "pip", "install", *offline, "--ignore-installed", requirement, cwd=self.folder)
        origins = json.loads(run(python, "-c", LOCATE, *PACKAGES, cwd=self.folder, env={}))
        assert origins == [str(site / package / "__init__.py") for package in PACKAGES]

    def stillroom(self, *arguments, env, cwd):
        return json.loads(run(self.folder / "bin" / "stillroom", *arguments, "--json", env=env, cwd=cwd))
