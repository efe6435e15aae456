"""What the tests of `serve` share: the fixture's lines, and a bare client."""

import re
import socket
import subprocess
from pathlib import Path

from paths import FIXTURES, TOOL
from targets import TIMEOUT, Target

SOURCE = (FIXTURES / "serve/workers.c").read_text().splitlines()

# Coroutines 1 and 2 are the idle and the main one.
FIRST_WORKER = 3


def line(mark):
    return next(number for number, text in enumerate(SOURCE, 1)
                if f"/* {mark} */" in text)


def at(mark):
    return f"workers.c:{line(mark)}"


def address_of(process, name):
    symbols = subprocess.check_output(["nm", process.program], text=True)
    start = Path(f"/proc/{process.pid}/maps").read_text().partition("-")[0]
    return int(start, 16) + int(
        re.search(rf"(?m)^(\w+) . {name}$", symbols)[1], 16)


def session(gdb, process, *commands, options=""):
    """What each of COMMANDS prints after st_attach."""
    target = Target(process.program, [], process.truth)
    greeting, *outputs = gdb.run(
        target, f"st_attach {process.pid} {options}", *commands)
    assert "st_attach:" not in greeting, greeting
    return outputs


def threads_in(listing):
    """The rows of `info threads`, by number: the id, and the description."""
    return {int(number): (int(tid), text) for number, tid, text in re.findall(
        r"(?m)^[* ] +(\d+) +Thread \d+\.(\d+) (.*)", listing)}


def check_stepping(gdb, process):
    """Steps from a parked worker, through its yield, and out of its frame."""
    thread = FIRST_WORKER + 2
    *_, woken, secret, _, finished, _, _, _, again, number, same = session(
        gdb, process, f"thread {thread}", "frame function serve_once",
        f"advance {at('WOKEN')}", "output secret", "next", "finish",
        f"tbreak {at('YIELD')} thread {thread}", "continue", "echo", "next",
        "output number", "output $_thread")
    assert "WOKEN" in woken and secret == "102"
    assert "worker (" in finished and "WOKEN" in again
    assert (number, same) == ("2", str(thread))
    process.assert_healthy()


class Client:
    """Speaks the remote protocol to a proxy of its own, for a `with`."""

    def __init__(self, pid):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(TIMEOUT)
        with theirs:
            self.proxy = subprocess.Popen(
                [TOOL, "--pid", str(pid), "serve"], stdin=theirs, stdout=theirs)
        self.unread = b""

    def __enter__(self):
        self.ask("QStartNoAckMode")
        self.ask("qSupported:swbreak+")
        return self

    def __exit__(self, *_):
        self.socket.close()
        self.proxy.wait(TIMEOUT)

    def send(self, body):
        body = body.encode() if isinstance(body, str) else body
        self.sent = body
        self.socket.sendall(b"$%s#%02x" % (body, sum(body) % 256))

    def receive(self):
        while not (found := re.search(rb"\$([^#]*)#..", self.unread)):
            more = self.socket.recv(1 << 16)
            assert more, f"the proxy has gone after {self.sent}"
            self.unread += more
        self.unread = self.unread[found.end():]
        return re.sub(rb"(?s)(.)\*(.)", lambda run: run[1] * (run[2][0] - 28),
                      found[1]).decode("latin-1")

    def ask(self, body):
        self.send(body)
        return self.receive()
