#!/bin/sh
# Swaps the autoscaler of a running Knative Serving. It patches the Deployment, because `kubectl apply` would remove
# every field that an earlier apply had set and this one does not name.
set -eu

NAMESPACE=${SYSTEM_NAMESPACE:-knative-serving}
RBAC=$(dirname "$0")/base/rbac.yaml

usage() {
	cat <<END
Usage:
  swap.sh to-kpad [OPTION] IMAGE   run kpad from IMAGE in place of Knative's autoscaler, or upgrade kpad
  swap.sh to-stock [IMAGE]         go back to Knative's autoscaler; by default, to the image that to-kpad replaced

to-kpad stops if one of Istio's AuthorizationPolicies names the present ServiceAccount and not kpad's. Its options:
  --keep-account     leave the ServiceAccount as it is
  --change-account   change it, without looking at the policies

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

# Sets image, command, account, owners, stock_image, stock_account and kpad_image.
read_deployment() {
	container='.spec.template.spec.containers[?(@.name=="autoscaler")]'
	fields=$(kube get deployment autoscaler --output "jsonpath={$container.image}|{$container.command[0]}|\
{.spec.template.spec.serviceAccountName}|{.metadata.ownerReferences[*].kind}|\
{.metadata.annotations.kpad/stock-image}|{.metadata.annotations.kpad/stock-service-account}|\
{.metadata.annotations.kpad/image}")
	IFS='|' read -r image command account owners stock_image stock_account kpad_image <<END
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
	"" | [!A-Za-z0-9]* | *[!A-Za-z0-9._/:@-]*) die "\"$1\" is not an image, such as registry.example.com/kpad:0.3.0" ;;
	esac
}

# Someone may have set only the image, and a mirror may give the image another name.
runs_kpad() {
	case ${image##*/} in
	kpad*) true ;;
	*) [ "$account" = kpad ] || [ "$image" = "$kpad_image" ] ;;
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

# A policy names an account as the principal DOMAIN/ns/NAMESPACE/sa/NAME, which may begin with *, or as NAMESPACE/NAME.
naming() {
	printf '(/ns/%s/sa/|"\\*/?sa/|"%s/)%s"' "$NAMESPACE" "$NAMESPACE" "$1"
}

# In a mesh the account is the pod's identity, and pods that refuse the new one could not be scraped.
check_policies() {
	kind=authorizationpolicies.security.istio.io
	unread="cannot look for Istio's AuthorizationPolicies; choose --keep-account or --change-account"
	served=$(kube get customresourcedefinition $kind --ignore-not-found --output name) || die "$unread"
	[ -n "$served" ] || return 0
	policies=$(kube get $kind --all-namespaces \
		--output 'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {.spec}{"\n"}{end}') || die "$unread"
	names=$(printf '%s\n' "$policies" | grep -E "$(naming "${account:-default}")" | grep -Ev "$(naming kpad)" |
		cut -d ' ' -f 1 | paste -s -d ' ' -)
	[ -z "$names" ] || die "these AuthorizationPolicies name the ServiceAccount ${account:-default} and not kpad: $names." \
		"Add $NAMESPACE's account kpad beside it, or choose --keep-account or --change-account"
}

# Usage: to_kpad IMAGE [OPTION]
to_kpad() {
	check_image "$1"
	read_deployment
	[ -z "$command" ] || runs_kpad || die "the container sets the command $command, which kpad's image lacks; remove it"
	[ "$account" = kpad ] || [ -n "${2:-}" ] || check_policies
	if [ "$account" != kpad ] && [ "${2:-}" = --keep-account ]; then
		# Without its own account, only this record tells kpad's image from stock's.
		new_account=${account:-default} record="\"$1\""
	else
		new_account=kpad record=null
		manifests=$(sed "s/namespace: knative-serving/namespace: $NAMESPACE/" "$RBAC")
		printf '%s\n' "$manifests" | kube apply --filename -
		inherit_pull_secrets
	fi

	runs_kpad || stock_image=$image
	[ "$account" = kpad ] || stock_account=${account:-default}
	patch_deployment "$1" "$new_account" \
		"\"kpad/image\": $record, \"kpad/stock-image\": \"$stock_image\", \"kpad/stock-service-account\": \"$stock_account\""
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
		'"kpad/image": null, "kpad/stock-image": null, "kpad/stock-service-account": null'
}

case "${1:-} $#" in
"to-kpad 2") to_kpad "$2" ;;
"to-kpad 3")
	case $2 in
	--keep-account | --change-account) to_kpad "$3" "$2" ;;
	*) die "\"$2\" is neither --keep-account nor --change-account; the image comes last" ;;
	esac
	;;
"to-stock 1" | "to-stock 2") to_stock "${2:-}" ;;
"--help 1" | "-h 1") usage ;;
*)
	usage >&2
	exit 2
	;;
esac
