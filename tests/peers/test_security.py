"""TLS, credentials, and settings that would be unsafe or are mistyped."""

import pytest
from station import command, until

PASSWORD = "correct horse Ø"


def listener(broker, certificates, name="broker"):
    files = f"cafile {certificates}/plant.pem\ncertfile {certificates}/{name}.pem\nkeyfile {certificates}/{name}.key\n"
    return files + "require_certificate true\n" + broker.login("line-3", PASSWORD)


def table(broker, certificates, **changes):
    files = {"ca_file": "plant.pem", "cert_file": "station.pem", "key_file": "station.key"}
    keys = {key: certificates / name for key, name in files.items()} | {"username": "line-3"}
    # As Notepad saves it, and found from the settings file's folder.
    (broker.folder / "secret").write_text(f"\ufeff{changes.pop('password', PASSWORD)}\r\n", encoding="utf-8")
    keys |= {"password_file": "../broker/secret"} | {key: name and certificates / name for key, name in changes.items()}
    return broker.table("\n".join(f"{key} = '{value}'" for key, value in keys.items() if value), tls=True)


@pytest.mark.parametrize("is_system_authority", [False, True])
def test_verdicts_arrive_over_tls_with_a_login(start, broker, certificates, monkeypatch, is_system_authority):
    broker.start(listener(broker, certificates))
    subscriber = broker.subscribe()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / ("plant.pem" if is_system_authority else "other.pem")))
    station = start(table(broker, certificates, ca_file=None if is_system_authority else "plant.pem"))
    station.demand()
    until(lambda: subscriber.numbers() == [1])
    assert "u'line-3'" in broker.log and "broker-away" not in station.log


@pytest.mark.parametrize(
    ("certificate", "changes", "message"),
    [
        ("broker", {"ca_file": "other.pem"}, "not signed by a trusted authority; check mqtt.ca_file"),
        ("broker", {"ca_file": None}, "not signed by a trusted authority; check mqtt.ca_file"),
        ("misnamed", {}, "not valid for name.*check mqtt.host"),
        ("broker", {"password": "wrong horse"}, "refused the login; check mqtt.username"),
        ("broker", {"cert_file": None, "key_file": None}, "check .*mqtt.cert_file"),
        ("broker", {"cert_file": "other.pem", "key_file": "other.key"}, "check .*mqtt.cert_file"),
    ],
)
def test_a_refusal_names_its_cause_and_inspection_goes_on(start, broker, certificates, certificate, changes, message):
    broker.start(listener(broker, certificates, certificate))
    subscriber = broker.subscribe()
    station = start(table(broker, certificates, **changes))
    station.says(f"^warning: broker-away.*{message}")
    station.demand()
    station.stop()
    assert not subscriber.messages and "horse" not in station.log and "has not confirmed 1 verdict" in station.log


def test_tls_is_the_default_and_a_new_cause_is_told(start, broker, certificates):
    station = start(broker.table(f"ca_file = '{certificates}/plant.pem'", tls=True))
    station.says("^warning: broker-away.*Connection refused")
    broker.start()
    station.says("^warning: broker-away.*check mqtt.tls")


MQTT = "[mqtt]\nhost = '127.0.0.1'\nport = {port}\n"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[modbus]\nlisten = '0.0.0.0:0'", "modbus.allow must list"),
        ("[modbus]\nlisten = '127.0.0.1'", "not an address and a port"),
        ("[modbus]\nallow = ['127.0.0.5/24']", 'write "127.0.0.5" or "127.0.0.0/24"'),
        ("[modbus]\nallow = ['plc']", "neither an address"),
        ("[modbus]\nhold_ms = 4000", "modbus.hold_ms is 4000"),
        ("[mqtt]\nport = {port}", "mqtt.host"),
        ("[mqtt]\nhost = 'mqtt://127.0.0.1:{port}'", "no scheme or port"),
        (MQTT + "topic = 'plant/#'", "mqtt.topic"),
        (MQTT + "client_id = ''", "mqtt.client_id"),
        (MQTT + "tls = false\nca_file = '{keys}/plant.pem'", "mqtt.tls is false"),
        (MQTT + "cert_file = '{keys}/station.pem'", "set together"),
    ],
)
def test_a_bad_setting_stops_the_station_by_name(tmp_path, broker, certificates, settings, message):
    (tmp_path / "station.toml").write_text(settings.format(keys=certificates, port=broker.port))
    outcome = command(tmp_path, "run", "--data", "data", "--config", "station.toml", "--source", "-")
    assert outcome.returncode == 1 and message in outcome.stderr, outcome.stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("ca_file = 'missing.pem'", "mqtt.ca_file .*missing.pem"),
        ("ca_file = '{keys}/plant.key'", "no PEM certificate"),
        ("cert_file = '{keys}/station.pem'\nkey_file = '{keys}/other.key'", "cannot be used with"),
        ("username = 'a'\npassword_file = '{keys}/plant.key'", "one line"),
    ],
)
def test_a_bad_file_for_the_broker_is_named_and_inspection_goes_on(start, broker, certificates, settings, message):
    station = start((MQTT + settings).format(keys=certificates, port=broker.port))
    station.says(f"^warning: broker-away.*{message}")
    station.demand()
