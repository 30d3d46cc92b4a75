"""kpad explain, against a running daemon."""

import json

from harness import kpad as program
from harness.objects import scaling, serving
from harness.waiting import eventually


def explained(kpad, *args):
    done = kpad.explain(*args)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_shows_the_route_the_load_and_each_bound_on_one_screen(kpad, shop):
    app = shop.deploy(scaling(target=4, min_scale=2, max_scale=3))
    app.load(18)
    app.runs(3)
    text = explained(kpad, str(app))
    for word in (app.name, "reachable", "route", "concurrency", "panic", "min-scale", "max-scale", "annotation"):
        assert word in text.lower(), text
    lines = text.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 120


def test_it_says_what_holds_the_pods_and_until_when(cluster, kpad, shop):
    cluster.configure(scale_down_delay="1h")
    app = shop.deploy(scaling(initial_scale=3))
    kpad.logs("scale-down-delay", **{"knative.dev/key": str(app)})
    text = explained(kpad, app.name)
    assert "config-autoscaler" in text and "scale-down-delay" in text and "next" in text.lower()


def test_json_names_the_rule_of_the_log_line(kpad, shop):
    app = shop.deploy(scaling(min_scale=2))
    rule = kpad.logs("scaled from", to=2)["rule"]
    document = json.loads(explained(kpad, "-o", "json", str(app)))
    assert f'"{rule}"' in json.dumps(document) and app.name in json.dumps(document)


def test_a_service_shows_its_revisions_and_no_name_shows_all(cluster, kpad, shop):
    blue, green, other = shop.deploy(), shop.deploy(), cluster.service("cart", namespace="other").deploy()
    shop.route({blue: 50, green: 50})
    shop.annotate(serving(service_min_scale=4))
    blue.reaches(2)
    service, table = explained(kpad, "default/shop"), explained(kpad)
    assert blue.name in service and green.name in service and other.name not in service
    assert "service-min-scale" in service
    assert all(table.count(app.name) == 1 for app in (blue, green, other))


def test_an_unknown_name_is_an_error(kpad):
    done = kpad.explain("default/nobody")
    assert done.returncode != 0 and "nobody" in done.stderr


def test_a_standby_names_the_owner(cluster, kpad, shop):
    app = shop.deploy()
    standby = cluster.start_kpad()

    def names_the_owner():
        done = standby.explain(str(app))
        return kpad.name in done.stdout + done.stderr

    eventually(names_the_owner, "the standby to name the owner")


def test_without_a_daemon_it_names_the_address(plane):
    address = f"{plane.subnet.allocate()}:{program.EXPLAIN_PORT}"
    done = program.run("explain", "--explain-address", address)
    assert done.returncode != 0 and address in done.stderr


def test_the_daemon_refuses_to_explain_beyond_loopback(cluster):
    kpad = cluster.add_kpad("--explain-address", "192.0.2.1:8008").start(ready=False)
    assert kpad.await_exit() > 0
    assert "loopback" in kpad.output
