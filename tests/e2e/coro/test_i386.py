"""The one other ABI that runs natively. tests/matrix has the rest."""

import checks
from debugger import functions_in, parse
from targets import Process


def test_a_native_i386_process_is_listed(gdb, tmp_path, form):
    with Process("i386-static", tmp_path, "threads") as process:
        target = process.as_form(form)
        listing, st_bt = gdb.run(target, "show_coroutines --stacks --json",
                                 f"st_bt {target.address('reader')}")

    checks.check_listing(parse(listing), target.truth)
    assert functions_in(st_bt)[-1] == "reader"
