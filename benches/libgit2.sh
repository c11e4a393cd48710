#!/bin/sh
# Leaves libgit2 in ./libgit2, from its crate, with a build configured as -O2 -g.
set -eu
[ -d libgit2 ] && exit
cargo new --quiet --vcs none --lib fetch
(cd fetch && cargo add --quiet libgit2-sys@=0.19.0 && cargo vendor --quiet)
mv fetch/vendor/libgit2-sys/libgit2 .
cmake -S libgit2 -B libgit2/build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_BUILD_TYPE=RelWithDebInfo -DBUILD_TESTS=OFF -DBUILD_CLI=OFF -DUSE_BUNDLED_ZLIB=ON \
    -DUSE_HTTPS=OFF -DUSE_SSH=OFF -DUSE_AUTH_NTLM=OFF -DUSE_AUTH_NEGOTIATE=OFF -DUSE_REGEX=builtin
