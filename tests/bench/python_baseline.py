"""What a user would write in GDB's Python: a line for each coroutine."""

import gdb


class Walk(gdb.Command):
    def __init__(self):
        super().__init__("walk_coroutines", gdb.COMMAND_STACK)

    def invoke(self, argument, from_tty):
        thread = gdb.lookup_type("_st_thread_t")
        word = gdb.lookup_type("unsigned long").pointer()
        head = gdb.parse_and_eval("&_st_this_vp.thread_q")
        link = head["next"]
        while link != head:
            address = int(link) - thread["tlink"].bitpos // 8
            saved = gdb.Value(address).cast(thread.pointer())["context"][0]
            frame = saved["__jmpbuf"][1].cast(word)
            try:
                caller = gdb.format_address(int(frame[1]))
            except gdb.MemoryError:
                caller = "none"
            print(f"{address:#x} {caller}")
            link = link["next"]


Walk()
