#!/bin/sh
# Prints a folder that holds etcd, kube-apiserver and kubectl, and installs them under ~/.cache/kpad if need be.
set -eu

PROGRAMS="etcd kube-apiserver kubectl"
CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/kpad"

# The Kubernetes project's bundle of the three programs. The checksums are those of envtest-releases.yaml in the
# same repository.
RELEASE=envtest-v1.34.1
RELEASES=https://github.com/kubernetes-sigs/controller-tools/releases/download
SHA512_AMD64=c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd
SHA512_ARM64=bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903

say() {
	echo "control-plane.sh: $*" >&2
}

die() {
	say "$*"
	say "to use your own, put $PROGRAMS on PATH, or in the folder that KUBEBUILDER_ASSETS names"
	exit 1
}

# Prints the folder and ends the script, if all the programs are in it.
offer() {
	for program in $PROGRAMS; do
		[ -x "$1/$program" ] || return 0
	done
	(cd "$1" && pwd)
	exit 0
}

# The programs on PATH may be in several folders, so they are linked into one.
offer_path() {
	for program in $PROGRAMS; do
		command -v "$program" >/dev/null || return 0
	done
	mkdir -p "$CACHE/path"
	for program in $PROGRAMS; do
		found=$(command -v "$program")
		[ "$found" = "$CACHE/path/$program" ] || ln -sf "$found" "$CACHE/path/$program"
	done
	offer "$CACHE/path"
}

install_with_conda() {
	conda=$(command -v micromamba || command -v conda) || return 0
	say "installing $PROGRAMS from conda-forge into $CACHE/conda"
	rm -rf "$CACHE/conda"
	"$conda" create --yes --quiet --prefix "$CACHE/conda" --override-channels --channel conda-forge \
		kubernetes-server kubernetes-client etcd >&2 || {
		say "$conda failed; trying the release download"
		rm -rf "$CACHE/conda"
	}
}

install_release() {
	case "$(uname -sm)" in
	"Linux x86_64") archive=$RELEASE-linux-amd64.tar.gz checksum=$SHA512_AMD64 ;;
	"Linux aarch64") archive=$RELEASE-linux-arm64.tar.gz checksum=$SHA512_ARM64 ;;
	*) die "no checksum is pinned for $(uname -sm)" ;;
	esac
	download=$(mktemp -d "$CACHE/download.XXXXXX")
	trap 'rm -rf "$download"' EXIT
	say "downloading $RELEASES/$RELEASE/$archive"
	curl --fail --silent --show-error --location --proto '=https' --connect-timeout 20 --max-time 900 --retry 2 \
		--output "$download/$archive" "$RELEASES/$RELEASE/$archive" || die "the download failed"
	echo "$checksum  $download/$archive" | sha512sum --check --status ||
		die "refusing $archive: its SHA-512 is not the pinned one"
	tar -xzf "$download/$archive" -C "$download" --no-same-owner
	rm -rf "${CACHE:?}/$RELEASE"
	mv "$download/controller-tools/envtest" "$CACHE/$RELEASE"
}

[ -z "${KUBEBUILDER_ASSETS:-}" ] || offer "$KUBEBUILDER_ASSETS"

# Parallel test workers all ask at once; one installs, and the others wait for it.
mkdir -p "$CACHE"
exec 9>"$CACHE/lock"
flock 9

offer_path
offer "$CACHE/conda/bin"
offer "$CACHE/$RELEASE"
install_with_conda
offer "$CACHE/conda/bin"
install_release
offer "$CACHE/$RELEASE"
die "$archive does not hold $PROGRAMS"
