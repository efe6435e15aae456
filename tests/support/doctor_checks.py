"""Compares st_doctor's findings with the roles in a fixture's truth."""

from targets import Process

# They depend on how the tests are run, and have tests of their own.
AMBIENT = {"no_core"}


def roles(target, role):
    return sorted(hex(actor["address"]) for actor in target.truth
                  if actor["role"] == role)


def findings(answer):
    return [each for each in answer["findings"] if each["kind"] not in AMBIENT]


def assert_only(answer, target, kind, severity):
    """A fault that has caused a crash comes with the crash's own finding."""
    finding, *crash = findings(answer)
    assert [each["kind"] for each in crash] == ["crash"] * (
        kind != "crash" and answer["incident"]["cause"] == "crashed")
    assert (finding["kind"], finding["severity"]) == (kind, severity)
    assert sorted(finding["coroutines"]) == roles(target, "culprit")
    assert sorted(finding["affected"]) == roles(target, "affected")
    assert finding["evidence"] and finding["next"]
    return finding


def crashed(build, directory, *arguments, send=None, **options):
    """The core of a fixture that ends by itself, or on the signal SEND."""
    with Process(build, directory, *arguments,
                 spins="healthy" not in arguments, **options) as process:
        return process.kernel_core(send)
