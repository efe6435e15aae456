"""Debug files from a debuginfod server, which runs here on loopback."""

import http.server
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

import builds
import checks
import tool
from builds import build_id
from debugger import parse
from paths import TOOL
from targets import TIMEOUT, Process, wait_until

LIST = ("show_coroutines", "--stacks", "--json")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        server.tracers.append(int(re.search(r"TracerPid:\s*(\d+)", status)[1]))
        server.may_answer.wait(TIMEOUT)
        if self.path not in server.files:
            self.send_error(404)
            return
        body = server.files[self.path].read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """It has the debug file of a stripped PROCESS, and dwz's shared file."""

    request_queue_size = 64

    def __init__(self, directory, process):
        super().__init__(("127.0.0.1", 0), Handler)
        self.process = process
        self.files = {f"/buildid/{build_id(path)}/debuginfo": path
                      for path in (directory / "debug", directory / "shared")}
        self.tracers = []  # of the process, at each request
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server_port}",
                    "DEBUGINFOD_CACHE_PATH": str(directory / "cache"),
                    "no_proxy": "127.0.0.1"}

    def handle_error(self, *_):
        """A client may leave early."""


@pytest.fixture
def server(tmp_path):
    shutil.copy(builds.program("O0"), tmp_path)
    builds.run(tmp_path, "sh", "-ec", """
        objcopy --only-keep-debug fixture debug; cp debug twin; strip fixture
        dwz -m shared -M /nonexistent/shared debug twin""")
    with Process(tmp_path / "fixture", tmp_path, "idle") as process, Server(
            tmp_path, process) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()


def listing(target, **env):
    return parse(tool.run(*tool.options_for(target), *LIST, env=env))


def has_names(answer):
    return any(row["start"] == "reader" for row in answer["coroutines"])


@pytest.mark.parametrize("form", ["live", "kernel_core"])
def test_the_tool_downloads_before_it_stops_the_process(server, form):
    with Process(server.process.program, server.process.directory,
                 "idle") as other:
        target = (server.process if form == "live" else other).as_form(form)
        checks.check_listing(listing(target, **server.env), target.truth)
    assert set(server.tracers) == {0}


def test_the_tool_asks_nobody_unless_a_server_is_named(server):
    assert not has_names(listing(
        server.process.live(), **{**server.env, "DEBUGINFOD_URLS": ""}))
    assert server.tracers == []


def test_the_file_of_another_build_is_not_used(server):
    for path in server.files:
        server.files[path] = builds.program("O2")
    assert not has_names(listing(server.process.live(), **server.env))
    assert server.tracers


def test_a_missing_client_is_named(server):
    answer = listing(server.process.live(), **server.env, PATH="/nonexistent")
    assert "cannot run debuginfod-find" in answer["warnings"][0]


def test_ctrl_c_ends_the_download(server):
    server.may_answer.clear()
    with subprocess.Popen(
            [TOOL, "--pid", str(server.process.pid), *LIST],
            env={**os.environ, **server.env}, start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        wait_until(lambda: server.tracers, "a request")
        child.send_signal(signal.SIGINT)
        assert child.wait(TIMEOUT / 2) == 128 + signal.SIGINT
    with pytest.raises(ProcessLookupError):
        os.killpg(child.pid, 0)  # no client is left


@pytest.mark.parametrize("setting", ["on", "off"])
def test_gdbs_own_setting_decides(system_gdb, server, setting):
    target = server.process.live().after(f"set debuginfod enabled {setting}")
    system_gdb.env.update(server.env)
    (answer,) = system_gdb.json(target, "show_coroutines --stacks")
    if setting == "on":
        checks.check_listing(answer, target.truth)
    else:
        assert not has_names(answer) and server.tracers == []
