"""The name, handler and client of each coroutine, from SRS's own objects."""

import pytest

import tool
from checks import addresses_in

LONG_NAME = "live/a-name-too-long-for-a-small-string"


@pytest.mark.parametrize("build", ["srs", "srs-3"])
def test_srs_objects_say_who_each_is(system_gdb, target_of, form, build):
    target = target_of(form, build)
    answer, = system_gdb.json(target, "show_coroutines")
    rows = {row["address"]: row for row in answer["coroutines"]}
    publisher, receiver, viewer, timer, plain = (
        rows[target.address(role)] for role in
        ("publisher", "receiver", "viewer", "timer", "plain"))
    assert [(row["name"], row["handler_class"], row["cid"])
            for row in (publisher, receiver, viewer, timer)] == [
        ("rtmp", "SrsRtmpConn", "101"), ("recv", "Receiver", "101"),
        ("http", "SrsHttpConn", "102"), ("timer", "Receiver", "7")]
    assert publisher["handler"] == hex(target.actor("publisher")["object"])
    assert publisher["client"] == {
        "ip": "10.0.0.1", "port": 4001, "vhost": "example.org",
        "stream": LONG_NAME, "role": "publish"}
    assert receiver["client"] == {**publisher["client"], "port": None}
    assert (viewer["client"]["stream"], viewer["client"]["role"]) == (
        "live/b\033[2J", "play")
    assert timer["client"] is None
    assert (plain["arg_class"], plain["name"]) == ("SrsHttpConn", None)


def test_a_log_line_or_a_complaint_leads_to_coroutines(system_gdb, target_of):
    target = target_of("gcore", "srs")
    *answers, streams = system_gdb.json(target, *(
        f"show_coroutines {each}" for each in (
            "--cid [101]", "--ip 10.0.0.1", "--ip [2001:db8::2]:4002",
            "--ip 10.0.0.10", f"--stream rtmp://host/{LONG_NAME}?key=1",
            f"--stream {LONG_NAME[5:]}.flv", "--group-by stream")))
    both = target.addresses("publisher", "receiver")
    assert [addresses_in(answer) for answer in answers] == [
        both, both, target.addresses("viewer"), [], both, both]
    assert {group["key"]: group["count"] for group in streams["groups"]}[
        LONG_NAME] == 2
    text, = system_gdb.run(target, "show_coroutines --cid 102")
    assert r'"http" SrsHttpConn [102], play live/b\x1b[2J from 2001:' in text


def test_st_bt_offers_the_whole_handler(gdb, target_of):
    target = target_of("gcore", "srs")
    trace, port, _, whole, _, gone = gdb.run(
        target, f"st_bt {target.address('publisher')}",
        "output $handler->port", f"st_bt {target.address('plain')}",
        "output/x $handler", "st_bt 1", "output $handler")
    assert "$handler = (SrsRtmpConn *) " in trace and port == "4001"
    assert (whole, gone) == (hex(target.actor("plain")["object"]), "void")


@pytest.mark.parametrize("url", [
    f"srt://host:10080?streamid=#!::r={LONG_NAME},m=request",
    f"srt://host?streamid=%23!::h=example.org/{LONG_NAME},m=publish",
    f"http://host:1985/rtc/v1/whep/?app=live&stream={LONG_NAME[5:]}",
    f"https://host/rtc/v1/whip/?stream={LONG_NAME[5:]}&secret=1",
    f"webrtc://host/{LONG_NAME}", f"http://host/{LONG_NAME}.m3u8?hls_ctx=1"])
def test_any_url_names_its_stream(target_of, url):
    target = target_of("gcore", "srs")
    assert addresses_in(tool.json(
        target, "show_coroutines", "--stream", url)) == target.addresses(
            "publisher", "receiver")


def test_a_client_without_a_coroutine_is_reported(target_of):
    answer = tool.json(target_of("gcore", "srs"), "show_coroutines",
                       "--stream", "live/other")
    assert answer["coroutines"] == []
    assert sorted(int(client["cid"]) for client in answer[
        "clients_without_coroutine"]) == [
            cid for cid in range(90, 120, 2) if cid != 102]


def test_a_forwarder_has_its_stream(target_of):
    row, = tool.json(target_of("live", "srs", "forward"), "show_coroutines",
                     "--stream", "live/f")["coroutines"]
    assert (row["client"]["role"], row["client"]["ip"]) == ("forward", None)


def test_handlers_tell_apart_what_has_one_start(target_of):
    groups = tool.json(target_of("gcore", "srs"), "show_coroutines",
                       "--group-by", "handler")["groups"]
    assert {("Receiver", 2), ("SrsRtmpConn", 1)} <= {
        (group["key"], group["count"]) for group in groups}
