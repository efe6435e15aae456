"""The target outlives its debugger and the proxy, and any packet."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from paths import LOADER
from serving import FIRST_WORKER, Client, address_of, at
from targets import TIMEOUT, Process, Target, wait_until


def status(pid):
    """Of each thread: its tracer, and its masks and pending signals."""
    return [line for task in sorted(Path(f"/proc/{pid}/task").iterdir())
            for line in (task / "status").read_text().splitlines()
            if line.startswith(("Tracer", "SigPnd", "ShdPnd", "SigBlk"))]


def assert_unharmed(process, before):
    wait_until(lambda: status(process.pid) == before, "the guardian")
    rounds = process.ticks()
    wait_until(lambda: process.ticks() > rounds + 16, "every worker to run")


@pytest.fixture
def threaded(tmp_path):
    with Process("workers-tls", tmp_path, 0, "scheduler",
                 spins=True) as process:
        yield process


@pytest.mark.parametrize("death", ["eof", "SIGKILL", "SIGTERM", "SIGHUP"])
def test_death_during_and_after_each_packet(threaded, death):
    before = status(threaded.pid)
    twice, shared = (address_of(threaded, name)
                     for name in ("twice", "shared"))
    worker = f"{10_000_003:x}"
    script = [f"Z0,{twice:x},1", f"Z2,{shared:x},8", "vCont;c",
              f"vCont;s:{worker}", f"vCont;c:{worker}", f"z2,{shared:x},8",
              f"z0,{twice:x},1", "vCont;c"]
    for count in range(1, len(script) + 1):
        for delay in (0, 0.0003, 0.005):
            with Client(threaded.pid) as client:
                for packet in script[:count - 1]:
                    assert client.ask(packet)[0] in "OT"
                client.send(script[count - 1])
                time.sleep(delay)
                if death != "eof":
                    client.proxy.send_signal(getattr(signal, death))
            assert_unharmed(threaded, before)


def test_death_while_another_thread_forks(threaded):
    """gdbserver may hold back the fork while it reports another stop."""
    before = status(threaded.pid)
    twice, order = (address_of(threaded, name)
                    for name in ("twice", "order"))
    chance = random.Random(1)
    for _ in range(150):
        with Client(threaded.pid) as client:
            client.ask(f"Z0,{twice:x},1")
            client.ask(f"M{order:x},1:03")
            for _ in range(chance.randrange(1, 6)):
                client.ask(f"vCont;s:{10_000_002:x};c")
            client.proxy.kill()
        assert_unharmed(threaded, before)


def proxy_of(gdb):
    children = Path(f"/proc/{gdb.pid}/task/{gdb.pid}/children").read_text()
    return int(children.split()[0])


@pytest.mark.parametrize("moments", [
    6, pytest.param(60, marks=pytest.mark.thorough)])
def test_death_at_a_random_moment_of_a_session(system_gdb, threaded, tmp_path,
                                               moments):
    before = status(threaded.pid)
    chance = random.Random(moments)
    script = tmp_path / "busy.gdb"
    script.write_text(f"""
        break twice if value == 12345
        watch shared if shared == 12345
        thread {FIRST_WORKER}
        echo busy\\n
        while 1
            set var order = FORK
            advance {at("YIELD")}
            set scheduler-locking step
            next
            set scheduler-locking off
        end""")
    for _ in range(moments):
        gdb = subprocess.Popen(system_gdb.command_line(
            Target(threaded.program, [], []),
            [f"source {LOADER}", f"st_attach {threaded.pid}",
             f"source {script}"]), env=system_gdb.env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT)
        try:
            said = b""
            while not said.endswith(b"busy\n"):
                said += gdb.stdout.readline() or pytest.fail(said.decode())
            time.sleep(chance.uniform(0, 0.15))
            os.kill(chance.choice([gdb.pid, proxy_of(gdb)]), chance.choice(
                [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP]))
            wait_until(lambda: status(threaded.pid) == before, "the guardian")
        finally:
            gdb.kill()
            gdb.communicate(timeout=TIMEOUT)
        assert_unharmed(threaded, before)


MALFORMED = [
    "m", "mzz,1", "m1", "m0,1,2", "m" + "f" * 17 + ",1", "M0,2:00", "M0,1:zz",
    "X0,1:ab", "X0,1:}", "G00", "Gxx", "Hg", "Hgp1.zz", "Hg7fffffff", "Hx0",
    "Z9,0,1", "Z0,", "Z0,0,1;X1,0", "vCont", "vCont;", "vCont;q", "vCont;C",
    "vCont;Cffff", "vCont;r1", "c0x", "Tzz", "qRcmd,zz", "qGetTLSAddr:1",
    "QPassSignals:zz", "qXfer:auxv:read::zz,1", "qXfer:threads:read::",
    "qSymbol:zz:", "qThreadExtraInfo,", "kill", "Dz", "M0,0:" + "0" * 100_000]


def test_a_malformed_packet_gets_an_error(workers):
    before = status(workers.pid)
    with Client(workers.pid) as client:
        assert client.ask(f"Z0,{address_of(workers, 'twice'):x},1") == "OK"
        assert [packet[:20] for packet in MALFORMED
                if not client.ask(packet).startswith("E")] == []
        client.socket.sendall(b"junk$g#00")
        assert client.receive() == "E01"
        assert client.ask("vRun;00") == client.ask("") == ""
        assert 0 < len(client.ask(
            f"m{address_of(workers, 'twice'):x},ffffffff")) < 1 << 20
        assert "swbreak" in client.ask("vCont;c")
    assert_unharmed(workers, before)


def test_mutated_packets_end_nothing(workers):
    before = status(workers.pid)
    chance = random.Random(1)
    seeds = [b"m400000,40", b"Hgp1.1", b"qXfer:auxv:read::0,100", b"g",
             b"qXfer:features:read:target.xml:0,ff", b"qSymbol:10:6162",
             b"qXfer:libraries-svr4:read:start=1;prev=0:0,ff", b"z0,1000,1",
             b"qXfer:exec-file:read:1:0,ff", b"vFile:pread:5,10,0", b"T1",
             b"qXfer:siginfo:read::0,80", b"qRcmd,66696c746572", b"M0,2:0000",
             b"qGetTLSAddr:1,0,0", b"QCatchSyscalls:0", b"qAttached:1",
             b"vFile:setfs:0", b"qXfer:threads:read::0,ff", b"qStplugin:10"]
    with Client(workers.pid) as client:
        for _ in range(5000):
            packet = bytearray(chance.choice(seeds))
            for _ in range(chance.randrange(3)):
                place = chance.randint(1, len(packet))
                packet[place:place + chance.randrange(3)] = bytes(
                    chance.choices(b"0f:;,.-p*}\0\xff", k=chance.randrange(4)))
            reply = client.ask(bytes(packet))
            while reply.startswith("O") and reply != "OK":
                reply = client.receive()
        assert client.ask("?").startswith("T")
    assert_unharmed(workers, before)
