#include "advise/naming.h"

const struct naming NAMINGS[NAMING_COUNT] = {
    {
        .namespace = "k8s_namespace_name",
        .service = "kn_service_name",
        .configuration = "kn_configuration_name",
        .revision = "kn_revision_name",
        .gauges =
            {
                [COLUMN_READY] = "kn_revision_pods_count",
                [COLUMN_NOT_READY] = "kn_revision_pods_not_ready_count",
                [COLUMN_TERMINATING] = "kn_revision_pods_terminating_count",
                [COLUMN_CONCURRENCY_STABLE] = "kn_revision_concurrency_stable",
                [COLUMN_CONCURRENCY_PANIC] = "kn_revision_concurrency_panic",
                [COLUMN_RPS_STABLE] = "kn_revision_rps_stable_per_second",
                [COLUMN_RPS_PANIC] = "kn_revision_rps_panic_per_second",
            },
        .concurrency_target = "kn_revision_concurrency_target",
        .rps_target = "kn_revision_rps_target_per_second",
        .activator = {"http_server_request_duration_seconds_count",
                      "http_server_request_duration_seconds_sum"},
        .queue_proxy = {"kn_serving_invocation_duration_seconds_count",
                        "kn_serving_invocation_duration_seconds_sum"},
        .seconds_a_unit = 1,
    },
    {
        .namespace = "namespace_name",
        .service = "service_name",
        .configuration = "configuration_name",
        .revision = "revision_name",
        .gauges =
            {
                [COLUMN_READY] = "autoscaler_actual_pods",
                [COLUMN_NOT_READY] = "autoscaler_not_ready_pods",
                [COLUMN_TERMINATING] = "autoscaler_terminating_pods",
                [COLUMN_CONCURRENCY_STABLE] = "autoscaler_stable_request_concurrency",
                [COLUMN_CONCURRENCY_PANIC] = "autoscaler_panic_request_concurrency",
                [COLUMN_RPS_STABLE] = "autoscaler_stable_requests_per_second",
                [COLUMN_RPS_PANIC] = "autoscaler_panic_requests_per_second",
            },
        .concurrency_target = "autoscaler_target_concurrency_per_pod",
        .rps_target = "autoscaler_target_requests_per_second",
        .activator = {"activator_request_latencies_count", "activator_request_latencies_sum"},
        .queue_proxy = {"revision_app_request_latencies_count", "revision_app_request_latencies_sum"},
        .seconds_a_unit = 0.001,
    },
};
