"""Forwards calls between a GDB with Python and the C library.

All the logic is in the library, whose interface is src/gdb/stplugin.h.
"""

import ctypes
import sys
from collections import namedtuple
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p

import gdb

TYPE_CHECKING = False  # Python 2 has no typing
if TYPE_CHECKING:
    from typing import Any

EXECUTE, CAPTURE, PRINT, READ, SETTING, UNWINDER, WARN = range(7)
OK, FAILED, INTERRUPTED = range(3)

Glue = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_uint64, c_size_t, c_void_p)
FrameId = namedtuple("FrameId", ["sp", "pc"])


if sys.version_info >= (3,):
    def encode(text):
        # type: (str) -> bytes
        return text.encode("utf-8", "surrogateescape")

    def decode(data):
        # type: (bytes) -> str
        return data.decode("utf-8")
else:
    def encode(text):
        return text if isinstance(text, bytes) else text.encode("utf-8")

    decode = str  # With Python 2, GDB takes bytes.


class Core(object):
    """The C library."""

    def __init__(self, path):
        # type: (str) -> None
        try:
            # PyDLL keeps the interpreter's lock, as GDB expects of a command.
            self.lib = lib = ctypes.PyDLL(path)
        except OSError as error:
            raise gdb.GdbError("cannot load stplugin: " + str(error))
        self.glue = Glue(self.serve)
        signatures = {
            "reply": (None, [c_void_p, c_int, c_char_p, c_size_t]),
            "commands": (c_char_p, []),
            "unwind": (c_char_p, [Glue, c_uint64, c_uint64]),
            "run": (c_char_p, [Glue, c_char_p, c_char_p, c_void_p]),
            "complete": (c_char_p, [Glue, c_char_p, c_char_p, c_char_p]),
        }  # type: dict[str, tuple[Any, list[Any]]]
        for name, signature in signatures.items():
            function = getattr(lib, "stplugin_" + name)
            function.restype, function.argtypes = signature
        if sys.version_info < (3, 6):
            lib.stplugin_note_old_python()

    def commands(self):
        # type: () -> str
        return decode(self.lib.stplugin_commands())

    def run(self, name, line):
        # type: (str, str) -> None
        failure = self.lib.stplugin_run(
            self.glue, encode(name), encode(line), None
        )
        if failure is not None:
            raise gdb.GdbError(decode(failure))

    def complete(self, name, line, word):
        # type: (str, str, str) -> list[str]
        choices = self.lib.stplugin_complete(
            self.glue, encode(name), encode(line), encode(word)
        )  # type: bytes
        return choices.decode("utf-8", "replace").splitlines()

    def perform(self, op, text, address, size):
        # type: (int, str, int, int) -> bytes
        """Do what the library asks of GDB, and return the result."""
        if op == READ:
            return bytes(gdb.selected_inferior().read_memory(address, size))
        if op == CAPTURE:
            return encode(gdb.execute(text, to_string=True) or "")
        if op == SETTING:
            value = str(gdb.parameter(text))
            words = {"True": "on", "False": "off", "None": "unlimited"}
            return encode(words.get(value, value))
        if op in (PRINT, WARN):
            stream = gdb.STDERR if op == WARN else gdb.STDOUT
            gdb.write(text, stream)
            gdb.flush(stream)
        elif op == UNWINDER:
            from gdb.unwinder import register_unwinder  # since GDB 7.10

            unwinder = Unwinder(self)  # type: Any
            register_unwinder(None, unwinder, replace=True)
        else:
            gdb.execute(text)
        return b""

    def serve(self, op, text, address, size, reply):
        # type: (int, bytes, int, int, int) -> None
        try:
            try:
                data = self.perform(op, decode(text), address, size)
                status = OK
            except Exception as error:
                status, data = FAILED, encode(str(error))
            self.lib.stplugin_reply(reply, status, data, len(data))
        except KeyboardInterrupt:
            self.lib.stplugin_reply(reply, INTERRUPTED, b"", 0)


class Unwinder(object):
    """Replaces the JIT reader on CPUs with registers that it cannot set."""

    def __init__(self, core):
        # type: (Core) -> None
        self.name = "stplugin"
        self.enabled = True
        self.core = core

    def __call__(self, frame):
        # type: (gdb.PendingFrame) -> gdb.UnwindInfo | None
        def register(name, number):
            # type: (str, str) -> gdb.Value
            own = frame.read_register(name)
            if number == "=":
                return own
            return gdb.Value(int(number)).cast(own.type)

        try:
            here = [int(frame.read_register(name)) for name in ("sp", "pc")]
        except gdb.error:
            return None
        answer = self.core.lib.stplugin_unwind(self.core.glue, *here)
        if answer is None:
            return None
        words = decode(answer).split()
        (cfa, function), caller = words[:2], words[2:]
        frame_id = FrameId(
            register("pc", cfa), register("pc", function)
        )  # type: Any
        info = frame.create_unwind_info(frame_id)
        for name, number in zip(caller[::2], caller[1::2]):
            try:
                info.add_saved_register(name, register(name, number))
            except ValueError:  # GDB has no such register.
                if number != "=":
                    raise
        return info
