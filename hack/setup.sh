#!/bin/sh
# Usage: setup.sh JOB...   Installs what is missing for these jobs: build, demo, prometheus, test, fuzz, lint, image.
# Debian's packages need root or sudo. Other programs go to ~/.cache/kpad/bin, which the Makefile puts on PATH.
set -eu

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/kpad"
PATH="$PATH:$CACHE/bin"

say() {
	echo "setup.sh: $*" >&2
}

die() {
	say "$*"
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "there is no sudo; run this as root, then try again: $*"
	fi
}

apt_update() {
	[ -n "${updated:-}" ] || as_root apt-get update -qq || say "apt-get update failed; going on with the lists that are there"
	updated=yes
}

install_packages() {
	missing=
	for package; do
		dpkg-query --show --showformat='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
			missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	say "installing$missing"
	apt_update
	# shellcheck disable=SC2086 # One word a package.
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing
}

# Installing Debian's prometheus would start a server now and at each boot, so only the programs are taken from it.
# Usage: unpack_program NAME [OPTION OF APT-GET]...
unpack_program() {
	have "$1" && return
	say "unpacking $1 into $CACHE/bin"
	apt_update
	mkdir -p "$CACHE/bin" "$CACHE/unpacked"
	(cd "$CACHE/unpacked" && apt-get download -qq "$@" && dpkg-deb --extract "$1"_*.deb . && rm "$1"_*.deb)
	ln -sf "$CACHE/unpacked/usr/bin/$1" "$CACHE/bin/$1"
}

# Debian builds Prometheus without its OTLP receiver. VictoriaMetrics has one as of Debian 13, whose build also runs on
# Debian 12. It comes from the system's mirror through lists of its own, so the system's sources stay as they are.
unpack_otlp_receiver() {
	have victoria-metrics && return
	apt_update
	# shellcheck disable=SC2016 # apt-get expands it.
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
	[ -n "$mirror" ] || die "apt-get has no mirror of Debian; put victoria-metrics 1.112 or later on PATH"
	lists="$CACHE/trixie"
	mkdir -p "$lists/lists/partial"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$lists/sources.list"
	set -- -o Dir::Etc::SourceList="$lists/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$lists/lists" \
		-o Dir::Cache="$lists"
	apt-get update -qq "$@"
	unpack_program victoria-metrics "$@"
	rm -rf "$lists"
}

install_ruff() {
	have ruff && return
	conda=$(command -v micromamba || command -v conda) || die "Debian has no ruff; put ruff, micromamba or conda on PATH"
	say "installing ruff from conda-forge into $CACHE/bin"
	rm -rf "$CACHE/ruff"
	"$conda" create --yes --quiet --prefix "$CACHE/ruff" --override-channels --channel conda-forge ruff
	mkdir -p "$CACHE/bin"
	ln -sf "$CACHE/ruff/bin/ruff" "$CACHE/bin/ruff"
}

BUILD="gcc make libc6-dev libcurl4-openssl-dev libcjson-dev libyaml-dev libssl-dev libev-dev libwslay-dev
	libhttp-parser-dev libprotobuf-c-dev protobuf-c-compiler uthash-dev libcsv-dev libglib2.0-dev pkgconf"
DEMO="python3 python3-aiohttp python3-yaml openssl curl ca-certificates tzdata"
TEST="libcmocka-dev python3-pytest python3-pytest-xdist python3-prometheus-client faketime"
FUZZ="clang libclang-rt-dev"
LINT="clang-format clang-tidy shellcheck mypy python3-typeshed"

packages=$BUILD
for job; do
	case $job in
	build | prometheus) ;;
	demo) packages="$packages $DEMO" ;;
	test) packages="$packages $DEMO $TEST" ;;
	fuzz) packages="$packages $FUZZ" ;;
	lint) packages="$packages $DEMO $TEST $LINT" ;;
	image) packages="$packages buildah" ;;
	*) die "unknown job \"$job\"; the jobs are build, demo, test, fuzz, lint and image" ;;
	esac
done

if ! have apt-get; then
	say "this system has no apt-get, so nothing is installed. Debian's names for what is needed: $packages"
	exit 0
fi
# shellcheck disable=SC2086 # One word a package.
install_packages $packages

for job; do
	case $job in
	demo | test) "$(dirname "$0")/control-plane.sh" >/dev/null ;;
	prometheus) unpack_program prometheus ;;
	lint) install_ruff ;;
	esac
	if [ "$job" = test ]; then
		unpack_program prometheus
		# Debian 13 has it in a package of its own.
		[ ! -x "$CACHE/unpacked/usr/bin/promtool" ] || ln -sf "$CACHE/unpacked/usr/bin/promtool" "$CACHE/bin"
		unpack_program promtool
		unpack_otlp_receiver
	fi
done
