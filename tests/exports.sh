#!/bin/sh
# The shared library exports the functions marked TXS_API or TXS_PRIVATE and nothing else,
# and every global name in the static library has the library's prefix.
set -eu
: "${srcdir:?run this through make check}"
[ -f .libs/libtexelstore.so ] || exit 77

# Headers whose functions this build does not have.
set --
grep -q '^#define HAVE_CUDA' config.h || set -- "$@" --exclude=gpu.h
declared=$(cd "$srcdir" && grep -h "$@" '^TXS_' include/texelstore.h include/texelstore/view.h \
    codecs/*.h src/*.h src/cuda/*.h src/host/*.h |
    sed -n -E 's/^TXS_(API|PRIVATE) [^(]*(txs_[a-z0-9_]*)\(.*/\2/p' | sort)
exported=$(nm -D --defined-only .libs/libtexelstore.so |
    awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)
if [ -z "$declared" ] || [ "$declared" != "$exported" ]; then
    echo "declared or exported, but not both:"
    printf '%s\n' "$declared" "$exported" | sort | uniq -u
    exit 1
fi

[ -f .libs/libtexelstore.a ] || exit 0
# Names that begin with two underscores are the compiler's, and NVTX's header defines its own.
nm -g --defined-only .libs/libtexelstore.a |
    awk 'NF == 3 && $3 !~ /^(txs_|__|nvtx|InitializeInjectionNvtx)/ { print "no prefix:", $3; bad = 1 } END { exit bad }'
