"""Registers stplugin's commands in a GDB that has Python and no Guile.

Every GDB compiles this file as it starts, so all that can wait for the first
use of a command is in stplugin_core.py.
"""

import os

import gdb

TYPE_CHECKING = False  # to import typing would take longer than all the rest
if TYPE_CHECKING:
    from typing import Any

    from stplugin_core import Core


class Library:
    """The C library, which is loaded when it is first needed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.loaded: "Core | None" = None

    def core(self) -> "Core":
        if not self.loaded:
            # An import would leave bytecode in the installed tree.
            path = os.path.join(os.path.dirname(__file__), "stplugin_core.py")
            module: "dict[str, Any]" = {"__name__": "stplugin_core"}
            with open(path, encoding="utf-8") as source:
                exec(compile(source.read(), path, "exec"), module)
            core: "Core" = module["Core"](self.path)
            self.loaded = core
        return self.loaded


class Command(gdb.Command):
    """One entry of the core's table of commands."""

    def __init__(self, library: Library, entry: str) -> None:
        kind, self.name, self.__doc__ = entry.rstrip().split("\n", 2)
        self.library = library
        super().__init__(self.name, getattr(gdb, "COMMAND_" + kind))

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.library.core().run(self.name, argument)

    def complete(self, text: str, word: "str | None") -> "list[str]":
        # GDB first asks, with no word, where words break.
        if word is None:
            return []
        return self.library.core().complete(self.name, text, word)


def load(path: str, table: str) -> None:
    """Register the commands in the file TABLE, for the library at PATH.

    A build for another CPU has no such file, so there the library tells.
    """
    library = Library(path)
    if os.path.exists(table):
        with open(table, encoding="utf-8") as file:
            entries = file.read()
    else:
        entries = library.core().commands()
    for entry in entries.split("\f"):
        Command(library, entry)

    try:
        # show_coroutines would make it ambiguous.
        gdb.execute("alias -a sho = show")
    except gdb.error:
        pass  # It is taken already.
