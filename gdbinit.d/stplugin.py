"""Registers stplugin's commands in a GDB that has Python and no Guile.

Every GDB compiles this file as it starts, so code that is not needed until a
command runs is in stplugin_core.py. Both files must run in Python 2.7 too.
"""

import os

import gdb

TYPE_CHECKING = False  # importing typing is slower than the rest of this file
if TYPE_CHECKING:
    from typing import Any

    from stplugin_core import Core


class Library(object):
    """The C library, which is loaded when it is first needed."""

    def __init__(self, path):
        # type: (str) -> None
        self.path = path
        self.loaded = None  # type: Core | None

    def core(self):
        # type: () -> Core
        if not self.loaded:
            # An import would leave bytecode in the installed tree.
            path = os.path.join(os.path.dirname(__file__), "stplugin_core.py")
            module = {"__name__": "stplugin_core"}  # type: dict[str, Any]
            with open(path, "rb") as source:
                exec(compile(source.read(), path, "exec"), module)
            core = module["Core"](self.path)  # type: Core
            self.loaded = core
        return self.loaded


class Command(gdb.Command):
    """One entry of the library's table of commands."""

    def __init__(self, library, entry):
        # type: (Library, str) -> None
        kind, self.name, self.__doc__ = entry.rstrip().split("\n", 2)
        self.library = library
        gdb.Command.__init__(self, self.name, getattr(gdb, "COMMAND_" + kind))

    def invoke(self, argument, from_tty):
        # type: (str, bool) -> None
        self.library.core().run(self.name, argument)

    def complete(self, text, word):
        # type: (str, str | None) -> list[str]
        # GDB first calls this with no word, only to learn where words break.
        if word is None:
            return []
        return self.library.core().complete(self.name, text, word)


def load(path, table):
    # type: (str, str) -> None
    """Register the commands in the file TABLE, for the library at PATH.

    A cross-compiled build has no TABLE. The library then gives the commands.
    """
    library = Library(path)
    if os.path.exists(table):
        with open(table) as file:  # It is ASCII.
            entries = file.read()
    else:
        entries = library.core().commands()
    for entry in entries.split("\f"):
        Command(library, entry)

    try:
        # show_coroutines would make the abbreviation `sho` ambiguous.
        gdb.execute("alias -a sho = show")
    except gdb.error:
        pass  # The alias exists already.
    if gdb.selected_inferior().pid:
        gdb.execute("maintenance st-leave loaded")
