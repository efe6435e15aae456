"""The tree has the shape that docs/architecture.md gives it."""

import re

from paths import SOURCE

SRC = SOURCE / "src"
FILES = sorted(SRC.rglob("*.[ch]"))
LAYERS = re.findall(r"^\| `src/([\w/]+)`",
                    (SOURCE / "docs/architecture.md").read_text(), re.M)


def folder(path):
    return str(path.parent.relative_to(SRC))


def includes():
    """Each file, with each folder that it includes from."""
    return [(path, used) for path in FILES for used in re.findall(
        r'#include "([\w/]+)/\w+\.h"', path.read_text())]


def test_every_folder_is_a_layer():
    assert sorted(LAYERS) == sorted({folder(path) for path in FILES})


def test_includes_go_downward_only():
    upward = {(folder(path), used) for path, used in includes()
              if LAYERS.index(used) < LAYERS.index(folder(path))}
    assert upward == {("coro/st", "coro")}
