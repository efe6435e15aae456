"""The scan's filter for words, with and without vector instructions."""

import subprocess

import pytest

from paths import FIXTURES, SOURCE


def check_word_filters(cc, launcher, tmp_path):
    subprocess.run(
        [cc, "-O2", "-static", "-I", SOURCE / "src",
         FIXTURES / "inferior/word_filters.c",
         SOURCE / "src/inferior/scan/word_filter.c",
         "-o", tmp_path / "compare"], check=True)
    done = subprocess.run([*launcher, tmp_path / "compare"], text=True,
                          stdout=subprocess.PIPE, check=True)
    if done.stdout == "no vectors\n":
        pytest.skip("this processor lacks AVX2")
    assert int(done.stdout) > 10000


def test_avx2_agrees_with_the_portable_filter(tmp_path):
    check_word_filters("gcc", [], tmp_path)
