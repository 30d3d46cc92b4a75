#!/bin/sh
# Swaps the autoscaler of a running Knative Serving. It patches the Deployment, because `kubectl apply` would remove
# every field that an earlier apply had set and this one does not name.
set -eu

NAMESPACE=${SYSTEM_NAMESPACE:-knative-serving}
RBAC=$(dirname "$0")/base/rbac.yaml

usage() {
	cat <<END
Usage:
  swap.sh to-kpad IMAGE      run kpad from IMAGE in place of Knative's autoscaler, or upgrade kpad
  swap.sh to-stock [IMAGE]   go back to Knative's autoscaler; by default, to the image that to-kpad replaced

Both change the image and the ServiceAccount of the Deployment "autoscaler", and keep its other settings.
They use kubectl's current context, and the namespace \$SYSTEM_NAMESPACE or else knative-serving.
END
}

die() {
	echo "swap.sh: $*" >&2
	exit 1
}

kube() {
	kubectl --namespace "$NAMESPACE" "$@"
}

# Sets image, command, account, owners, stock_image and stock_account.
read_deployment() {
	container='.spec.template.spec.containers[?(@.name=="autoscaler")]'
	fields=$(kube get deployment autoscaler --output "jsonpath={$container.image}|{$container.command[0]}|\
{.spec.template.spec.serviceAccountName}|{.metadata.ownerReferences[*].kind}|\
{.metadata.annotations.kpad/stock-image}|{.metadata.annotations.kpad/stock-service-account}")
	IFS='|' read -r image command account owners stock_image stock_account <<END
$fields
END
	[ -n "$image" ] || die "the Deployment $NAMESPACE/autoscaler has no container named autoscaler"
	case $owners in
	*KnativeServing*) die "the Knative Operator owns this Deployment and would undo the change; see docs/install.md" ;;
	esac
}

# The image goes into JSON.
check_image() {
	case $1 in
	"" | [!A-Za-z0-9]* | *[!A-Za-z0-9._/:@-]*) die "\"$1\" is not an image, such as registry.example.com/kpad:0.2.0" ;;
	esac
}

# Someone may have set only the image, and a mirror may give the image another name.
runs_kpad() {
	case ${image##*/} in
	kpad*) true ;;
	*) [ "$account" = kpad ] ;;
	esac
}

# Usage: patch_deployment IMAGE ACCOUNT ANNOTATIONS   One write, so that no pod has one's image and the other's account.
patch_deployment() {
	kube patch deployment autoscaler --patch '{
		"metadata": {"annotations": {'"$3"'}},
		"spec": {"template": {"spec": {
			"serviceAccountName": "'"$2"'",
			"containers": [{"name": "autoscaler", "image": "'"$1"'"}]}}}}'
}

# Pods also get the pull secrets of their ServiceAccount.
inherit_pull_secrets() {
	inherited=$(kube get serviceaccount "${account:-default}" --ignore-not-found --output 'jsonpath={.imagePullSecrets}')
	own=$(kube get serviceaccount kpad --output 'jsonpath={.imagePullSecrets}')
	if [ -n "$inherited" ] && [ -z "$own" ]; then
		kube patch serviceaccount kpad --patch "{\"imagePullSecrets\": $inherited}"
	fi
}

to_kpad() {
	check_image "$1"
	read_deployment
	[ -z "$command" ] || runs_kpad || die "the container sets the command $command, which kpad's image lacks; remove it"
	manifests=$(sed "s/namespace: knative-serving/namespace: $NAMESPACE/" "$RBAC")
	printf '%s\n' "$manifests" | kube apply --filename -
	inherit_pull_secrets

	runs_kpad || stock_image=$image
	[ "$account" = kpad ] || stock_account=${account:-default}
	patch_deployment "$1" kpad "\"kpad/stock-image\": \"$stock_image\", \"kpad/stock-service-account\": \"$stock_account\""
}

to_stock() {
	read_deployment
	# After an upgrade of Knative, the recorded image is the older one.
	runs_kpad || stock_image=$image
	[ "$account" = kpad ] || stock_account=${account:-default}
	stock_image=${1:-$stock_image}
	[ -n "$stock_image" ] || die "no earlier image is recorded; name the autoscaler's image of your Knative release:" \
		"swap.sh to-stock IMAGE"
	check_image "$stock_image"
	patch_deployment "$stock_image" "${stock_account:-controller}" \
		'"kpad/stock-image": null, "kpad/stock-service-account": null'
}

case "${1:-} $#" in
"to-kpad 2") to_kpad "$2" ;;
"to-stock 1" | "to-stock 2") to_stock "${2:-}" ;;
"--help 1" | "-h 1") usage ;;
*)
	usage >&2
	exit 2
	;;
esac
