"""The portable tarballs, unpacked where nothing else is installed."""

import json
import os
import re
import shutil
import subprocess
import tarfile

import pytest

import builds
import checks
import conda
import workload
from debugger import Gdb, parse
from old_glibc import sysroot
from paths import BUILD, SOURCE, WORK
from pmu_checks import faults, wait_for_a_tick
from targets import TIMEOUT
from workload import Workload

CPUS = ["x86_64", "aarch64"]
LIST = ["show_coroutines", "--stacks", "--json"]


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True,
                          text=True, timeout=TIMEOUT, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def tarballs():
    with conda.cached("using-portable"):
        made = subprocess.check_output([SOURCE / "portable/build", BUILD],
                                       text=True)
        # Each worker makes them anew, so keep a copy that stays as it is.
        directory = WORK / f"portable-{os.environ.get('PYTEST_XDIST_WORKER')}"
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        return {re.search(r"(\w+)\.tar", path)[1]: shutil.copy(path, directory)
                for path in made.splitlines()}


@pytest.fixture(scope="session")
def unpacked(tarballs):
    """Each CPU's directory, under a name that needs quoting."""
    places = {}
    for cpu in CPUS:
        places[cpu] = WORK / os.path.dirname(tarballs[cpu]) / f"it's $on {cpu}"
        places[cpu].mkdir()
        output_of("tar", "-xf", tarballs[cpu], "--strip-components=1",
                  cwd=places[cpu])
    return places


@pytest.fixture
def here(unpacked):
    return unpacked["x86_64"]


@pytest.mark.parametrize("cpu", CPUS)
def test_each_file_needs_and_exports_little(unpacked, cpu):
    tool = output_of("readelf", "-lWd", unpacked[cpu] / "stplugin")
    assert "INTERP" not in tool and "NEEDED" not in tool

    libraries = list(unpacked[cpu].glob("lib/*.so"))
    assert len(libraries) == 3
    for library in libraries:
        text = output_of("readelf", "-Wd", "--dyn-syms", library)
        needed = re.findall(r"NEEDED.*\[(?:lib)?([\w+]+)", text)
        versions = re.findall(r"@GLIBC_2\.(\d+)", text)
        exported = re.findall(
            r"(?:GLOBAL|WEAK) +\w+ +(?:\[.*\] +)?\d+ (\S+)", text)

        assert set(needed) <= {"c", "m", "dl", "pthread", "ld", "gcc_s",
                               "stplugin"}
        assert max(map(int, versions)) <= 17
        assert all(path == "$ORIGIN"
                   for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", text))
        assert exported and not [name for name in exported if not re.match(
            "stplugin_|(_init|_fini|gdb_init_reader|plugin_is_GPL.*)$", name)]


def test_licences_and_lgpl_sources_are_included(tarballs, here):
    with tarfile.open(tarballs["sources"]) as archive:
        names = "\n".join(archive.getnames())
    readme = (here / "README").read_text().lower()

    for library in (here / "licences").iterdir():
        assert re.sub("^lib", "", library.name) in readme
        assert all(each.stat().st_size > 500 for each in library.iterdir())
    for name in ("glibc", "elfutils", "libtraceevent", "libiberty"):
        assert (here / "licences" / name).is_dir()
        assert re.search(rf"/libraries/{name}_.*\.orig\.tar", names)
    assert re.search(r"/stplugin-[\d.]+/portable/build$", names, re.M)


def test_the_tool_runs_alone_in_a_chroot(here, target_of, tmp_path):
    """Nothing is there but the tool, the core and its program."""
    target = target_of("kernel_core", "static", "idle")
    shutil.copy(here / "stplugin", tmp_path)
    shutil.copy(target.program, tmp_path)
    shutil.copy(target.core, tmp_path / "core")
    enter = ["unshare", *(["--map-root-user"] if os.geteuid() else []),
             f"--root={tmp_path}"]
    if subprocess.run([*enter, "/stplugin", "--version"]).returncode == 1:
        pytest.skip("this user may not change the root directory")

    listing = output_of(*enter, "/stplugin", "--core", "/core", "--exe",
                        "/fixture",
                        *LIST)
    checks.check_listing(parse(listing), target.truth)


@pytest.mark.parametrize("packer", ["zstd", "lz4", "xz", "gzip"])
def test_the_tool_reads_compressed_cores(here, core, tmp_path, packer):
    with open(core.core) as plain, open(tmp_path / "packed", "w") as packed:
        subprocess.run([packer, "-1"], stdin=plain, stdout=packed, check=True)
    listing = output_of(here / "stplugin", "--core", tmp_path / "packed", *LIST)
    checks.check_listing(parse(listing), core.truth)


def test_the_tool_has_the_optional_libraries(here, target_of):
    target = target_of("live", "cxx-frames")
    tool = [here / "stplugin"]
    listing = output_of(*tool, "--pid", target.pid, *LIST)
    events = output_of(*tool, "pmu_list", "--json",
                       env={"LIBPFM_FORCE_PMU": "skl"})

    assert "media::Socket::" in listing and "_ZN" not in listing
    assert "UOPS_RETIRED" in events.upper()
    assert not re.search(rb"lib(ipt|traceevent|pfm4|iberty)-dev",
                         (here / "stplugin").read_bytes())


def check_switch(gdb, target, loader, **options):
    output = gdb.batch(
        target, f"source {loader}", "echo @@", " ".join(LIST), "echo @@",
        "st_bt the_reader", "echo @@", "bt", **options).stdout
    _, listing, st_bt, backtrace = output.split("@@")
    checks.check_listing(parse(listing), target.truth)
    checks.check_switch(st_bt, backtrace, target.actor("reader"))


@pytest.mark.parametrize("way", ["absolute", "relative", "link", "moved"])
def test_the_plugin_loads_from_any_path(gdb, here, core, tmp_path, way):
    gdb.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    loader, directory = here / "stplugin.scm", tmp_path
    if way == "relative":
        loader, directory = "./stplugin.scm", here
    elif way == "link":
        loader = tmp_path / "link.scm"
        loader.symlink_to(here / "stplugin.scm")
    elif way == "moved":
        first = shutil.copytree(here, tmp_path / "first")
        gdb.batch(None, f"source {first}/stplugin.scm")
        loader = first.rename(tmp_path / "second") / "stplugin.scm"
    check_switch(gdb, core, loader, cwd=directory)


def test_the_plugin_runs_under_glibc_2_17(here, core, tmp_path):
    prefix, libraries = conda.environment("gdb=9.2"), sysroot("2.17") / "lib64"
    # Run as a program, that loader would run GDB's constructors twice.
    usual = b"/lib64/ld-linux-x86-64.so.2"
    (tmp_path / "ld.so").symlink_to(libraries / "ld-2.17.so")
    (tmp_path / "bin").mkdir()
    (tmp_path / "share").symlink_to(prefix / "share")
    gdb = Gdb("python", tmp_path / "bin/gdb")
    gdb.path.write_bytes((prefix / "bin/gdb").read_bytes().replace(
        usual, b"ld.so".ljust(len(usual), b"\0"), 1))
    gdb.path.chmod(0o755)
    gdb.env.update(PYTHONHOME=str(prefix),
                   LD_LIBRARY_PATH=f"{libraries}:{prefix}/lib")

    assert "/libc-2.17.so" in gdb.batch(
        None, "python print(open('/proc/self/maps').read())",
        cwd=tmp_path).stdout
    check_switch(gdb, core, here / "stplugin.scm", cwd=tmp_path)


def test_the_agent_runs_under_glibc_2_17(here, tmp_path):
    root = sysroot("2.17")
    builds.BUILDS["workload-portable"] = builds.Build(
        sources=builds.WORKLOAD,
        cc=f"gcc --sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64",
        link=f"-pthread -Wl,--dynamic-linker={root}/lib64/ld-2.17.so "
             f"-Wl,--disable-new-dtags,-rpath,{root}/lib64")
    (tmp_path / "agent.so").symlink_to(here / "lib/libstplugin-agent.so")
    with Workload(tmp_path, build="workload-portable", env={
            "LD_PRELOAD": str(tmp_path / "agent.so"), "STPLUGIN_MODE": "exact",
            "STPLUGIN_EVENTS": "page-faults"}) as load:
        def read():
            return parse(output_of(here / "stplugin", "--pid", load.pid,
                                   "pmu_stat", "read", "--json"))

        assert "/libc-2.17.so" in open(f"/proc/{load.pid}/maps").read()
        helper = read()["helper_tid"]
        counts = []
        for _ in range(2):
            load.do("f")
            wait_for_a_tick(load.pid, helper)
            counts.append(faults(read(), load))
    assert [b - a for a, b in zip(*counts)] == workload.FAULTS


def test_the_plugin_loads_and_unloads_its_agent(system_gdb, here, tmp_path):
    """This agent brings libpthread into the program, and takes it away."""
    with Workload(tmp_path) as load:
        output = system_gdb.batch(
            load.lean(), f"source {here}/stplugin.scm", "echo @@",
            "pmu_stat --duration 10ms --json", "echo @@").stdout
        assert load.do("?")
        assert "agent" not in open(f"/proc/{load.pid}/maps").read()
    assert parse(output.split("@@")[1])["helper_tid"]


def test_the_aarch64_tarball_runs_on_aarch64(guest, unpacked):
    result = guest.run("""
        pid=$(start portable "$program" idle)
        "$here/stplugin" --pid $pid show_coroutines --stacks --json >tool
        gdb -nx -q -batch -p $pid -ex "source $here/stplugin.scm" \\
            -ex 'echo @@' -ex 'show_coroutines --stacks --json' \\
            -ex 'echo @@' -ex 'st_bt the_reader' -ex 'echo @@' -ex bt \\
            -ex 'echo @@'
        kill $pid
        """, program=builds.program("aarch64"), here=unpacked["aarch64"])
    truth = [json.loads(line) for line in
             (result.directory / "portable.out").read_text().splitlines()[:-1]]
    _, listing, st_bt, backtrace, _ = result.output.split("@@")

    for answer in ((result.directory / "tool").read_text(), listing):
        checks.check_listing(parse(answer), truth)
    checks.check_switch(st_bt, backtrace, next(
        actor for actor in truth if actor["role"] == "reader"))
