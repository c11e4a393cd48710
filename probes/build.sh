#!/bin/sh
# Builds the probe for {{ triple }}. On that machine:
#
#     sh build.sh && ./probe > probe.out
#
# Then, anywhere: layoutprobe import probe.out
# CC picks the compiler, which must be a {{ family }}.
set -e
cd "$(dirname "$0")"
compiler=${CC:-{{ family }}}

$compiler {{ flags }} -c {{ source }} -o probe.o
{% if !is_inert -%}
# The source has start-up code or global symbols. None of it may run, or stand in for the C library's.
objcopy=${OBJCOPY:-$($compiler -print-prog-name=objcopy)}
$objcopy --wildcard -R '.init*' -R '.fini*' -R '.preinit_array*' -R '.ctors*' -R '.dtors*' -R '.CRT*' \
    --keep-global-symbol='*layoutprobe_*' --keep-global-symbol='__x86.get_pc_thunk*' probe.o
{% endif -%}
$compiler {{ runtime_flags }} -c -x c runtime.c -o runtime.o
$compiler {{ link_flags }} probe.o runtime.o -o probe $LDFLAGS
