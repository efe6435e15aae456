"""Single packages of any release of Debian, without those that they need."""

import shutil
import subprocess

from arm64 import keep_links_inside, mirror
from conda import cached

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def apt_get(state, cpu, *arguments, cwd=None):
    """With a state of its own, so that this system's is not touched."""
    settings = {
        "Dir::State": state, "Dir::State::status": "/dev/null",
        "Dir::Cache": state, "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null", "Acquire::Languages": "none",
        "APT::Architecture": cpu, "APT::Architectures": cpu,
        "APT::Sandbox::User": "root"}
    subprocess.run(
        ["apt-get", "-qq", "--error-on=any" if cwd is None else "--yes",
         *(f"-o{name}={value}" for name, value in settings.items()),
         *arguments], cwd=cwd, check=True)


def unpacked(release, cpu, *packages):
    """A directory with the files of PACKAGES."""
    with cached("+".join((release, cpu, *packages))) as (directory, is_new):
        if is_new:
            state = directory / "apt"
            (state / "lists/partial").mkdir(parents=True)
            (state / "sources.list").write_text(
                f"deb [signed-by={KEYRING}] {mirror()} {release} main\n")
            apt_get(state, cpu, "update")
            apt_get(state, cpu, "download", *packages, cwd=state)
            for package in state.glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, directory],
                               check=True)
            shutil.rmtree(state)
            keep_links_inside(directory)
    return directory
