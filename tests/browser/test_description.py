"""The station's real answers, against its OpenAPI description."""

import json
import re

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from rig import frame, wait_for


def test_the_description_is_valid_and_fits_every_json_answer(station):
    description = station.get("openapi.json")
    validate(description)
    checked = set()

    def check(value, schema):
        # A field that the description leaves out is a mismatch too.
        if "items" in schema:
            schema = {**schema, "items": {**schema["items"], "unevaluatedProperties": False}}
        schema = {**schema, "unevaluatedProperties": False, "components": description["components"]}
        Draft202012Validator(schema).validate(value)

    def schema_of(message):
        return message.get("content", {}).get("application/json", {}).get("schema")

    def call(method, route, body=None):
        operation = description["paths"]["/api/v1/" + re.sub(r"\d+", "{id}", route)][method]
        checked.add(operation["operationId"])
        if body:
            check(body, schema_of(operation["requestBody"]))
        answer = station.call(method.upper(), route, body)
        if "204" in operation["responses"]:
            assert answer is None
        else:
            assert answer != [], route
            check(answer, schema_of(operation["responses"]["200"]))
        return answer

    events = station.open(f"{station.url}api/v1/events")
    station.bring("ring")
    wait_for(lambda: station.get("status")["frames"] == 30 and station.get("live")["frame"] == 30)
    track = call("get", "live")["parts"][0]["track"]
    call("post", "live/hold", {"frame": 30})
    call("post", "teach/forecast", {"frame": 30, "track": track})
    call("put", "lot", {"lot": "4711"})
    call("post", "teach", {"frame": 30, "track": track, "shows": "new-class", "name": "ring"})
    call("get", "status")
    station.take_away("ring")
    station.carry("star")
    wait_for(lambda: len(station.get("history")) == 2)
    call("get", "review")
    call("get", "history/2/forecast")
    call("post", "review", {"records": [2], "shows": "class", "class_id": 1, "accept": True})
    call("get", "answers")
    call("post", f"parts/{station.get('history')[0]['part_id']}/hold", {"viewer": 1})
    call("post", "review/undo", {"records": [2]})
    call("post", "history/2/review", {"shows": "not-a-part"})
    call("delete", f"marks/{call('get', 'marks')[0]['id']}")
    call("post", "history/2/review", {"shows": "new-class"})
    call("post", "history/1/review", {"shows": "confirmed"})
    call("patch", "classes/2", {"name": "star"})
    call("delete", "classes/2")
    call("post", f"changes/{call('get', 'deleted-classes')[0]['id']}/undo")
    call("post", "counts/reset")
    call("patch", "classes/1/close-look", {"sensitivity": 60})
    call("put", "classes/1/threshold", {"threshold": 0.9})
    call("put", "views/1/dabs", [{"paint": "ignore", "x": 0.5, "y": 0.5, "radius": 0.1}])
    call("post", "classes/1/gauges", {"name": "across", "view": 1, "shape": {"width": [0.15, 0.5, 0.85, 0.5]}})
    call("put", "classes/1/pick-point", {"view": 1, "at": [0.5, 0.5]})
    call("put", "robot/points", [{"pixel": at, "robot": at} for at in ([0, 0], [100, 0], [0, 100])])
    call("post", "classes/2/bad-parts", {"frame": 30, "track": track})
    call("delete", f"bad-parts/{call('get', 'classes/2/bad-parts')[0]['id']}")
    call("put", "scale", {"mm_per_pixel": 0.25})
    call("post", "run", {"purpose": "challenge"})
    station.carry("ring")
    wait_for(lambda: call("get", "status")["run"]["parts"] == 1)
    call("post", "run/finish", {"force": False})
    call("post", "button/gesture", {"gesture": "cancel"})
    call("post", "calibrate", {"strangers_passed": 0.05, "force": True})
    call("post", "calibrate/undo")
    call("post", "rescale", {"frame": 30, "track": track, "class_id": 1, "keep": [2], "dry_run": True})
    call("post", "belt/learning")
    station.show([frame()] * 100)
    wait_for(lambda: station.get("status")["frames"] == 235)
    call("post", "belt/learning/finish")
    call("patch", "programs/0", {"tuning": {"smallest_part": 20, "largest_part": 300, "masks": [[0, 0, 480, 10]]}})
    call("post", "programs", {"name": "rings", "accepts": [1], "chutes": {"1": 2}})
    call("patch", "programs/1", {"tuning": {"threshold": 0.9, "max_turn": 45, "region": [400, 0, 400, 100]}})
    call("post", "programs/1/switch")
    station.show([frame()])
    wait_for(lambda: station.get("status")["faults"])
    for route in [
        "about",
        "status",
        "scores",
        "changes",
        "classes",
        "unsettled-classes",
        "classes/1",
        "classes/1/views",
        "programs",
        "history",
        "lots",
        "report",
        "sign-off",
        "views/1/dabs",
        "views/1/drawings",
        "classes/1/gauges",
        "robot",
    ]:
        call("get", route)

    with_json = {
        operation["operationId"]
        for item in description["paths"].values()
        for operation in item.values()
        if schema_of(operation["responses"].get("200", {}))
    }
    assert with_json - checked == {"describe", "restore", "importClasses", "trigger", "readChessboard"}

    kinds, stream = set(), description["paths"]["/api/v1/events"]["get"]["responses"]["200"]["content"]
    while "fault" not in kinds:
        if (line := events.readline()).startswith(b"data: "):
            event = json.loads(line.removeprefix(b"data: "))
            check(event, stream["text/event-stream"]["schema"])
            kinds.add(event["event"])
    assert kinds == {"ready", "verdict", "teaching", "library", "review", "fault"}
