"""The option --output, which puts an answer in a file."""

import pytest


@pytest.mark.parametrize("command", [
    "nn_coroutines", "show_coroutines --stacks", "show_coroutines --group",
    "st_bt the_reader full", "st_bt 3 --json", "st_info --json"])
def test_output_puts_the_answer_in_a_file(gdb, core, tmp_path, command):
    path = tmp_path / "my café.txt"
    path.write_text("old")
    printed, silent = gdb.run(core, command, f'{command} --output "{path}"')

    assert silent == "" and path.read_text() == printed != ""
    assert list(tmp_path.iterdir()) == [path]


def test_output_follows_the_home_directory_and_links(gdb, core, tmp_path):
    gdb.env["HOME"] = str(tmp_path)
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    gdb.run(core, "nn_coroutines --output=~/link")

    assert (tmp_path / "link").is_symlink()
    assert "total coroutines" in (tmp_path / "real").read_text()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_failure_leaves_the_old_file(gdb, core, tmp_path):
    path = tmp_path / "answer"
    path.write_text("old")
    gdb.failure(core, f"st_bt 999 --output {path}")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_output_never_overwrites_a_core(gdb, core):
    size = core.core.stat().st_size
    assert "will not be overwritten" in gdb.failure(
        core, f"st_info --output {core.core}")
    assert core.core.stat().st_size == size
