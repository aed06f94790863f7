"""OPC UA, with the manual's own client."""

import contextlib
import math
import re
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from asyncua import ua
from asyncua.sync import Client
from station import command, until

MANUAL = (Path(__file__).parents[2] / "docs/opcua.md").read_text()
PASSWORD = "twelve-letters"


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def serve(start, tmp_path):
    def serve(mode, more=""):
        (tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n")
        table = f"[opcua]\nlisten = '127.0.0.1:0'\nusername = 'line-3'\npassword_file = '../password'\n{more}"
        station = start(table, mode)
        subprocess.run(block("sh"), shell=True, cwd=tmp_path, check=True, capture_output=True)
        port = int(station.says(r"OPC UA on opc.tcp://127.0.0.1:(\d+)")[1])
        shutil.copy(station.folder / "data/opcua/own/cert.der", tmp_path)
        return station, port

    return serve


@contextlib.contextmanager
def connect(folder, port, password=PASSWORD, mode="SignAndEncrypt"):
    client = Client(f"opc.tcp://127.0.0.1:{port}", timeout=60)
    try:
        client.application_uri = "urn:collector"
        if password:
            client.set_user("line-3")
            client.set_password(password)
        if mode:
            client.set_security_string(f"Basic256Sha256,{mode},{folder}/client.pem,{folder}/client-key.pem")
        client.connect()
        index = client.get_namespace_index("urn:twinsight:station")
        yield lambda name: client.get_node(ua.NodeId(name, index))
    finally:
        client.disconnect()


class Cable:
    """Passes bytes both ways, and is pulled once the client has sent so many pieces."""

    def __init__(self, port):
        self.listener, self.port = socket.create_server(("127.0.0.1", 0)), port
        self.pieces_left, self.pulls = math.inf, 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
            for way in ends, ends[::-1]:
                threading.Thread(target=self.carry, args=[*way, way is ends], daemon=True).start()

    def carry(self, source, target, counts):
        with contextlib.suppress(OSError):
            while piece := source.recv(65536):
                target.sendall(piece)
                self.pieces_left -= counts
                if self.pieces_left <= 0:
                    self.pieces_left, self.pulls = math.inf, self.pulls + 1
                    break
        for end in source, target:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def test_the_manuals_client_gets_each_result_once_through_disconnections(serve, tmp_path):
    station, port = serve("picture", "stale_ms = 600000")
    cable, shapes, printed = Cable(port), ["wedge", "stranger", "bar"] * 3, tmp_path / "printed"
    (tmp_path / "plain").write_text(PASSWORD)
    station.convey(*shapes[:6])
    url = f"opc.tcp://127.0.0.1:{cable.listener.getsockname()[1]}"
    with open(printed, "w") as out:
        # Results wait, so these fall on each step of the handshake in turn.
        cable.pieces_left = 7
        client = subprocess.Popen(
            [sys.executable, "-c", block("python"), url, "line-3", "plain"], cwd=tmp_path, stdout=out
        )
        try:
            for pulls, pieces in enumerate([8, 9, 10, 11, 12], 1):
                until(lambda pulls=pulls: cable.pulls == pulls)
                cable.pieces_left = pieces
            station.convey(*shapes[6:])
            until(lambda: cable.pulls == 6 and len(printed.read_text().splitlines()) >= len(shapes))
        finally:
            client.kill()
            client.wait()
    said = {"wedge": "PASS wedge", "stranger": "REJECT ", "bar": 'PASS bar/+# "Ø8"'}
    assert printed.read_text().splitlines() == [f"{number} {said[shape]}" for number, shape in enumerate(shapes, 1)]


def test_a_trigger_a_program_and_a_lot_work_and_the_manual_names_every_variable(serve, tmp_path):
    station, port = serve("demand")
    with connect(tmp_path, port) as node:
        node("Control.SelectProgram").write_value(1, ua.VariantType.UInt16)
        node("Control.SelectLot").write_value("Ø 4711")
        for name, value in ("Control.LoadProgram", 1), ("Control.SelectLot", True), ("Status.Ready", False):
            with pytest.raises(ua.UaStatusCodeError):
                node(name).write_value(value)
        for name in "Control.LoadProgram", "Control.SetLot":
            node(name).write_value(True)
            until(node("Status.CommandDone").read_value)
            node(name).write_value(False)
        station.show("wedge")
        node("Control.Trigger").write_value(True)
        until(node("Status.ResultValid").read_value)
        result = {each.read_browse_name().Name: each.read_value() for each in node("Result").get_children()}
        until(lambda: station.verdicts)
        printed = station.verdicts[0]
        assert (result["Passed"], result["ClassName"], result["Lot"], result["Program"]) == (True, "wedge", "Ø 4711", 1)
        assert (result["Length"], result["HistoryId"]) == (printed["measures"]["length"], 1)
        assert round(result["Captured"].timestamp() * 1000) == printed["captured"] and math.isnan(result["LengthMm"])
        for folder in "Status", "Result", "Control":
            for name in (each.read_browse_name().Name for each in node(folder).get_children()):
                assert f"`{re.sub(r'Mm$', '', re.sub('[2-7]', '1', name))}`" in MANUAL


def test_there_is_no_way_in_without_the_password_and_encryption(serve, tmp_path):
    station, port = serve("demand", "read_only = true")
    for wrong in {"password": "another-password"}, {"password": None}, {"mode": "Sign"}, {"mode": None}:
        with pytest.raises((ua.UaError, ConnectionError)), connect(tmp_path, port, **wrong):
            pass
    with connect(tmp_path, port) as node:
        with pytest.raises(ua.UaStatusCodeError):
            node("Control.Trigger").write_value(True)
        station.demand(2)
        until(lambda: node("Result.VerdictNumber").read_value() == 2)

    station.stop()
    (tmp_path / "password").write_text("short")
    refusal = command(station.folder, "run", "--data", "data", "--config", "station.toml")
    assert refusal.returncode == 1 and "at least 12 characters" in refusal.stderr
