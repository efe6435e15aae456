"""The tree has the shape that docs/architecture.md gives it."""

import re

from places import SOURCE

LAYERS = re.findall(r"^\| `src/(\w+)`",
                    (SOURCE / "docs/architecture.md").read_text(), re.M)


def test_every_directory_is_a_layer():
    assert sorted(LAYERS) == sorted(
        path.name for path in (SOURCE / "src").iterdir() if path.is_dir())


def test_includes_go_downward_only():
    uses = [(path, used) for path in SOURCE.glob("src/*/*.[ch]")
            for used in re.findall(r'#include "(\w+)/', path.read_text())]
    assert uses and not [
        (path, used) for path, used in uses
        if LAYERS.index(used) < LAYERS.index(path.parent.name)]
