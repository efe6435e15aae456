"""The (stplugin) module."""

import checks
from debugger import functions_in
from places import SOURCE


def scheme(gdb, subject, tmp_path, code, *commands):
    script = tmp_path / "script"
    script.write_text(
        f"guile\n(use-modules (stplugin))\nend\nguile\n(begin {code}\n"
        "(force-output))\nend\n")
    return gdb.run(subject, f"source {script}", *commands)


def test_coroutines_are_records(guile_gdb, subject_of, form, tmp_path):
    subject = subject_of(form, "O2", "hog")
    (output,) = scheme(guile_gdb, subject, tmp_path, """
        (for-each
         (lambda (c)
           (format #t "~a ~a ~a ~a ~a ~a ~a ~a~%" (coroutine-address c)
                   (coroutine? c) (coroutine-kind c) (coroutine-state c)
                   (coroutine-tid c) (coroutine-fds c)
                   (coroutine-wait-owner c) (coroutine-stack-size c)))
         (coroutines))
        (display (coroutine-count))""")
    *rows, count = output.splitlines()

    assert int(count) == len(rows) == checks.total(subject.truth)
    for actor in subject.truth:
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
