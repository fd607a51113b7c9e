#!/usr/bin/env bash
# Build with GCC's AddressSanitizer and UBSan, and run the tests, or those named.
source "$(dirname "$0")/common.sh"

sanitize="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
# Python's own flags would define signed overflow, and so hide it.
IMGOPS_DEBUG=1 CC=gcc CFLAGS="$sanitize -fno-wrapv" LDFLAGS="$sanitize" build_copy

sanitized() {
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc \
        PYTHONPATH="$PWD" python "$@"
}

sanitized -c "import imgops; assert imgops.info()['openmp'], 'the threads would go unchecked'"
sanitized -m pytest --capture=sys "$@"
