"""HTTP_PROXY and its kin apply to the API server, and to nothing inside the cluster."""

import select
import socket

from harness.cluster import ONLY_BUCKET
from harness.kpad import REPORT_PORT
from harness.kube import SYSTEM
from harness.objects import scaling
from harness.service_network import DOMAIN
from harness.waiting import eventually


def test_probes_scrapes_and_forwarded_reports_take_no_proxy(cluster):
    proxy = cluster.enter_context(socket.create_server((cluster.plane.host, 0)))
    url = "http://{}:{}".format(*proxy.getsockname())
    env = dict.fromkeys(("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY"), url)
    cluster.configure("config-network", mesh_compatibility_mode="enabled")
    # Nothing listens at the address in its Lease, so reports for it go through the bucket's Service.
    leader = cluster.start_kpad(env=env | {"POD_IP": cluster.plane.subnet.allocate()})
    cluster.network.tunnels[f"{ONLY_BUCKET}.{SYSTEM}.svc.{DOMAIN}:{REPORT_PORT}"] = (leader.ip, REPORT_PORT)
    eventually(cluster.holder, "a leader")
    standby = cluster.start_kpad(env=env)
    cluster.activator.link.redial(standby.report_url)

    app = cluster.service("shop").deploy_asleep()
    app.load(1)
    app.runs(1)
    app.load(0)
    app.sleeps()
    assert app.workload.probes and app.workload.service_scrapes
    assert select.select([proxy], [], [], 0)[0] == []


def test_the_api_server_is_reached_through_https_proxy(cluster):
    """To Go, though not to libcurl, `.kubernetes` stands only for names below that one."""
    cluster.network.tunnels[f"kubernetes:{cluster.plane.port}"] = (cluster.plane.host, cluster.plane.port)
    env = {"KUBERNETES_SERVICE_HOST": "kubernetes", "HTTPS_PROXY": cluster.network.url, "NO_PROXY": ".kubernetes"}
    cluster.start_kpad(env=env)
    cluster.service("shop").deploy(scaling(min_scale=2))
    assert cluster.network.requests[0].method == "CONNECT"
