"""Forwards between a GDB with Python and the C library.

Every decision is in the library, whose interface is src/host/stplugin.h.
"""

from __future__ import annotations

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any

import gdb
import gdb.unwinder

EXECUTE, CAPTURE, PRINT, READ, SETTING, UNWINDER, WARN = range(7)
OK, FAILED, INTERRUPTED = range(3)

Glue = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_uint64, c_size_t, c_void_p)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Core:
    """The C library."""

    def __init__(self, path: str) -> None:
        try:
            # PyDLL keeps the interpreter's lock, as GDB expects of a command.
            self.lib = lib = ctypes.PyDLL(path)
        except OSError as error:
            raise gdb.GdbError(f"cannot load stplugin: {error}") from None
        self.glue = Glue(self.serve)
        signatures: dict[str, tuple[Any, list[Any]]] = {
            "reply": (None, [c_void_p, c_int, c_char_p, c_size_t]),
            "commands": (c_char_p, []),
            "unwind": (c_char_p, [Glue, c_uint64, c_uint64]),
            "run": (c_char_p, [Glue, c_char_p, c_char_p, c_void_p]),
            "complete": (c_char_p, [Glue, c_char_p, c_char_p, c_char_p]),
        }
        for name, signature in signatures.items():
            function = getattr(lib, f"stplugin_{name}")
            function.restype, function.argtypes = signature

    def commands(self) -> str:
        table: bytes = self.lib.stplugin_commands()
        return table.decode()

    def run(self, name: str, line: str) -> None:
        failure = self.lib.stplugin_run(
            self.glue, encode(name), encode(line), None
        )
        if failure is not None:
            raise gdb.GdbError(failure.decode())

    def complete(self, name: str, line: str, word: str) -> list[str]:
        choices: bytes = self.lib.stplugin_complete(
            self.glue, encode(name), encode(line), encode(word)
        )
        return choices.decode(errors="replace").splitlines()

    def perform(self, op: int, text: str, address: int, size: int) -> bytes:
        """Do what the core asks of GDB, and return the result."""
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
            unwinder: Any = Unwinder(self)
            gdb.unwinder.register_unwinder(None, unwinder, replace=True)
        else:
            gdb.execute(text)
        return b""

    def serve(
        self, op: int, text: bytes, address: int, size: int, reply: int
    ) -> None:
        try:
            try:
                data = self.perform(op, text.decode("utf-8"), address, size)
                status = OK
            except Exception as error:
                status, data = FAILED, encode(str(error))
            self.lib.stplugin_reply(reply, status, data, len(data))
        except KeyboardInterrupt:
            self.lib.stplugin_reply(reply, INTERRUPTED, b"", 0)


class Unwinder:
    """For the CPUs on which GDB's JIT reader interface cannot set the pc."""

    def __init__(self, core: Core) -> None:
        self.name = "stplugin"
        self.enabled = True
        self.core = core

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        def register(name: str, number: str) -> gdb.Value:
            return gdb.Value(int(number)).cast(frame.read_register(name).type)

        try:
            here = [int(frame.read_register(name)) for name in ("sp", "pc")]
        except gdb.error:
            return None
        answer = self.core.lib.stplugin_unwind(self.core.glue, *here)
        if answer is None:
            return None
        cfa, function, *caller = answer.decode().split()
        frame_id: Any = SimpleNamespace(
            sp=register("pc", cfa), pc=register("pc", function)
        )
        info = frame.create_unwind_info(frame_id)
        for name, number in zip(caller[::2], caller[1::2]):
            info.add_saved_register(name, register(name, number))
        return info
