/* The labels, annotations, reasons and conditions that kpad reads and writes. */
#pragma once

#define LABEL_REVISION "serving.knative.dev/revision"
#define LABEL_REVISION_UID "serving.knative.dev/revisionUID"
#define ANNOTATION_DEMAND "autoscaling.knative.dev/demand"
#define ANNOTATION_ORDERED "autoscaling.knative.dev/ordered"
#define ANNOTATION_REASON "autoscaling.knative.dev/reason"
#define ANNOTATION_SUMMARY "autoscaling.knative.dev/summary"
#define ANNOTATION_DELETION_COST "controller.kubernetes.io/pod-deletion-cost"
#define ANNOTATION_OWN_COST "autoscaling.knative.dev/deletion-cost"
#define REASON_NO_TRAFFIC "NoTraffic"
#define REASON_POOL_FULL "PoolFull"
#define MESSAGE_NO_TRAFFIC "The target is not receiving traffic."

#define CONDITION_READY "Ready"
#define CONDITION_ACTIVE "Active"
#define CONDITION_INITIALIZED "ScaleTargetInitialized"
#define CONDITION_SKS_READY "SKSReady"
#define CONDITION_ACTIVATOR_IN_PATH "ActivatorEndpointsPopulated"
/* kpad's own. */
#define CONDITION_ACTIVATION_HEALTHY "ActivationHealthy"
#define CONDITION_PODS_SCRAPABLE "PodsScrapable"
#define CONDITION_SIGNALS_AVAILABLE "SignalsAvailable"
#define CONDITION_STANDBY_READY "StandbyReady"
#define CONDITION_SCALE_PINNED "ScalePinned"
#define CONDITION_WAIT_GOAL_MET "WaitGoalMet"
#define CONDITION_PODS_AVAILABLE "PodsAvailable"
#define CONDITION_SCALING_LIMITED "ScalingLimited"
