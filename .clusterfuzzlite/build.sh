#!/usr/bin/env bash
# Builds every target by OSS-Fuzz's contract, which ClusterFuzzLite shares: it takes CC, CXX, CFLAGS,
# CXXFLAGS and LIB_FUZZING_ENGINE, works in WORK, and leaves in OUT all that a run needs.
set -euo pipefail
# The image keeps this script apart from the sources, and runs it in their folder.
root=$PWD
build=$WORK/plugwire

# Targets run in an image without our packages, so their libraries go along. RPATH, unlike RUNPATH,
# also serves the libraries that those need.
# shellcheck disable=SC2016
cmake -S "$root" -B "$build" -G Ninja \
    -DCMAKE_C_COMPILER="$CC" -DCMAKE_C_FLAGS="$CFLAGS" \
    -DCMAKE_CXX_COMPILER="$CXX" -DCMAKE_CXX_FLAGS="$CXXFLAGS" \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed,--disable-new-dtags -DCMAKE_BUILD_RPATH='$ORIGIN/lib' \
    -DPLUGWIRE_FUZZ_ENGINE="$LIB_FUZZING_ENGINE"
# The build runs plugwirec, and the leak checker cannot work in every container.
ASAN_OPTIONS=detect_leaks=0 cmake --build "$build" --target fuzzers

mkdir -p "$OUT/lib"
for dictionary in "$build"/fuzzers/*.dict; do
    target=${dictionary%.dict}
    name=${target##*/}
    cp "$target" "$dictionary" "$OUT/"
    printf '[libfuzzer]\nmax_len = 4096\n' >"$OUT/$name.options"
    seeds=("${target}_seeds"/*)
    [ ! -d "$root/fuzz/regressions/$name" ] || seeds+=("$root/fuzz/regressions/$name"/*)
    python3 -m zipfile -c "$OUT/${name}_seed_corpus.zip" "${seeds[@]}"
    ldd "$target" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|gcc_s)\.so/ { print $3 }' |
        xargs -r cp -L -t "$OUT/lib"
done
