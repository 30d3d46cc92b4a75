# Edit alerts.yaml, not the spec below: `make format` copies it here.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: kpad
spec:
  groups:
    - name: kpad
      rules:
        - alert: KpadReplacedByStock
          # Both autoscalers serve target_info, even with no revisions. Only kpad serves kpad_build_info.
          expr: count(target_info{service_name="autoscaler"} unless on (job, instance) kpad_build_info)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Knative's own autoscaler is running, and ignores kpad's settings. Did an upgrade of Knative undo the swap?
        - alert: KpadHasNoLeader
          # While Knative's own autoscaler runs, revisions still scale.
          expr: |
            (sum(kpad_leases_held) == 0 or absent(kpad_leases_held))
            unless on () (target_info{service_name="autoscaler"} unless on (job, instance) kpad_build_info)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica of kpad holds a Lease, so nothing scales and sleeping revisions cannot wake.
        - alert: KpadApiErrors
          # Conflicts, deleted objects and expired watches are routine.
          expr: sum by (code) (rate(kpad_api_errors_total{code!~"404|409|410"}[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: kpad's requests to the API server keep failing with code {{ $labels.code }}. Its log names them.
        - alert: KpadWakesSlowly
          expr: histogram_quantile(0.9, sum by (le) (rate(kpad_wake_duration_seconds_bucket[10m]))) > 0.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: One wake-up in ten waits over half a second for its scale to be written. Check the API server.
        - alert: KpadActivationFailed
          # A series may first appear with its first failure, and increase() cannot see that one.
          expr: |
            sum by (reason) (
              increase(kpad_failed_activations_total[15m]) > 0
              or (kpad_failed_activations_total > 0 unless kpad_failed_activations_total offset 15m)
            )
          labels: {severity: warning}
          annotations:
            summary: A revision could not wake ({{ $labels.reason }}). Its ActivationHealthy condition has the detail.
        - alert: KpadPodsMissing
          # The reason is left out, so that a change of it does not restart the wait.
          expr: max by (k8s_namespace_name, kn_revision_name) (kpad_pods_missing) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} lacks {{ $value }} of its pods.
              The PodsAvailable condition of its PodAutoscaler says why.
        - alert: KpadWaitGoalMissed
          expr: max by (k8s_namespace_name, kn_revision_name) (kpad_wait_goal_missed) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} misses its wait goal.
              The WaitGoalMet condition of its PodAutoscaler says why.
        - alert: KpadScalingLimited
          expr: max by (k8s_namespace_name, kn_revision_name) (kpad_scaling_limited) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} needs more pods than its maximum allows.
              The ScalingLimited condition of its PodAutoscaler names the maximum.
        - alert: KpadSignalMissing
          expr: max by (k8s_namespace_name, kn_revision_name, signal) (kpad_signal_missing) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: >-
              No pod of {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} has a value for {{ $labels.signal }},
              so none is removed. The SignalsAvailable condition of its PodAutoscaler says why.
        - alert: KpadRolloutBlocked
          expr: max by (k8s_namespace_name, kn_revision_name) (kpad_rollout_blocked) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} is not being deployed, because its rollout is blocked.
              kpad explain says what would do.
        - alert: KpadPinWithoutEnd
          # By Service, so that a new revision does not restart the wait.
          expr: max by (k8s_namespace_name, kn_service_name) (kpad_pin_without_end) > 0
          for: 4h
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ $labels.k8s_namespace_name }}/{{ $labels.kn_service_name }} has been pinned for hours, and does not follow its load.
              Remove service-pinned-scale, or give it an end with until.
        - alert: KpadPoolFull
          expr: max by (pool) (kpad_pool_missing) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Pool {{ $labels.pool }} is {{ $value }} short of what its members need. `kpad explain --pool` says who waits.
        - alert: KpadPoolInvalid
          expr: max(kpad_pool_invalid_keys) > 0
          labels: {severity: warning}
          annotations:
            summary: A pool's key in config-autoscaler is not valid, and a restart of kpad would drop it. The log names it.
        - alert: KpadScrapesFailing
          expr: sum(rate(kpad_scrapes_total{result!="succeeded"}[5m])) / sum(rate(kpad_scrapes_total[5m])) > 0.2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over a fifth of kpad's scrapes fail. Check that it can reach port 9090 of the revisions' pods.
        - alert: KpadDropsReports
          expr: sum by (reason) (rate(kpad_reports_dropped_total[5m])) > 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: kpad keeps dropping activators' reports ({{ $labels.reason }}), so it may see too little load.
