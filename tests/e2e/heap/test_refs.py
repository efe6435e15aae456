"""st_refs, against the pointers that a fixture is known to hold."""


def holders(references):
    return {(each["kind"], each["holder"], each["class"], each["field"])
            for each in references}


def test_holders_are_named(system_gdb, objects):
    target = objects
    at = target.address
    victim, shared, of_thread, distant, leaked = system_gdb.json(
        target, f"st_refs {at('victim')}",
        "st_refs server->table.handlers[2]", f"st_refs {at('of_thread')}",
        f"st_refs {at('distant')} --path", f"st_refs {at('leaked')} --path")

    # One coroutine sleeps in a method of what another has deleted.
    assert victim["object"] == {
        "address": at("victim"), "size": target.actor("victim")["size"],
        "kind": "heap", "class": "media::Player", "live": False,
        "inferred": True, "alternatives": []}
    assert holders(victim["references"]) == {
        ("coroutine", at("sleeper"), None, None)}
    assert ("media::Connection::cycle", "this") in {
        (each["frame"]["function"], each["variable"])
        for each in victim["references"] if each["frame"]}

    # The handler is a base in the middle of its object.
    assert shared["object"]["address"] == at("shared")
    assert holders(shared["references"]) == {
        ("global", "global_ref", None, None),
        ("heap", at("server"), "Server", "table.handlers[2]")}

    assert {(each["kind"], each["tid"]) for each in of_thread["references"]
            } == {("thread", target.actor("worker")["address"])}
    assert "held" in [each["variable"] for each in of_thread["references"]]

    assert [(each["holder"], each["field"]) for each in distant["path"]] == [
        ("server", None), (at("server"), "plain"), (at("plain"), None)]
    assert leaked["references"] == leaked["path"] == [] and leaked["complete"]


def test_the_text_names_holders_and_mistakes(gdb, target_of):
    target = target_of("live", "objects-O0")
    at = target.address
    victim, _, path, first, null, nothing, nowhere = gdb.run(
        target, f"st_refs {at('victim')}", "st_instances Queue<long>",
        "st_refs $1 --path", "st_refs global_ref --limit 1", "st_refs 0",
        "st_refs", "st_refs 0x10000")
    assert f"media::Player at {at('victim')}, " in victim
    assert "freed (class inferred)" in victim
    assert f"({at('sleeper')}), this in media::Connection::cycle at " in victim
    assert f"(Server *) {at('server')}, plain\n" in path
    assert "1 reference:" in first and "--limit -1 gives all" in first
    assert "0 is not the address of an object" in null
    assert "give the ADDRESS" in nothing
    assert "there is no memory at 0x10000" in nowhere
