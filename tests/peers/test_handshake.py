"""The handshake, as a PLC sees it."""

import json
import math
import struct

import pytest
from plc import CONTROL, Plc, modbus
from station import command, jpeg, until

KNOWN, UNFAMILIAR, EMPTY, ERROR = 1, 2, 4, 5
VERDICT, PROGRAM, REFUSED, STALE, OVERFLOW = 1, 2, 5, 6, 7


def summary(result):
    return result.pass_part, result.verdict, result.reason, result.class_id


def test_each_trigger_gets_the_verdict_that_the_station_printed(start):
    plc = Plc(station := start(modbus()))
    results = []
    for shape in ["wedge", "stranger", "bar", None]:
        station.show(shape)
        results.append(plc.inspect())
    assert [summary(result) for result in results] == [
        (True, KNOWN, 0, 1),
        (False, UNFAMILIAR, VERDICT, 0),
        (True, KNOWN, 0, 2),
        (False, EMPTY, VERDICT, 0),
    ]
    until(lambda: len(station.verdicts) == 4)
    for result, printed in zip(results, station.verdicts, strict=True):
        assert result.result_number == result.verdict_number == printed["number"]
        assert (result.score, result.parts) == (int((printed["score"] or 0) * 10000), len(printed["parts"]))
    idle = plc.wait(heartbeat=True)
    assert (idle.passed, idle.rejected, idle.waiting, idle.fault_code, idle.map_version) == (2, 2, 0, 0, 1)
    until(lambda: not (now := plc.read()).heartbeat and now.frames > idle.frames)


def test_a_plc_that_repeats_its_writes_or_reconnects_repeats_nothing(start):
    station = start(modbus("word_order = 'low-first'"))
    for _ in range(5):
        plc = Plc(station, word_order="little")
        plc.write("trigger")
        plc.write("trigger")
        plc.client.close()
    plc = Plc(station, word_order="little")
    assert plc.wait(result_valid=True).waiting == 1
    plc.write()
    plc.write("trigger")
    plc.wait(waiting=2, busy=False)
    for _ in range(5):
        Plc(station).write("result_ack")
        assert plc.read().waiting == 1
    plc.write()
    assert (last := plc.collect()).result_number == 2 and last.rejected == 2


def test_an_old_pass_is_never_the_answer_to_a_new_trigger(start):
    plc = Plc(station := start(modbus()))
    station.show("wedge")
    station.demand()
    assert station.verdicts[0]["passed"] and plc.read().waiting == 0

    plc.pulse("trigger")
    plc.wait(pass_part=True)
    station.show("stranger")
    plc.pulse("trigger")
    assert summary(plc.collect()) == (False, KNOWN, STALE, 1)
    assert summary(plc.collect()) == (False, UNFAMILIAR, VERDICT, 0)


def test_a_pass_that_nobody_collects_turns_into_a_reject(start):
    plc = Plc(station := start(modbus("stale_ms = 100"), mode="picture"))
    station.convey("wedge")
    assert station.verdicts[0]["passed"]
    assert summary(plc.wait(reject_part=True)) == (False, KNOWN, STALE, 1)


def test_a_trigger_that_cannot_be_served_shows_a_reject(start):
    plc = Plc(start(modbus(), mode="picture", name="untriggered"))
    assert (seen := plc.read()).ready and not seen.trigger_ready
    plc.pulse("trigger")
    assert summary(plc.collect()) == (False, ERROR, REFUSED, 0)

    plc = Plc(station := start(modbus()))
    station.show("dark")
    plc.wait(ready=False, trigger_ready=False, fault=True, fault_code=5)
    plc.pulse("trigger")
    assert summary(plc.collect()) == (False, ERROR, VERDICT, 0)
    station.show("wedge")
    assert plc.inspect().pass_part


def test_a_full_queue_is_a_fault_until_every_result_is_collected_or_cleared(start):
    plc = Plc(station := start(modbus("queue = 2"), mode="picture"))
    station.convey("wedge", "stranger", "wedge")
    # Nothing has been read yet, so this cannot be meant for the first result.
    plc.pulse("result_ack")
    plc.wait(waiting=3, ready=False, fault=True, fault_code=14)
    assert [verdict["reason"] for verdict in station.verdicts] == [None, "verdict", "fault"]
    results = [plc.collect() for _ in range(3)]
    assert [(result.result_number, result.reason, result.fault) for result in results] == [
        (1, 0, True),
        (2, VERDICT, True),
        (3, OVERFLOW, True),
    ]
    assert plc.read().ready

    station.convey("bar", "bar")
    plc.wait(fault_code=14)
    plc.pulse("clear_results")
    assert (seen := plc.read()).ready and not seen.result_valid
    station.convey("bar")
    assert (last := plc.collect()).result_number == 6 and last.pass_part


def test_a_plc_that_only_reads_sees_each_result_come_and_go(start):
    plc = Plc(station := start(modbus("queue = 2\nhold_ms = 2000"), mode="picture"))
    for number, shape in enumerate(["wedge", "stranger"], 1):
        station.convey(shape)
        assert plc.wait(result_valid=True, result_number=number).pass_part == (shape == "wedge")
        plc.wait(result_valid=False, pass_part=False, waiting=0, ready=True)


def test_programs_and_the_lock_are_changed_only_on_request(start):
    plc = Plc(station := start(modbus()))
    station.show("bar")
    assert plc.command("load_program") == 1
    assert plc.command("load_program", program=1) == 0
    assert summary(result := plc.inspect()) == (False, KNOWN, PROGRAM, 2)
    assert (result.program, result.result_program) == (1, 1)
    assert plc.command("load_program", program=9) == 1 and plc.read().program == 1

    # The part must not be judged by the program that is being left.
    plc.client.write_registers(100, [1 << CONTROL["trigger"] | 1 << CONTROL["load_program"], 0])
    assert plc.collect().reason == REFUSED
    assert plc.inspect().pass_part

    assert plc.command("lock") == 0
    plc.write()
    assert plc.read().locked
    assert plc.command("lock", "unlock") == 3 and plc.read().locked
    assert plc.command("unlock") == 0 and not plc.read().locked
    changes = command(station.folder, "changes", "--data", "data", "--json").stdout.splitlines()
    assert sum(json.loads(change)["origin"] == "modbus" for change in changes) == 4

    assert Plc(start(modbus("[teaching]\nlocked = true"), name="locked")).command("unlock") == 4


def test_a_plc_sets_the_lot_and_resets_the_counters(start):
    plc = Plc(station := start(modbus()))

    def select(lot):
        assert not plc.client.write_registers(200, list(struct.unpack(">16H", lot.ljust(32, b"\0")))).isError()

    def shown():
        return struct.pack(">16H", *plc.client.read_input_registers(40, count=16).registers).rstrip(b"\0").decode()

    station.show("bar")
    plc.inspect()
    select(" Ø8-4711 ".encode())
    assert plc.command("set_lot", "reset_counts") == 0 and shown() == "Ø8-4711"
    plc.inspect()
    assert ((seen := plc.read()).passed, seen.count_passed, seen.count_rejected) == (2, 1, 0)
    until(lambda: [verdict.get("lot") for verdict in station.verdicts] == [None, "Ø8-4711"])

    for bad in b"\xff", b"a\x07b":
        select(bad)
        assert plc.command("set_lot", "reset_counts") == 5 and shown() == "Ø8-4711" and plc.read().count_passed == 1
    select(b"    ")
    assert plc.command("set_lot") == 0 and shown() == ""
    assert all(plc.client.read_input_registers(first, count=2).isError() for first in (150, 199, 215))


def test_a_result_has_the_close_look_and_the_measures_that_the_station_printed(start):
    plc = Plc(station := start(modbus()))
    station.show("bar")
    unscaled = plc.inspect()
    (station.folder / "bar.jpg").write_bytes(jpeg("bar"))
    command(station.folder, "scale", "--data", "data", "--length-mm", "18", "bar.jpg").check_returncode()
    scaled = until(lambda: (result := plc.inspect()).length_mm and result)
    printed = until(lambda: station.verdicts)[0]
    assert (unscaled.cause, unscaled.difference) == (0, math.ceil(1000 * printed["difference"]))
    assert (unscaled.length, unscaled.length_mm) == (round(100 * printed["measures"]["length"]), 0)
    assert [scaled.x, scaled.y, scaled.length, scaled.width] == pytest.approx([16050, 6450, 7300, 1900], abs=150)
    assert scaled.length_mm == pytest.approx(1800, rel=0.02) and min(scaled.angle % 18000, -scaled.angle % 18000) < 200
    station.show("stranger")
    assert plc.inspect().cause == 1
    station.show(None)
    assert plc.inspect().angle == 65535
