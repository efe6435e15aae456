"""Edits that give Debian's State Threads the traits of later versions."""

import re
import shutil

from paths import FIXTURES


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.M)
    assert count, f"{pattern} is not in {path}"
    path.write_text(text)


def thread_local(st):
    """Give each OS thread a scheduler, as SRS 5 and later do."""
    names = "_st_this_vp|_st_this_thread|_st_eventsys|_st_active_count"
    declared = rf"(\w+\s+\*?({names})( =.*)?;)"
    edit(st / "common.h", rf"extern {declared}", r"extern __thread \1")
    edit(st / "sched.c", rf"^{declared}", r"__thread \1")
    edit(st / "event.c", rf"^{declared}", r"__thread \1")
    edit(st / "event.c", r"^static (struct _st_\w+data )",
         r"static __thread \1")
    edit(st / "io.c", r"^static (_st_netfd_t \*_st_netfd_freelist)",
         r"static __thread \1")
    edit(st / "stk.c", r"^ST_HIDDEN (\w+ _st_free_stacks) = .*",
         r"static __thread \1;")
    edit(st / "stk.c", r"^(  for \(qp = _st_free_stacks)",
         r"  if (!_st_free_stacks.next) ST_INIT_CLIST(&_st_free_stacks);\n\1")


def asan_field(st):
    """Add the member by which MD_ASAN moves every later one."""
    edit(st / "common.h", r"^(  st_utime_t due;)", r"  void *fake_stack;\n\1")


def valgrind_field(st):
    """Add the member by which MD_VALGRIND lengthens a stack's record."""
    edit(st / "common.h", r"^(} _st_stack_t;)", r"  long valgrind_id;\n\1")


def free_stacks(st):
    """Free the stacks of exited coroutines at the next create, as in SRS 6."""
    edit(st / "stk.c", r"^(  for \(qp = _st_free_stacks)", r"""
  while (!ST_CLIST_IS_EMPTY(&_st_free_stacks)) {
    ts = _ST_THREAD_STACK_PTR(_st_free_stacks.next);
    ST_REMOVE_LINK(&ts->links);
    free(ts->vaddr);
    free(ts);
  }
\1""")


def portable(st):
    """Use our own context switch."""
    shutil.copy(FIXTURES / "support/portable_md.h", st / "md.h")
    shutil.copy(FIXTURES / "support/context.S", st / "md.S")


def no_division(st):
    """Spare a 32-bit CPU the library that divides 64-bit numbers."""
    edit(st / "event.c", r"min_timeout / 1000\)", "min_timeout >> 10)")


def thread_yield(st):
    """Add SRS's st_thread_yield, which reads the clock and polls nothing."""
    edit(st / "sched.c", r"^(void st_thread_interrupt)", r"""
void st_thread_yield(void)
{
  _st_thread_t *self = _ST_CURRENT_THREAD();

  _st_vp_check_clock();
  self->state = _ST_ST_RUNNABLE;
  _ST_ADD_RUNQ(self);
  _ST_SWITCH_CONTEXT(self);
}

\1""")
