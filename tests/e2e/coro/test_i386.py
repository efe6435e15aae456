"""The one other ABI that runs natively. tests/matrix has the rest."""

import checks
import targets
from debugger import functions_in, parse


def test_a_native_i386_process(gdb, tmp_path, form):
    with targets.Process("i386-static", tmp_path, "threads") as process:
        target = process.as_form(form)
        listing, st_bt = gdb.run(target, "show_coroutines --stacks --json",
                                 f"st_bt {target.address('reader')}")

    checks.check_listing(parse(listing), target.truth)
    assert functions_in(st_bt)[-1] == "reader"
