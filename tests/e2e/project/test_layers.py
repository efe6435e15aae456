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


def code_outside(place):
    """Each file outside PLACE, without its comments."""
    token = r'("(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\')|/\*.*?\*/'
    return [(path, re.sub(token, r"\1", path.read_text(), flags=re.S))
            for path in FILES if folder(path) != place]


def users_of(pattern, place):
    assert any(re.search(pattern, path.read_text())
               for path in FILES if folder(path) == place), pattern
    return {str(path.relative_to(SRC)) for path, code in code_outside(place)
            if re.search(pattern, code)}


def test_state_threads_is_known_only_in_its_folder():
    fields = re.findall(r"^\t([A-Z]+_[A-Z_]+),$", re.search(
        r"enum field \{.*?FIELD_COUNT",
        (SRC / "coro/st/constants.h").read_text(), re.S)[0], re.M)
    offsets = rf"\b({'|'.join(fields)}|layout\.at)\b"
    assert users_of(offsets, "coro/st") == set()
    assert users_of(r'\b_st_\w|"st_(thread|cond|mutex|read|poll|connect)\w*"',
                    "coro/st") == set()
    # The model embeds the layout, and calls the one runtime directly.
    assert users_of('#include "coro/st/', "coro/st") == {
        "coro/runtime.h", "coro/snapshot.c"}


def test_srs_is_known_only_in_its_folder():
    assert users_of(r'Srs[A-Z]|"srs_', "srs") == set()
    assert users_of(r'#include "srs/(?!srs\.h)', "srs") == set()
