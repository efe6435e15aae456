"""The (stplugin) module."""

import checks
from commands import COMMANDS
from debugger import functions_in, parse
from paths import SOURCE
from workload import Workload


def scheme(gdb, target, tmp_path, code, *commands):
    script = tmp_path / "script"
    script.write_text(
        f"guile\n(use-modules (stplugin))\nend\nguile\n(begin {code}\n"
        "(force-output))\nend\n")
    return gdb.run(target, f"source {script}", *commands)


def test_coroutines_are_records(guile_gdb, target_of, form, tmp_path):
    target = target_of(form, "O2", "hog")
    (output,) = scheme(guile_gdb, target, tmp_path, """
        (for-each
         (lambda (c)
           (format #t "~a ~a ~a ~a ~a ~a ~a ~a~%" (coroutine-address c)
                   (coroutine? c) (coroutine-kind c) (coroutine-state c)
                   (coroutine-tid c) (coroutine-fds c)
                   (coroutine-wait-owner c) (coroutine-stack-size c)))
         (coroutines))
        (display (coroutine-count))""")
    *rows, count = output.splitlines()

    assert int(count) == len(rows) == checks.total(target.truth)
    for actor in target.truth:
        assert (f"{actor['address']} #t {actor['kind']} {actor['state']} "
                f"{actor['tid']} ({' '.join(map(str, actor['fds']))}) "
                f"{actor['owner'] or '#f'} {actor['stack_size'] or '#f'}"
                ) in rows


def test_frames_are_records(guile_gdb, core, tmp_path):
    reader = core.actor("reader")
    (output,) = scheme(guile_gdb, core, tmp_path, f"""
        (for-each
         (lambda (frame)
           (format #t "~a ~a ~a~%" (coroutine-frame-function frame)
                   (coroutine-frame-line frame)
                   (coroutine-frame-inlined? frame)))
         (coroutine-frames (car (coroutines-waiting-on {reader['fds'][0]}))))
        """)

    assert output.splitlines()[-len(reader["calls"]):] == [
        f"{name} {line} {'#t' if name.startswith('parse') else '#f'}"
        for name, line in reader["calls"]]


def test_a_script_can_switch(guile_gdb, core, tmp_path):
    reader = core.actor("reader")
    output, backtrace, _, after = scheme(
        guile_gdb, core, tmp_path,
        f"(display (switch-to-coroutine! {reader['address']}))",
        "bt", "guile (leave-coroutine!)", "bt")

    assert output == "#t" and "read_request" in functions_in(backtrace)
    assert "read_request" not in after


def shape_of(answer):
    return " ".join(answer) + "\n"


def keys_of(query):
    return (f"(display (string-join (map symbol->string (map car "
            f"(stplugin-query {query})))))(newline)")


def test_a_script_reaches_every_answer(guile_gdb, tmp_path):
    with Workload(tmp_path) as load:
        target = load.live()
        lines = [
            "nn_coroutines", "show_coroutines", "st_bt 1", "st_info",
            "st_apply all -- frame", "st_doctor", "st_instances",
            f"st_export --output '{tmp_path}/two words.svg'", "st_refs $sp",
            "pmu_list page-faults", "pmu_stat --duration 10ms",
            "pmu_record --duration 10ms",
            "pmu_trace --source step --instructions 10 --duration 10ms",
            "st_top --interval 10ms", "st_stalls --duration .1", "st_memory",
            "st_break main 3"]
        answers = [parse(output) for output in guile_gdb.run(
            target, *(line.replace(" ", " --json ", 1) if " " in line
                      else f"{line} --json" for line in lines))]
        (output,) = scheme(guile_gdb, target, tmp_path, "".join(
            keys_of(" ".join(f'"{word}"' for word in line.split(" ")))
            for line in lines))

    assert {line.split()[0] for line in lines} == set(COMMANDS) - {"st_attach"}
    assert output == "".join(map(shape_of, answers))


def test_an_answer_can_go_into_the_next_question(guile_gdb, core, tmp_path):
    (output,) = scheme(guile_gdb, core, tmp_path, """
        (let* ((first (stplugin-query 'st_bt 'the_reader))
               (again (stplugin-query 'st_bt (assq-ref first 'coroutine) -1)))
          (format #t "~a ~a" (assq-ref again 'coroutine)
                  (length (assq-ref again 'frames))))""")
    assert output == f"{core.actor('reader')['address']} 1"


def test_a_failure_can_be_caught(guile_gdb, tmp_path):
    (output,) = scheme(guile_gdb, None, tmp_path, """
        (catch 'gdb:user-error coroutines
          (lambda (key function message arguments)
            (apply format #t message arguments)))""")
    assert "there is no target" in output


def test_every_procedure_is_documented(guile_gdb, tmp_path):
    (output,) = scheme(guile_gdb, None, tmp_path, """
        (module-for-each
         (lambda (name variable)
           (let ((value (variable-ref variable)))
             (when (procedure? value)
               (format #t "~a ~a~%" name
                       (string? (procedure-documentation value))))))
         (resolve-interface '(stplugin)))""")
    manual = (SOURCE / "docs" / "scripting.md").read_text()

    assert len(output.splitlines()) > 20
    for name, documented in map(str.split, output.splitlines()):
        assert documented == "#t" and name in manual
