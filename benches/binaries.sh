#!/bin/sh
# Makes `binaries/NAME` in the current folder, for NAME among python, glibc, librados and vmlinux: a link to
# the largest file with debug info in its Debian package. LAYOUTPROBE_BENCH_BINARIES names a folder that
# already has those names. If the package cannot be had, nothing is made.
set -eu
name=$1
mkdir -p binaries
if [ -n "${LAYOUTPROBE_BENCH_BINARIES:-}" ]; then
    ln -sf "$LAYOUTPROBE_BENCH_BINARIES/$name" binaries/
    exit
fi
case $name in
    python) package=python3.11-dbg ;;
    glibc) package=libc6-dbg ;;
    librados) package=librados2-dbg ;;
    vmlinux) package=$(apt-cache depends linux-image-cloud-amd64-dbg | awk '/Depends/ { print $2; exit }') ;;
esac
cd binaries
apt-get download "$package" || exit 0
dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --exclude '*.ko' --one-top-level="$name.files"
rm "$package"_*.deb
ln -sf "$(find "$name.files" -type f -printf '%s %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2)" "$name"
