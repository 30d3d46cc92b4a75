#!/bin/sh
# Usage: image-root.sh BINARY ROOT   Fills ROOT with the image's file system, from the Debian system that it runs on.
set -eu

binary=$1 root=$2

# Copies a file to its place under ROOT, and what it points to if it is a link.
take() {
	path=$(realpath "$(dirname "$1")")/$(basename "$1")
	mkdir -p "$root${path%/*}"
	cp --archive "$path" "$root${path%/*}"
	[ ! -L "$path" ] || take "$(realpath "$path")"
}

# Scanners read each package's record from status.d, as in distroless images.
record_package() {
	dpkg-query --status "$1" >"$root/var/lib/dpkg/status.d/$1"
	install -D --mode=644 "/usr/share/doc/$1/copyright" "$root/usr/share/doc/$1/copyright"
}

# The packages that hold a path. Debian 12 lists some under /lib that are in /usr/lib.
owners() {
	dpkg-query --search "*$(realpath "$1" | sed 's|^/usr||')" | grep -v ^diversion | cut -d: -f1 | tr -d ,
}

install -D "$binary" "$root/usr/bin/kpad"
mkdir -p "$root/etc" "$root/var/lib/dpkg/status.d"
for link in /lib /lib64; do
	[ ! -L $link ] || cp --archive $link "$root"
done

# glibc loads libgcc_s by itself, for the backtrace of a crash.
libraries="$(ldd "$binary" | grep -o '/[^ ]*') $(gcc -print-file-name=libgcc_s.so.1)"
# It loads a module for iconv too, to read files in UTF-16.
gconv=$(dirname "$(gcc -print-file-name=gconv/UTF-16.so)")
libraries="$libraries $gconv/UTF-16.so $gconv/gconv-modules $gconv/gconv-modules.cache"
packages="base-files ca-certificates $(owners /usr/share/zoneinfo)"
for library in $libraries; do
	take "$library"
	packages="$packages $(owners "$library")"
done
for file in /etc/os-release /etc/debian_version /etc/ssl/certs/ca-certificates.crt /usr/share/zoneinfo; do
	take "$file"
done
rm -rf "$root/usr/share/zoneinfo/right" "$root/usr/share/zoneinfo/localtime"
for package in $packages; do
	record_package "$package"
done

echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
