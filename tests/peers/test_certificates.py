"""The station's own certificates: the console's, and an old-fashioned one for the broker."""

import base64
import http.client
import json
import shutil
import ssl
import subprocess

import pytest
from station import PROGRAM, command, until
from test_security import listener, table

PASSWORD = "correct horse"


def test_a_version_1_certificate_reaches_the_broker(start, broker, certificates, tmp_path):
    def openssl(words):
        return subprocess.run(["openssl", *words.split()], cwd=keys, check=True, capture_output=True, text=True).stdout

    keys = shutil.copytree(certificates, tmp_path / "keys")
    openssl("req -new -key station.key -subj /CN=old -out old.csr")
    # From OpenSSL 3.2 on, a certificate has extensions unless they are turned off.
    (keys / "none.cnf").write_text("subjectKeyIdentifier = none\nauthorityKeyIdentifier = none\n")
    signing = "x509 -req -in old.csr -CA plant.pem -CAkey plant.key -days 2 -out station.pem"
    if not any(
        openssl(f"{signing} {more}") or "Version: 1 " in openssl("x509 -in station.pem -text")
        for more in ["", "-extfile none.cnf"]
    ):
        pytest.skip("this OpenSSL makes no certificate of version 1")
    broker.start(listener(broker, keys))
    subscriber = broker.subscribe()
    start(table(broker, keys)).demand()
    until(lambda: subscriber.numbers() == [1])


def test_the_console_speaks_https_and_can_ask_for_the_password_on_loopback(start, library, certificates, tmp_path):
    data = shutil.copytree(library, tmp_path / "station" / "data")
    settings = "[console]\nlisten = '127.0.0.1:0'\nalways_log_in = true\n"
    (tmp_path / "open.toml").write_text(settings)
    refusal = command(tmp_path, "run", "--data", data, "--config", "open.toml", "--source", "-")
    assert refusal.returncode == 1 and "needs a password" in refusal.stderr
    subprocess.run([PROGRAM, "setup", "--data", data], input=PASSWORD, text=True, check=True, capture_output=True)
    station = start(f"{settings}cert_file = '{certificates}/broker.pem'\nkey_file = '{certificates}/broker.key'")
    port = int(station.says(r"console at https://127.0.0.1:(\d+)/")[1])
    trust = ssl.create_default_context(cafile=certificates / "plant.pem")
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT

    def ask(*request, **headers):
        connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=60)
        connection.request(*request, headers=headers | {"Content-Type": "application/json"})
        return connection.getresponse()

    basic = "Basic " + base64.b64encode(f":{PASSWORD}".encode()).decode()
    assert [ask("GET", "/api/v1/status").status, ask("GET", "/api/v1/status", Authorization=basic).status] == [401, 200]
    assert "; Secure" in ask("POST", "/api/v1/session", json.dumps({"password": PASSWORD})).headers["Set-Cookie"]
    plain = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    plain.request("GET", "/api/v1/status", headers={"Authorization": basic})
    assert plain.getresponse().status == 403


def test_on_the_network_the_console_has_a_certificate_of_its_own_which_it_keeps(start, library, tmp_path):
    data = shutil.copytree(library, tmp_path / "station" / "data")
    subprocess.run([PROGRAM, "setup", "--data", data], input=PASSWORD, text=True, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=data / "console.pem")
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    assert (data / "console.key").stat().st_mode & 0o777 == 0o600
    port = int(start("[console]\nlisten = '0.0.0.0:0'").says(r"console at https://127.0.0.1:(\d+)/")[1])
    secure = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=60)
    secure.request("POST", "/api/v1/session", json.dumps({"password": PASSWORD}), {"Content-Type": "application/json"})
    assert secure.getresponse().status == 204
    plain = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    plain.request("GET", "/")
    assert plain.getresponse().headers["Location"] == f"https://127.0.0.1:{port}/"
