"""nn_coroutines, show_coroutines and st_info, against the fixtures' truth."""

import collections
import re

import pytest

import checks
from debugger import functions_in, parse
from targets import Process

ROW = re.compile(
    r"thread: (0x[0-9a-f]+), caller: (0x[0-9a-f]+) <(.+?\+\d+)>, id: (\d+)")


@pytest.mark.parametrize("build, scene", [
    ("O0", "idle"), ("O2", "idle"), ("O0", "hog"), ("O2", "hog"),
    ("O0", "signal"), ("O2", "signal"), ("O2", "thread"), ("tls", "idle"),
    ("tls", "threads"), ("tls-shared", "threads"),
])
def test_every_coroutine_is_listed_as_it_is(
        gdb, target_of, form, build, scene):
    target = target_of(form, build, scene)
    listing, count, grouped = gdb.json(
        target, "show_coroutines --stacks", "nn_coroutines",
        "show_coroutines --group")

    checks.check_listing(listing, target.truth)
    assert listing["schema"] == 1 and listing["warnings"] == []
    assert count["total"] == checks.total(target.truth)
    assert sum(group["count"] for group in grouped["groups"]) == count["total"]

    states = collections.Counter(actor["state"] for actor in target.truth)
    for state in set(count["states"]) - {"running", "runnable"}:
        assert count["states"][state] == states[state]


def test_every_scheduler_is_found_from_every_thread(gdb, target_of, form):
    target = target_of(form, "tls", "threads")
    commands = []
    for thread in range(1, 5):
        commands += [f"thread {thread}", "show_coroutines --stacks --json"]
    outputs = gdb.run(target, *commands)

    assert len(set(outputs[1::2])) == 1
    checks.check_listing(parse(outputs[1]), target.truth)


def test_count_ends_with_the_total_and_reports_progress(gdb, core):
    plain, progress = gdb.run(core, "nn_coroutines", "nn_coroutines 5")
    total = checks.total(core.truth)

    assert plain.splitlines()[-1] == f"total coroutines: {total}"
    assert "next is" not in plain and "2 lock_wait" in plain
    reports = re.findall(r"^next is (0x\w+), total (\d+)$", progress, re.M)
    assert [int(count) for _, count in reports] == [5, 10]
    assert {int(address, 16) for address, _ in reports} <= {
        actor["address"] for actor in core.truth}
    assert progress.splitlines()[-1] == plain.splitlines()[-1]


def test_max_fails_when_there_are_more(gdb, core, tmp_path):
    total = checks.total(core.truth)
    answer = tmp_path / "count.json"

    assert "more than" not in gdb.run(core, f"nn_coroutines --max {total}")[0]
    assert f"{total} coroutines are more than --max {total - 1}" in (
        gdb.failure(
            core, f"nn_coroutines --max {total - 1} --json --output {answer}"))
    assert parse(answer.read_text())["total"] == total


def test_rows_start_as_those_of_srs_py(gdb, core):
    """srs.py prints `x/2xa` of the saved frame pointer."""
    parked = [actor for actor in core.truth if actor["calls"]]
    listing, *words = gdb.run(core, "show_coroutines", *(
        f"x/2xa ((_st_thread_t *) {actor['address']})->context[0].__jmpbuf[1]"
        for actor in parked))
    rows = {int(ROW.match(line)[1], 16): line for line in listing.splitlines()}

    assert len(rows) == checks.total(core.truth)
    for actor, pair in zip(parked, words):
        caller = pair.split("\t")[2].strip()
        assert f", caller: {caller}, id: " in rows[actor["address"]]


def test_rows_name_the_wait_and_the_programs_own_frame(gdb, target_of):
    target = target_of("gcore", "O2", "hog")
    (listing,) = gdb.run(target, "show_coroutines")
    rows = {ROW.match(line)[1]: line for line in listing.splitlines()}
    reader, locker = target.actor("reader"), target.actor("locker")

    assert re.search(
        rf"io_wait on fd {reader['fds'][0]} \(read\), in read_request at "
        rf"\S*waiters.c:{reader['calls'][0][1]}, stack: \d+/65536$",
        rows[hex(reader["address"])])
    assert (f"lock_wait on mutex {locker['object']:#x} held by "
            f"{target.address('holder')}") in rows[target.address("locker")]
    assert f"to join {target.address('suspended')}" in (
        rows[target.address("joiner")])
    assert "running, in block at" in rows[target.address("hog")]
    assert "never ran, and will call unstarted" in (
        rows[target.address("unstarted")])


@pytest.mark.parametrize("build", ["O0", "O2"])
def test_json_has_the_caller_and_the_frame_of_the_text(gdb, target_of, build):
    target = target_of("gcore", build, "idle")
    text, answer = gdb.run(target, "show_coroutines",
                           "show_coroutines --stacks --json")
    rows = checks.by_address(parse(answer))

    for actor in target.truth:
        row = rows[actor["address"]]
        if actor["role"] == "unstarted":
            assert row["caller"] is None and row["where"] is None
        elif actor["calls"] and row["where"]["function"] not in checks.UNNOTED:
            assert checks.noted_calls([row["where"]]) == actor["calls"][:1]
    reader = rows[target.actor("reader")["address"]]
    assert reader["where"]["function"] == "read_request"

    assert len(text.splitlines()) == len(rows)
    for line in text.splitlines():
        address, pc, symbol, _ = ROW.match(line).groups()
        row = rows[int(address, 16)]
        if not row["started"]:
            assert ", in " not in line
            continue
        caller, where = row["caller"], row["where"]
        real = [frame for frame in row["frames"] if not frame["inlined"]]
        assert (pc, re.split(r"[.+]", symbol)[0]) == (
            caller["pc"], caller["function"])
        assert real[1:2] in ([caller], [])
        assert where in row["frames"]
        assert (f", in {where['function']} at {where['file']}:{where['line']},"
                in line + ",")


def test_a_stub_that_leads_to_a_library_is_not_the_programs_frame(system_gdb,
                                                                  tmp_path):
    with Process("stalls", tmp_path, "spin", spins=True) as process:
        *_, output = system_gdb.run(
            process.live(), "tbreak spin", "continue",
            "tbreak *'gettimeofday@plt'", "continue",
            "show_coroutines --state running --stacks --json")
    row, = parse(output)["coroutines"]
    assert row["frames"][1]["function"] == "spin"
    assert row["where"] == row["frames"][1]


def test_groups_come_largest_first(gdb, target_of):
    target = target_of("gcore", "O2", "idle", 100)
    text, answer = gdb.run(target, "show_coroutines --group",
                           "show_coroutines --group --json")
    expected = collections.defaultdict(set)
    for actor in target.truth:
        expected[actor["start"]].add(hex(actor["address"]))

    largest = parse(answer)["groups"][:3]
    for group, start in zip(largest, ["reader", "waiter", "locker"]):
        assert group["count"] == len(expected[start])
        assert set(group["examples"]) <= expected[start]
        assert group["frames"][-1]["function"] == start
    assert text.startswith(f"{len(expected['reader'])} coroutines, io_wait:")
    assert text.count(" in read_request at ") == 1


def test_inlined_calls_are_marked(gdb, target_of):
    target = target_of("gcore", "O2", "idle")
    answer, text = gdb.run(target, "show_coroutines --stacks --json",
                           "show_coroutines --stacks")
    row = checks.by_address(parse(answer))[target.actor("reader")["address"]]

    assert [(frame["function"], frame["inlined"])
            for frame in row["frames"][-5:]] == [
        ("read_request", False), ("parse_header", True),
        ("parse_message", True), ("serve", False), ("reader", False)]
    assert re.search(r"in parse_header at \S*waiters.c:\d+ \(inlined\)", text)


def test_cxx_names_are_demangled(gdb, target_of, form):
    target = target_of(form, "cxx-frames")
    answer, text = gdb.run(target, "show_coroutines --stacks --json",
                           "show_coroutines")
    row = checks.by_address(parse(answer))[target.actor("player")["address"]]

    checks.check_listing(parse(answer), target.truth)
    assert [frame["function"] for frame in row["frames"]] == [
        "st_usleep", "media::Socket::usleep", "media::Queue<int>::pop",
        "media::Player::play", "media::Player::cycle",
        "(anonymous namespace)::dispatch", "(anonymous namespace)::run"]
    assert "<media::Socket::usleep+" in text
    assert ", in media::Queue<int>::pop at " in text


def test_frame_pointers_stand_in_for_missing_cfi(gdb, target_of, form):
    target = target_of(form, "no-cfi", "hog")
    (answer,) = gdb.json(target, "show_coroutines --stacks")

    checks.check_listing(answer, target.truth)
    assert "frame pointers" in answer["warnings"][0]


def test_deep_recursion_is_folded(gdb, target_of):
    target = target_of("gcore", "O0", "deep")
    recurser = target.address("recurser")
    grouped, st_bt, answer, last = gdb.run(
        target, "show_coroutines --group", f"st_bt {recurser}",
        f"st_bt {recurser} --json", "frame 304")

    assert [frame["function"] for frame in parse(answer)["frames"]] == [
        "st_usleep", *["descend"] * 301, "recurser"]
    assert re.search(r"frame #2 repeated 299 times\n +#302 \S+ in recurser ",
                     grouped)
    assert "frame #4 repeated 299 times\n#304 " in st_bt
    assert functions_in(st_bt) == ["st_usleep", "descend", "descend",
                                   "recurser"]
    assert functions_in(last) == ["recurser"]


@pytest.mark.parametrize("build, variant", [
    ("O0", "global"), ("tls", "thread-local")])
def test_info_agrees_with_gdbs_reading_of_the_dwarf(
        gdb, target_of, form, build, variant):
    members = ["tlink", "due", "private_data", "context"]
    answer, text, scheduler, *offsets = gdb.run(
        target_of(form, build, "idle"), "st_info --json", "st_info",
        "output/x &_st_this_vp",
        *(f"output (long) &((_st_thread_t *) 0)->{name}" for name in members))
    info = parse(answer)

    for name, offset in zip(members, offsets):
        assert info["offsets"][name] == int(offset)
        assert f"{name} {offset}" in text
    assert (info["abi"], info["variant"]) == ("x86-64", variant)
    assert [each["address"] for each in info["schedulers"]] == [scheduler]


def test_nothing_is_kept_from_one_stop_to_the_next(gdb, tmp_path):
    with Process("O0", tmp_path, "create") as process:
        outputs = gdb.run(
            process.live(), "tbreak before_exit", "continue",
            "nn_coroutines --json", "tbreak short_lived", "continue",
            "nn_coroutines --json")
        total = checks.total(process.truth)

    assert parse(outputs[2])["total"] == total
    assert parse(outputs[5])["total"] == total + 1


@pytest.mark.parametrize("build", ["O0", "O2"])
@pytest.mark.parametrize("scene, start, steps, passes", [
    ("tick", "st_usleep", 260, {"_st_md_cxt_save", "_st_md_cxt_restore"}),
    ("create", "short_lived", 420, {"st_thread_exit"})])
def test_a_stop_at_any_instruction_of_a_switch_is_read_right(
        system_gdb, tmp_path, build, scene, start, steps, passes):
    with Process(build, tmp_path, scene) as process:
        step = ["output/x $pc", "output/x $sp",
                "show_coroutines --stacks --json", "stepi"]
        outputs = system_gdb.run(
            process.live(), f"tbreak {start}", "continue", *step * steps)[2:]
        known = {actor["address"] for actor in process.truth}

    seen = set()
    for pc, sp, text in zip(outputs[::4], outputs[1::4], outputs[2::4]):
        answer = parse(text)
        rows = checks.by_address(answer)
        running = [row for row in rows.values() if row["state"] == "running"]
        holding = [row for address, row in rows.items()
                   if 0 < address - int(sp, 16) < (row["stack"]["size"] or 0)]

        # For one instruction, a list is half linked.
        assert all("broken" in each for each in answer["warnings"]), pc
        assert known <= set(rows) and running == holding
        for row in running:
            assert row["frames"][0]["pc"] == pc
            seen.update(frame["function"] for frame in row["frames"])
        for row in rows.values():
            ends = [frame["function"] for frame in row["frames"][-1:]]
            assert row["error"] is None
            assert ends in ([row["start"] or "main"], ["st_thread_exit"]) or (
                row["start"] == "short_lived"), (pc, row)
    assert passes | {"_st_idle_thread_start"} <= seen


@pytest.mark.parametrize("count", ["_st_active_count", "_st_active_count * 2",
                                   "_st_active_count * 5"])
def test_two_threads_read_a_long_list_as_one_does(system_gdb, tmp_path, count):
    command = "show_coroutines --stacks"
    with Process("O2", tmp_path, "hog", 3000) as process:
        _, both, _, one = system_gdb.run(
            process.live(), f"set var _st_active_count = {count}", command,
            "python import os; os.sched_setaffinity("
            "0, [min(os.sched_getaffinity(0))])", command)
    assert both == one
    assert both.count("thread: ") == checks.total(process.truth)


def test_a_live_wait_has_its_socket(system_gdb, tmp_path):
    with Process("faults", tmp_path, "slow_peer") as process:
        live = process.live()
        fd, port = live.actor("culprit")["fds"]
        output, text = system_gdb.run(
            live, f"show_coroutines --ip 127.0.0.1:{port} --json",
            f"show_coroutines --fd {fd}")
        core, = system_gdb.json(process.gcore(), f"show_coroutines --fd {fd}")
    row, = parse(output)["coroutines"]
    poll, = row["wait"]["polls"]
    assert (poll["fd"], poll["events"]) == (fd, ["write"])
    assert (poll["socket"]["peer"], poll["socket"]["state"]) == (
        f"127.0.0.1:{port}", "ESTABLISHED")
    assert re.search(rf"fd {fd} \(write: tcp \S+ to 127.0.0.1:{port} EST", text)
    assert core["coroutines"][0]["wait"]["polls"] == [{
        "fd": fd, "events": ["write"], "open": None, "path": None,
        "socket": None}]
