"""An install from the tarball, built without the optional libraries."""

import lzma
import shutil
import subprocess

import pytest

from debugger import parse
from paths import BUILD, SOURCE
from workload import Workload

OPTIONAL = ["libiberty", "libpfm", "libipt", "libtraceevent", "zstd", "lz4",
            "lzma"]


def shell(directory, command, status=0):
    done = subprocess.run(command, shell=True, cwd=directory, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, done.stdout
    return done.stdout


def install(source, prefix):
    """Then move SOURCE out of reach, and return where it is."""
    shell(BUILD, f"make distdir distdir={source}")
    assert not list(source.rglob("*.o"))
    without = " ".join(f"--without-{name}" for name in OPTIONAL)
    shell(source, f"./configure --prefix={prefix} CFLAGS=-O0 --enable-werror "
                  f"--disable-dependency-tracking {without}")
    shell(source, "make -j2 install")
    return source.rename(source.with_name("moved"))


def check_main_job(gdb, core, start, home):
    gdb.env["XDG_CACHE_HOME"] = str(home)
    output = gdb.batch(core.after(start), "echo @@", "source stplugin.scm",
                       "st_bt the_reader --json", cwd=home).stdout
    answer = parse(output.partition("@@")[2])

    assert answer["coroutine"] == core.address("reader")
    assert answer["switched"] and not list(home.iterdir())


def check_advice(prefix, core, directory):
    """Each feature that lacks its library names the package."""
    tool = f"{prefix}/bin/stplugin"
    linked = shell(prefix, "readelf -d bin/stplugin lib/*/libstplugin.so")
    assert "libdw" in linked
    for library in ("guile", "pfm", "ipt", "traceevent", "zstd", "lz"):
        assert f"[lib{library}" not in linked

    assert "libiberty-dev" in shell(
        directory, f"{tool} --core {core.core} st_info")
    assert "libpfm4-dev" in shell(directory, f"{tool} pmu_list")
    for package, packed in {
        "libzstd-dev": b"\x28\xb5\x2f\xfd", "liblz4-dev": b"\x04\x22\x4d\x18",
        "liblzma-dev": lzma.compress(b""),
    }.items():
        (directory / "packed").write_bytes(packed.ljust(64))
        assert package in shell(directory, f"{tool} --core packed", 3)


@pytest.mark.thorough
def test_an_install_stands_alone(system_gdb, guile_gdb, core, tmp_path):
    """It is one test, so that the workers do not each pay for the build."""
    prefix, home = tmp_path / "usr", tmp_path / "home"
    home.mkdir()
    moved = install(tmp_path / "source", prefix)
    start = f"source {prefix}/etc/gdb/gdbinit.d/stplugin.gdb"

    for gdb in (system_gdb, guile_gdb):
        check_main_job(gdb, core, start, home)
    check_advice(prefix, core, tmp_path)

    # A build for another CPU has no table, and one without Guile no extension.
    (prefix / "share/stplugin/commands.txt").rename(tmp_path / "table")
    for gdb in (system_gdb, guile_gdb):
        check_main_job(gdb, core, start, home)
    (tmp_path / "table").rename(prefix / "share/stplugin/commands.txt")
    (prefix / "lib/stplugin/libguile-stplugin.so").unlink()
    shutil.rmtree(prefix / "lib/stplugin/guile")
    assert guile_gdb.batch(None, start).stdout == ""
    assert "guile-3.0-dev" in guile_gdb.batch(None, start, "st_info").stdout

    with Workload(tmp_path) as load:
        output = system_gdb.batch(
            load.live().after(start), "echo @@", "pmu_trace --source step",
            "echo @@", "pmu_stat --duration 10ms --json", "echo @@").stdout
        _, traced, counted, _ = output.split("@@")
        assert "libipt-dev" in traced and parse(counted)["helper_tid"]

    shell(moved.rename(tmp_path / "source"), "make uninstall")
    assert [path for path in prefix.rglob("*")
            if "stplugin" in path.name or not path.is_dir()] == []


def test_the_package_has_the_version_of_the_source():
    version = shell(BUILD, "./stplugin --version").split()[-1]
    changelog = (SOURCE / "debian" / "changelog").read_text()
    assert changelog.startswith(f"stplugin ({version}) ")
