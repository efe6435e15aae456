"""Drives a real GDB, or the shell tool, through a pseudo-terminal."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pyte

from debugger import BROKEN
from targets import TIMEOUT

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
PROMPT = r"\(gdb\) "


class Channel:
    """Our end of a pseudo-terminal."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ,
                    struct.pack("4H", 24, 200, 0, 0))
        self.unread = ""
        self.noise = ESCAPE

    def close(self):
        os.close(self.master)
        os.close(self.slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Return all that is printed up to the end of PATTERN."""
        deadline = time.monotonic() + TIMEOUT
        while not (found := re.search(pattern, self.unread)):
            left = max(deadline - time.monotonic(), 0)
            assert select.select([self.master], [], [], left)[0], self.unread
            more = os.read(self.master, 1 << 16).decode(errors="replace")
            self.unread = self.noise.sub("", self.unread + more)
        seen, self.unread = self.unread[:found.end()], self.unread[found.end():]
        assert not BROKEN.search(seen), seen
        return seen

    def ask(self, command):
        self.type(command + "\n")
        return self.expect(PROMPT)


class Terminal(Channel):
    """An interactive GDB, to be used in a `with` statement."""

    def __init__(self, gdb, target, *commands, options=(), raw=False):
        super().__init__()
        if raw:
            self.noise = re.compile("\r")
        quiet = ("-iex", "set confirm off", "-iex", "set pagination off")
        self.child = subprocess.Popen(
            gdb.command_line(target, [*commands, "echo started\\n"],
                             (*quiet, *options)),
            stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env={**gdb.env, "TERM": "xterm"}, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        try:
            self.greeting = self.expect(r"started(.|\n)*?" + PROMPT)
        except BaseException:
            self.__exit__(True)
            raise

    def __enter__(self):
        return self

    def __exit__(self, failed, *_):
        try:
            if not failed:
                self.type("quit\n")
                assert self.child.wait(TIMEOUT) == 0
        finally:
            self.child.kill()
            self.child.wait()
            self.close()


class Program(Channel):
    """A program on a terminal whose screen can be read, for a `with`."""

    def __init__(self, *command, lines=24, columns=100):
        super().__init__()
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.set_size(lines, columns)
        self.child = subprocess.Popen(
            list(map(str, command)), stdin=self.slave, stdout=self.slave,
            stderr=self.slave, start_new_session=True,
            env={**os.environ, "TERM": "screen", "DEBUGINFOD_URLS": ""})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.wait()
        self.close()

    def type(self, keys):
        if keys == "\x03":
            self.child.send_signal(signal.SIGINT)
        else:
            super().type(keys)

    def set_size(self, lines, columns):
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ,
                    struct.pack("4H", lines, columns, 0, 0))
        self.screen.resize(lines, columns)

    def resize(self, lines, columns):
        self.set_size(lines, columns)
        self.screen.reset()
        self.child.send_signal(signal.SIGWINCH)

    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def expect_screen(self, pattern):
        deadline = time.monotonic() + TIMEOUT
        while not re.search(pattern, self.text()):
            left = max(deadline - time.monotonic(), 0)
            assert left and select.select([self.master], [], [], left)[0], (
                self.text())
            self.stream.feed(os.read(self.master, 1 << 16))
        return self.text()
