#!/usr/bin/env bash
# Builds each self-checking program here with plain clang and with twincc. FOLDER then needs
# nothing but an NVIDIA driver: copy it to a machine that has a GPU, and start run.sh in it.
#
#   test/gpu/build.sh FOLDER [PROGRAM...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
. "$root/.toolchain/cuda.sh"
. "$root/.toolchain/clang.sh"
mkdir -p "$1"
cd "$1"
shift

libraries=$(dirname "$(find -L "$CUDA_PATH"/lib* -maxdepth 2 -name libcudart_static.a | head -n 1)")
targets=()
for arch in ${GPU_ARCHS:-sm_75 sm_80 sm_90}; do targets+=("--offload-arch=$arch"); done

# directive NAME SOURCE prints the value of one of a case's directives.
directive() { sed -n "s|^// $1: ||p" "$2"; }

# build SOURCE PROGRAM COMPILER...
build() {
  local source=$1 program=$2 flags copies copy objects=()
  shift 2
  read -ra flags <<<"$(directive flags "$source")"
  flags+=("$CUDA_FLAGS" "${targets[@]}" -std=c++17 -O2)
  copies=$(directive copies "$source")
  for copy in $(seq "${copies:-1}"); do
    objects+=("objects/$program.$copy.o")
    "$@" "${flags[@]}" "-I$root/internal/testkit/oracle/runtime" -c "$source" -o "${objects[-1]}" || return
  done
  "$@" "${flags[@]}" --offload-link "${objects[@]}" objects/main.o -o "$program" \
    -static-libstdc++ -static-libgcc "-L$libraries" -lcudart_static -ldl -lrt -pthread
}

sources=()
for name; do sources+=("$here/$name.cu"); done
[ $# -gt 0 ] || sources=("$here"/*.cu)

rm -f ./*.twincc ./*.clang ./*.clang.log
mkdir -p objects
clang++ -O2 "-I$CUDA_PATH/include" -c "$here/main.cc" -o objects/main.o
for source in "${sources[@]}"; do
  name=$(basename "$source" .cu)
  echo "building $name"
  build "$source" "$name.twincc" twincc clang++
  # Plain clang cannot build them all, which is a result too.
  build "$source" "$name.clang" clang++ -fno-crash-diagnostics 2>"$name.clang.log" || true
done
rm -r objects
cp "$here/run.sh" .
