"""Small CRDs for Knative's kinds. What an autoscaler writes is required and pruned as in the real ones."""

from harness.kube import CRD, METRIC, POD_AUTOSCALER, REVISION, ROUTE, SERVICE, SKS, Json, Kind

STRING = {"type": "string"}
INT32 = {"type": "integer", "format": "int32"}
INT64 = {"type": "integer", "format": "int64"}
ANY = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
ANY_LIST = {"type": "array", "items": ANY}


def record(required: Json, **optional: Json) -> Json:
    return {"type": "object", "required": list(required), "properties": required | optional}


def status(required: Json, **optional: Json) -> Json:
    details = dict.fromkeys(("reason", "message", "severity", "lastTransitionTime"), STRING)
    conditions = {"type": "array", "items": record({"type": STRING, "status": STRING}, **details)}
    annotations = {"type": "object", "additionalProperties": STRING}
    return record(required, observedGeneration=INT64, conditions=conditions, annotations=annotations, **optional)


REFERENCE = record({}, apiVersion=STRING, kind=STRING, name=STRING)

SPEC_AND_STATUS = {
    SERVICE: (ANY, status({}, latestCreatedRevisionName=STRING, latestReadyRevisionName=STRING, traffic=ANY_LIST)),
    ROUTE: (ANY, status({}, traffic=ANY_LIST)),
    REVISION: (record({"containers": ANY_LIST}) | ANY, status({}, actualReplicas=INT32, desiredReplicas=INT32)),
    POD_AUTOSCALER: (
        record({"protocolType": STRING, "scaleTargetRef": REFERENCE}, containerConcurrency=INT64, reachability=STRING),
        status({"serviceName": STRING, "metricsServiceName": STRING}, actualScale=INT32, desiredScale=INT32),
    ),
    METRIC: (record({"stableWindow": INT64, "panicWindow": INT64, "scrapeTarget": STRING}), status({})),
    SKS: (
        record({"objectRef": REFERENCE, "protocolType": STRING}, mode=STRING, numActivators=INT32),
        status({}, serviceName=STRING, privateServiceName=STRING),
    ),
}


def definition(kind: Kind) -> Json:
    group, version = kind.api_version.split("/")
    spec, state = SPEC_AND_STATUS.get(kind, (ANY, ANY))
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": record({}, spec=spec, status=state)},
    }
    names = {"kind": kind.name, "plural": kind.plural, "shortNames": ["ksvc"] if kind.name == "Service" else []}
    return CRD.new(
        f"{kind.plural}.{group}", spec={"group": group, "scope": "Namespaced", "names": names, "versions": [served]}
    )
