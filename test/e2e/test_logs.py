"""The log, in both forms."""

from datetime import datetime

from harness.objects import scaling
from harness.waiting import eventually


def test_each_change_of_scale_is_one_line_with_its_numbers(kpad, shop):
    app = shop.deploy(scaling(target=4))
    app.load(18)
    app.reaches(5)
    line = kpad.logs("scaled from", to=5)
    assert line["knative.dev/key"] == str(app) and line["severity"] == "INFO"
    assert line["message"].startswith(f"scaled from {line['from']} to 5: ")
    assert "concurrency" in line["reason"] and "target of 4" in line["reason"] and line["rule"]
    assert [each["to"] for each in kpad.log("scaled from")] == app.steps[1:]


def test_every_line_is_json_with_knatives_field_names(kpad, shop):
    shop.deploy(scaling(min_scale=2))
    kpad.stop()
    assert len(kpad.log()) == len(kpad.output.splitlines()) > 0
    for line in kpad.log():
        assert line["logger"].startswith("autoscaler") and line["message"]
        assert line["severity"] in ("INFO", "WARNING")
        assert datetime.fromisoformat(line["timestamp"]).tzinfo


def test_the_level_follows_config_logging(cluster):
    cluster.edit_config("config-logging", {"loglevel.autoscaler": "error"})
    kpad = cluster.start_kpad()
    app = cluster.service("shop").deploy(scaling(min_scale=2))
    assert not kpad.log("scaled from")
    cluster.edit_config("config-logging", {"loglevel.autoscaler": "debug"})
    app.load(500)
    kpad.logs(severity="DEBUG")


def test_the_text_form_reads_as_a_sentence(cluster):
    kpad = cluster.start_kpad("--log-format", "text")
    app = cluster.service("shop").deploy(scaling(min_scale=2))
    (line,) = eventually(
        lambda: [each for each in kpad.output.splitlines() if "scaled from 1 to 2" in each], "the line"
    )
    assert str(app) in line and "min-scale" in line and not kpad.log()
