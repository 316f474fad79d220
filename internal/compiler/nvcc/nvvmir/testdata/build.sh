#!/usr/bin/env bash
# Builds the samples with the toolkit that is first on PATH: bitcode, and cicc's PTX for it, of kernel.cu as it is and after edits.
# sm_80 goes through LLVM 7, and sm_120 through a recent one.
set -euo pipefail
cd "$(dirname "$0")"
nvvm=$(dirname "$(command -v nvcc)")/../nvvm
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# sample NAME FILE MODULE-ID EDIT
sample() {
  printf %s "$3" >"$work/id"
  { echo "# 1 \"$2\""; sed "$4" kernel.cu; } >"$work/k.ii"
  for arch in 80 120; do
    PWD=/proc/self/cwd "$nvvm/bin/cicc" -lgenfe --c++17 --gnu_version=120200 --orig_src_file_name "$2" --orig_src_path_name "$2" --m64 -tused \
      --nv_arch "compute_$arch" --generate-line-info --module_id_file_name "$work/id" "$work/k.ii" --emit-llvm-bc -o "$1$arch.bc"
    NVVMIR_LIBRARY_DIR=$nvvm/libdevice "$nvvm/bin/cicc" -libnvvm "-arch=compute_$arch" -generate-line-info "$1$arch.bc" -o "$1$arch.ptx"
  done
}
sample first k.cu _11111111_4_k_cu_11111111 ''
sample moved /é/k.cu _9abcdef0_4_k_cu_9abcdef0 's/^/\n  /'
sample changed k.cu _11111111_4_k_cu_11111111 's/\* 3/* 4/'
rm changed*.ptx
