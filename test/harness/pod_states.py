"""The statuses that a kubelet gives to pods that run, start or fail. No I/O."""

import enum

from harness.kube import Json, dig
from harness.objects import condition, timestamp, with_conditions

CRASH_EXIT_CODE = 42


class Failure(enum.Enum):
    """Why a pod is not ready."""

    STARTING = enum.auto()
    IMAGE_PULL = enum.auto()
    INVALID_IMAGE = enum.auto()  # Unlike a failed pull, it counts at once.
    CRASH_LOOP = enum.auto()
    OUT_OF_MEMORY = enum.auto()
    BAD_CONFIG = enum.auto()
    UNSCHEDULABLE = enum.auto()
    NOT_READY = enum.auto()
    QUOTA = enum.auto()  # The pod is never created, and the Deployment says why.


def waiting(reason: str, message: str = "") -> Json:
    return {"state": {"waiting": {"reason": reason, "message": message}}}


def crashed(reason: str, exit_code: int) -> Json:
    last = {"lastState": {"terminated": {"reason": reason, "exitCode": exit_code}}, "restartCount": 3}
    return waiting("CrashLoopBackOff", "back-off 40s restarting failed container") | last


def pod_status(pod: Json, ip: str, failure: Failure | None = None) -> Json:
    """A merge patch for the pod's status."""
    if failure is Failure.UNSCHEDULABLE:
        unplaced = condition("PodScheduled", False, "Unschedulable", "0/3 nodes are available: 3 Insufficient cpu.")
        return {"phase": "Pending", "conditions": with_conditions(None, [unplaced]), "containerStatuses": None}

    started = dig(pod, "status", "startTime") or timestamp()
    app, sidecar = (
        {
            "name": each["name"],
            "image": each["image"],
            "ready": not failure,
            "state": {"running": {"startedAt": started}},
        }
        for each in pod["spec"]["containers"]
    )
    never_ran = {
        Failure.STARTING: waiting("ContainerCreating"),
        Failure.IMAGE_PULL: waiting("ImagePullBackOff", f'Back-off pulling image "{app["image"]}"'),
        Failure.INVALID_IMAGE: waiting("InvalidImageName", f'cannot parse image name "{app["image"]}"'),
        Failure.BAD_CONFIG: waiting("CreateContainerConfigError", 'secret "database" not found'),
    }
    ran = {Failure.CRASH_LOOP: crashed("Error", CRASH_EXIT_CODE), Failure.OUT_OF_MEMORY: crashed("OOMKilled", 137)}
    if failure:
        app |= (never_ran | ran).get(failure, {})
    ready = condition("Ready", not failure, "ContainersNotReady" if failure else "")
    return {
        "phase": "Pending" if failure in never_ran else "Running",
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "startTime": started,
        "conditions": with_conditions(pod, [condition("PodScheduled", True), ready]),
        "containerStatuses": [app, sidecar],
    }
