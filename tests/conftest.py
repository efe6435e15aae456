import contextlib
import fcntl
import os
import shutil
import signal

import pytest

pytest.register_assert_rewrite("call_log", "checks", "debugger",
                               "doctor_checks", "exports", "fragile",
                               "heap_checks", "pmu_checks", "terminal",
                               "tool", "watches")

import cores  # noqa: E402
import debugger  # noqa: E402
import paths  # noqa: E402
import targets  # noqa: E402

# ./dev holds this file's lock while it builds the GDB with Guile.
GUILE_LOCK = os.environ.get("GDB_GUILE_LOCK")

# Under nohup, the programs that we hang up on would inherit an ignored SIGHUP.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def needs_guile(item):
    return "guile" in item.nodeid or "guile_gdb" in item.fixturenames


def pytest_collection_modifyitems(items):
    if GUILE_LOCK:
        items.sort(key=needs_guile)


def pytest_runtest_setup(item):
    if GUILE_LOCK and needs_guile(item):
        with open(GUILE_LOCK) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)


def gdb_of_kind(kind, among=paths.GDBS):
    path = among[kind]
    assert path and os.access(path, os.X_OK), (
        f"there is no GDB with {kind} at {path}; ./dev provides one")
    return debugger.Gdb(kind, path)


@pytest.fixture(params=["python", "guile"])
def gdb(request):
    """Each kind of GDB in turn."""
    return gdb_of_kind(request.param)


@pytest.fixture
def system_gdb():
    """For what is the same in both, since only the core takes part."""
    return gdb_of_kind("python")


@pytest.fixture(params=["multiarch", "guile"])
def cross_gdb(request):
    """Each GDB that knows other CPUs."""
    return gdb_of_kind(request.param, paths.CROSS_GDBS)


@pytest.fixture
def guile_gdb():
    return gdb_of_kind("guile")


@pytest.fixture(params=["live", "gcore", "kernel_core"])
def form(request):
    """Each way of having a target in turn."""
    return request.param


@pytest.fixture(scope="session")
def target_of(tmp_path_factory):
    """Gives fixtures that are shared among tests, which must only look."""
    made = {}
    with contextlib.ExitStack() as stack:
        def get(form, build, *arguments, **options):
            key = (form, build, arguments, repr(options))
            if key not in made:
                directory = tmp_path_factory.mktemp("target")
                stack.callback(shutil.rmtree, directory)
                process = stack.enter_context(
                    targets.Process(build, directory, *arguments, **options))
                made[key] = process.as_form(form)
            return made[key]

        yield get


@pytest.fixture
def core(target_of):
    """A core of the plainest scene."""
    return target_of("gcore", "O0", "idle")


@pytest.fixture
def damaged(target_of):
    """A copy of a kernel core, for a test to damage."""
    return cores.Core(target_of("kernel_core", "O0", "hog"))


@pytest.fixture
def ticking(tmp_path):
    """A live fixture that keeps working, for a test to resume and step."""
    with targets.Process("O0", tmp_path, "tick") as process:
        yield process


@pytest.fixture
def workers(tmp_path):
    """Four coroutines in the same loop, for a debugger to tell apart."""
    with targets.Process("workers", tmp_path, spins=True) as process:
        yield process


@pytest.fixture(params=[
    f"{build} {form}" for build in ("O0", "O2", "asan-O0", "asan-O2")
    for form in ("live", "kernel_core")])
def objects(request, target_of):
    """C++ objects under each allocator, optimized or not, live and dumped."""
    build, form = request.param.split()
    return target_of(form, f"objects-{build}", env=targets.DUMP_SANITIZED)
