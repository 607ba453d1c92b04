#!/bin/bash
# Builds the fuzz targets for OSS-Fuzz or ClusterFuzzLite, from the repository's root.
set -euo pipefail

# The machines that run the targets have none of our libraries, so those are linked statically.
make -j"$(nproc)" BUILD="$WORK" CC="$CC" CFLAGS="$CFLAGS" FUZZ_LINK="$CXX $CXXFLAGS" \
    LIB_FUZZING_ENGINE="$LIB_FUZZING_ENGINE" LIBS='-l:libdeflate.a -l:libzstd.a -l:libz.a' seeds fuzzers

for target in "$WORK"/fuzzers/*; do
    name=$(basename "$target")
    cp "$target" "$OUT/"
    cp corpus/trace.dict "$OUT/$name.dict"
    printf '[libfuzzer]\nmax_len = 4096\n' > "$OUT/$name.options"
    python3 -m zipfile -c "$OUT/${name}_seed_corpus.zip" "$WORK"/seeds/*
done
