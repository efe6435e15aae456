"""What `make install` leaves."""

import shutil
import subprocess

from debugger import parse
from places import BUILD


def shell(directory, command):
    done = subprocess.run(command, shell=True, cwd=directory, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_an_install_from_the_tarball_stands_alone(
        system_gdb, guile_gdb, core, tmp_path):
    prefix, source, home = (tmp_path / name for name in ("usr", "src", "home"))
    home.mkdir()
    shell(BUILD, f"make distdir distdir={source}")
    shell(source, f"./configure --prefix={prefix} CFLAGS=-O0 "
                  "--disable-dependency-tracking && make -j2 install")
    shutil.rmtree(source)

    for gdb in (system_gdb, guile_gdb):
        gdb.env["XDG_CACHE_HOME"] = str(home)
        output = gdb.batch(
            core, "echo @@",
            f"source {prefix}/etc/gdb/gdbinit.d/stplugin.gdb",
            "source stplugin.scm", "st_bt favourite --json", cwd=home).stdout
        answer = parse(output.partition("@@")[2])

        assert answer["coroutine"] == core.address("reader")
        assert answer["switched"] and not list(home.iterdir())

    # The compiler is off for that one file only.
    assert guile_gdb.batch(
        None, f"source {prefix}/etc/gdb/gdbinit.d/stplugin.gdb",
        "source stplugin.scm",
        "guile (begin (display %load-should-auto-compile) (force-output))"
    ).stdout == "#t"
    assert "libguile" not in shell(prefix, "ldd lib/stplugin/libstplugin.so")
