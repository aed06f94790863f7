"""The Modbus server: its functions, its clients and its connections."""

import socket
import struct

import pytest
from plc import CONTROL, STATUS, Plc, modbus, port_of
from pymodbus.exceptions import ConnectionException
from station import PATIENCE_S, command, until


def connect(station, address="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", port_of(station)), PATIENCE_S, (address, 0))


def frame(pdu):
    return struct.pack(">HHHB", 7, 0, len(pdu) + 1, 255) + pdu


def test_every_function_reaches_the_same_bits(start):
    client = (plc := Plc(start(modbus()))).client
    trigger, ack = 1 << CONTROL["trigger"], 1 << CONTROL["result_ack"]
    writers = [
        lambda bits: [client.write_coil(place, bool(bits >> place & 1)) for place in range(2)],
        lambda bits: client.write_coils(0, [bool(bits >> place & 1) for place in range(11)]),
        lambda bits: client.write_registers(100, [bits, 0]),
        lambda bits: client.mask_write_register(address=100, and_mask=0xFFFC, or_mask=bits),
        lambda bits: client.readwrite_registers(read_address=0, read_count=23, write_address=100, values=[bits]),
    ]
    for number, write in enumerate(writers, 1):
        write(trigger)
        plc.wait(result_number=number)
        assert client.read_coils(0, count=16).bits == [True] + [False] * 15
        flags = client.read_discrete_inputs(STATUS["trigger_ack"], count=5).bits
        assert flags == [True, False, True, False, True, False, False, False]
        assert client.read_holding_registers(4, count=2, device_id=number).registers == [0, number]
        write(ack)
        assert plc.read().waiting == 0
    answer = client.readwrite_registers(read_address=100, read_count=2, write_address=100, values=[0, 5])
    assert answer.registers == [0, 5]


def test_a_bad_request_gets_an_exception_and_changes_nothing(start):
    plc = Plc(station := start(modbus()))
    requests = {
        "0800000000": 1,  # diagnostics
        "0300650002": 2,  # reads past the end
        "03ffff007d": 2,
        "0100100001": 2,
        "0600000001": 2,  # writes the status
        "10006400030600010000 0000": 2,
        "170066000100640001020001": 2,  # a good write with a bad read
        "0300000000": 3,  # reads nothing
        "030000007e": 3,
        "030000": 3,
        "0500001234": 3,  # neither on nor off
        "0f0000001001ff": 3,  # 16 coils in one byte
        "0f0000000000": 3,
        "1000648001020001": 3,
    }
    with connect(station) as link, link.makefile("rb") as answers:
        link.sendall(b"".join(frame(bytes.fromhex(request)) for request in requests))
        for request, code in requests.items():
            assert answers.read(9) == frame(bytes([int(request[:2], 16) | 0x80, code])), request
        link.sendall(b"GET / H")
        assert answers.read() == b""
    assert (seen := plc.read()).control == seen.waiting == 0


def test_only_allowed_clients_are_served(start):
    station = start(modbus("allow = ['127.0.0.2', '127.0.1.0/24']"))
    for address in ["127.0.0.1", "127.0.0.3", "127.0.0.3"]:
        with pytest.raises((ConnectionException, ConnectionError)):
            Plc(station, address).write("trigger")
        station.says(f"refused the Modbus client {address}, which is not in modbus.allow")
    for address in ["127.0.0.2", "127.0.1.9"]:
        assert (seen := Plc(station, address).read()).ready and seen.waiting == 0
    assert station.log.count("127.0.0.3") == 1


def test_dead_connections_never_keep_a_plc_out(start):
    plc = Plc(station := start(modbus()))
    plc.read()
    dead = [connect(station, "127.0.0.2") for _ in range(40)]
    dead[-1].sendall(frame(b"\x03\0\0\0\1")[:9])
    assert Plc(station, "127.0.0.2").read().ready
    assert all(link.recv(1) == b"" for link in dead[:20])
    assert plc.inspect().result_number == 1


def test_a_port_that_is_taken_stops_the_station_by_name(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        (tmp_path / "station.toml").write_text(f"[modbus]\nlisten = '{address}'")
        outcome = command(tmp_path, "run", "--data", "data", "--config", "station.toml", "--source", "-")
    assert outcome.returncode == 1 and f"cannot serve Modbus on {address}" in outcome.stderr


def test_a_result_has_its_parts_id(start):
    plc = Plc(station := start(modbus()))
    station.show("bar")
    result = plc.inspect()
    until(lambda: station.verdicts)
    assert (result.part_id_high << 32 | result.part_id, result.overrules) == (station.verdicts[0]["part_id"], 0)
    assert plc.read().part_id == 0
