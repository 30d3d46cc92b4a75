# promtool test rules alerts_test.yaml
# test/e2e/test_alerts.py checks that a running kpad serves each of these series.
rule_files: [alerts.yaml]
tests:
  - name: a healthy pair of replicas raises nothing
    interval: 1m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 1x60}
      - {series: 'kpad_leases_held{pod="b"}', values: 0x60}
      - {series: 'kpad_api_errors_total{code="409"}', values: 0+50x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="0.05"}', values: 0+99x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="1"}', values: 0+100x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'kpad_failed_activations_total{reason="OOMKilled"}', values: 3x60}
      - {series: 'kpad_pods_missing{k8s_namespace_name="default"}', values: 0x30 3x5 0x25}
      - {series: 'kpad_scrapes_total{result="succeeded"}', values: 0+600x60}
      - {series: 'kpad_scrapes_total{result="failed"}', values: 0+30x60}
      - {series: 'kpad_reports_dropped_total{reason="unknown_revision"}', values: 0+5x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 0x60}
      - {series: 'kpad_api_errors_total{code="403"}', values: 0+2x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="0.05"}', values: 0+10x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="1"}', values: 0+100x60}
      - {series: 'kpad_wake_duration_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'kpad_failed_activations_total{reason="OOMKilled"}', values: 3x35 4x25}
      - {series: 'kpad_failed_activations_total{reason="QuotaExceeded"}', values: _x35 1x25}
      - {series: 'kpad_pods_missing{k8s_namespace_name="default"}', values: 0x20 3x40}
      - {series: 'kpad_scrapes_total{result="succeeded"}', values: 0+600x60}
      - {series: 'kpad_scrapes_total{result="failed"}', values: 0+300x60}
      - {series: 'kpad_reports_dropped_total{reason="malformed"}', values: 0+120x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="KpadHasNoLeader"}', value: 1}
          - {labels: '{alertname="KpadApiErrors"}', value: 1}
          - {labels: '{alertname="KpadWakesSlowly"}', value: 1}
          - {labels: '{alertname="KpadActivationFailed"}', value: 2}
          - {labels: '{alertname="KpadPodsMissing"}', value: 1}
          - {labels: '{alertname="KpadScrapesFailing"}', value: 1}
          - {labels: '{alertname="KpadDropsReports"}', value: 1}

  - name: a revision's trouble raises its alert once it has lasted
    interval: 5m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 1x60}
      - {series: 'kpad_wait_goal_missed{k8s_namespace_name="default"}', values: 1x60}
      - {series: 'kpad_scaling_limited{k8s_namespace_name="default"}', values: 1x60}
      - {series: 'kpad_signal_missing{signal="depth"}', values: 1x60}
      - {series: 'kpad_rollout_blocked{k8s_namespace_name="default"}', values: 1x60}
      - {series: 'kpad_pin_without_end{kn_service_name="pinned"}', values: 1x60}
      - {series: 'kpad_pin_without_end{kn_service_name="launch"}', values: 0x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 5m, exp_samples: []}
      - {expr: 'ALERTS{alertstate="firing",alertname="KpadPinWithoutEnd"}', eval_time: 3h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 250m
        exp_samples:
          - {labels: '{alertname="KpadWaitGoalMissed"}', value: 1}
          - {labels: '{alertname="KpadScalingLimited"}', value: 1}
          - {labels: '{alertname="KpadSignalMissing"}', value: 1}
          - {labels: '{alertname="KpadRolloutBlocked"}', value: 1}
          - {labels: '{alertname="KpadPinWithoutEnd"}', value: 1}

  - name: a kpad that has gone has no leader, but a handover is no alert
    interval: 1m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 1 1 0 1 1 stale}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 3m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="KpadHasNoLeader"}', value: 1}

  - name: stock is reported once it has stayed, and not as a missing leader
    interval: 1m
    input_series:
      # kpad runs for 20 minutes. Then stock takes its place.
      - {series: 'kpad_leases_held{pod="a"}', values: 1x20 stale}
      - {series: 'kpad_build_info{pod="a"}', values: 1x20 stale}
      - {series: 'target_info{pod="a", service_name="autoscaler"}', values: 1x20 stale}
      - {series: 'target_info{instance="stock", service_name="autoscaler"}', values: _x20 1x40}
      - {series: 'target_info{instance="other", service_name="activator"}', values: 1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 19m, exp_samples: []}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 28m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="KpadReplacedByStock"}', value: 1}

  - name: a dry run beside stock does not hide it
    interval: 1m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 0x20}
      - {series: 'kpad_build_info{pod="a"}', values: 1x20}
      - {series: 'target_info{instance="stock", service_name="autoscaler"}', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="KpadReplacedByStock"}', value: 1}

  - name: a pool that stays short is reported, and a bad key at once
    interval: 1m
    input_series:
      - {series: 'kpad_leases_held{pod="a"}', values: 1x40}
      - {series: 'kpad_pool_missing{pool="gpus"}', values: 2x10 0 2x28}
      - {series: 'kpad_pool_invalid_keys', values: 0x30 1x9}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="KpadPoolFull"}', value: 1}
          - {labels: '{alertname="KpadPoolInvalid"}', value: 1}
