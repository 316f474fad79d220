#!/usr/bin/env bash
# Finds or installs the tools that the tests, the demo and the benchmarks use.
#
#   scripts/toolchain.sh NAME...
#
# Each NAME is a setup_NAME function below. It leaves .toolchain/NAME.sh, which
# puts the tool into the environment of a shell that sources it. A tool that is
# already on the machine is used; otherwise a pinned one is installed under
# .toolchain/NAME. Nothing needs root. Delete NAME.sh to look again.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)/.toolchain

fail() {
  echo "toolchain: $*" >&2
  exit 1
}

# quote prints its argument as one word for a POSIX shell.
quote() { printf "'%s'" "${1//\'/\'\\\'\'}"; }

# set_variable KEY VALUE and add_path DIR write to the NAME.sh being made.
set_variable() { echo "export $1=$(quote "$2")" >>"$script"; }
add_path() { echo "export PATH=$(quote "$1"):\"\$PATH\"" >>"$script"; }

# set_flags KEY FLAG... sets KEY to a response file, so that the flags stay one
# word whatever the paths hold.
set_flags() {
  local key=$1 flag
  shift
  for flag; do echo "\"$(sed 's/["\\]/\\&/g' <<<"$flag")\""; done >"$prefix.rsp"
  set_variable "$key" "@$prefix.rsp"
}

# install_packages [--no-deps] SPEC... creates $prefix from conda-forge.
install_packages() {
  local manager
  manager=$(type -P micromamba mamba conda | head -n 1) || true
  [ -n "$manager" ] || fail "$name is not on this machine. Install micromamba" \
    "(https://mamba.readthedocs.io), and this script will fetch the rest."
  echo "toolchain: installing $name into $prefix" >&2
  rm -rf "$prefix"
  "$manager" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
    fail "cannot install $* from conda-forge"
}

# has_tools DIR TOOL... succeeds if DIR holds every TOOL.
has_tools() {
  local dir=$1 tool
  shift
  for tool; do [ -x "$dir/$tool" ] || return 1; done
}

# homes PROGRAM... prints the folder that each copy on PATH really lives in.
homes() {
  local path
  type -aP "$@" | while read -r path; do dirname "$(readlink -f "$path")"; done
}

use_clang() {
  local major=$1 dir
  while read -r dir; do
    if has_tools "$dir" clang++ ld.lld clang-offload-bundler clang-linker-wrapper llvm-objdump &&
      [[ $("$dir/clang++" -dumpversion) == "$major".* ]]; then
      add_path "$dir"
      return
    fi
  done < <(homes clang++ "clang++-$major")
  install_packages "clangxx=$major" "clang-tools=$major" "lld=$major" "llvm-tools=$major"
  add_path "$prefix/bin"
}

# cuda_root DIR prints what --cuda-path wants: conda keeps the headers a level down.
cuda_root() {
  if [ -d "$1/include/crt" ]; then echo "$1"; else echo "$1/targets/$(uname -m)-linux"; fi
}

use_cuda() {
  local version=$1 dir home=
  while read -r dir; do
    # Clang's CUDA header includes one of cuRAND's.
    if has_tools "$dir" nvcc ptxas fatbinary nvlink cuobjdump nvdisasm &&
      [[ $("$dir/ptxas" --version) == *"release ${version%%.*}."* ]] &&
      [ -f "$(cuda_root "${dir%/*}")/include/curand_mtgp32_kernel.h" ]; then
      home=${dir%/*}
      break
    fi
  done < <(homes ptxas "${CUDA_PATH:-/usr/local/cuda}/bin/ptxas")
  if [ -z "$home" ]; then
    install_packages "cuda-version=$version" cuda-nvcc cuda-cuobjdump cuda-nvdisasm \
      cuda-cudart-dev cuda-cccl libcurand-dev
    home=$prefix
  fi
  add_path "$home/bin"
  set_variable CUDA_PATH "$(cuda_root "$home")"
  set_flags CUDA_FLAGS "--cuda-path=$(cuda_root "$home")" -Wno-unknown-cuda-version
}

# use_program PROGRAM SPEC takes the PROGRAM on PATH, or installs it.
use_program() {
  type -P "$1" >/dev/null && return
  install_packages "$2"
  add_path "$prefix/bin"
}

setup_clang() { use_clang 22; }
setup_clang19() { use_clang 19; }
setup_cuda() { use_cuda 12.9; }
setup_cuda13() { use_cuda 13.0; }
setup_ccache() { use_program ccache ccache=4; }

# conda-forge has only the compiler of this release, so it is used together with the tools of `clang`.
setup_clang23() {
  install_packages clangxx=23
  add_path "$prefix/bin"
}

# Always pinned: how CMake drives clang for CUDA and HIP changes with each release.
setup_cmake() {
  install_packages cmake=4 ninja
  mkdir "$prefix/only"
  ln -s ../bin/cmake ../bin/ninja "$prefix/only"
  add_path "$prefix/only"
}

# A cache server for the tests. conda-forge builds nginx without WebDAV.
setup_nginx() {
  [[ $(nginx -V 2>&1) != *http_dav_module* ]] || return 0
  rm -rf "$prefix" && mkdir -p "$prefix"
  (cd "$prefix" && apt-get download nginx && dpkg-deb --extract nginx_*.deb .) >&2 ||
    fail "no nginx with WebDAV. Install one, or on Debian run 'apt-get update' first."
  add_path "$prefix/usr/sbin"
}

# A clang 22 with the runtime that offloads to the CPU. conda-forge does not build that runtime.
setup_openmp() {
  local dir
  while read -r dir; do
    if has_tools "$dir" clang++ clang-linker-wrapper && [ -e "$dir/../lib/libomptarget.so" ] &&
      [[ $("$dir/clang++" -dumpversion) == 22.* ]]; then
      # The runtime needs the system's linker, which an active conda environment would hide.
      add_path /usr/bin
      add_path "$dir"
      set_variable LD_LIBRARY_PATH "${dir%/*}/lib"
      set_variable OMP_TARGET_OFFLOAD mandatory
      set_flags OPENMP_FLAGS -fopenmp "-fopenmp-targets=$("$dir/clang++" -dumpmachine)"
      return
    fi
  done < <(homes clang++ clang++-22)
  fail "no clang 22 has libomptarget. On Debian: apt-get install clang-22 clang-tools-22 llvm-22 libomp-22-dev liboffload-22-dev"
}

# Intel's SYCL compiler, and an OpenCL runtime for the CPU. They take 3.4 GB.
setup_sycl() {
  local home
  home=$(homes icpx | head -n 1) || true
  if [ -z "$home" ]; then
    install_packages dpcpp_linux-64=2025.3.2 intel-opencl-rt=2025.3.2
    home=$prefix/bin
  fi
  add_path "$home"
  set_variable LD_LIBRARY_PATH "${home%/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  [ ! -d "${home%/*}/etc/OpenCL/vendors" ] || set_variable OCL_ICD_VENDORS "${home%/*}/etc/OpenCL/vendors"
}

# Always the pinned linter: each release finds different things.
setup_lint() {
  install_packages --no-deps golangci-lint=2.12.2
  add_path "$prefix/bin"
}

# Without a whole ROCm, HIP is Debian's headers and conda-forge's device libraries.
setup_hip() {
  local rocm=${ROCM_PATH:-/opt/rocm} usr=/usr
  if [ -f "$rocm/include/hip/hip_runtime.h" ] && [ -d "$rocm/amdgcn/bitcode" ]; then
    set_flags HIP_FLAGS "--rocm-path=$rocm"
    return
  fi
  install_packages --no-deps rocm-device-libs=6.4.3
  if [ ! -f "$usr/include/hip/hip_runtime.h" ]; then
    (cd "$prefix" && apt-get download libamdhip64-dev && dpkg-deb --extract libamdhip64-dev_*.deb debian) >&2 ||
      fail "no HIP headers. Install ROCm and set ROCM_PATH, or on Debian run 'apt-get update' first."
    usr=$prefix/debian/usr
  fi
  mkdir -p "$prefix/include" "$prefix/share"
  cp -RL "$usr/include/hip" "$prefix/include/hip"
  ln -s "$usr/share/hip" "$prefix/share/hip"
  # HIP 5's __syncthreads calls a fence that these device libraries no longer have. The strongest one will do.
  local declarations=$prefix/include/hip/amd_detail/device_library_decls.h
  if grep -qs __atomic_work_item_fence "$declarations"; then
    cat >>"$declarations" <<'END'
#pragma once
extern "C" inline __device__ void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}
END
  fi
  # The headers read a macro that clang no longer defines.
  set_flags HIP_FLAGS "--rocm-path=$prefix" "--rocm-device-lib-path=$prefix/lib/amdgcn/bitcode" \
    -D__AMDGCN_WAVEFRONT_SIZE=64
}

names=$(compgen -A function setup_ | sed 's/^setup_//' | xargs)
[ $# -gt 0 ] || fail "name what to set up: $names"
mkdir -p "$top"
for name; do
  declare -F "setup_$name" >/dev/null || fail "no toolchain is called $name; there are: $names"
  prefix=$top/$name
  [ ! -f "$prefix.sh" ] || continue
  script=$prefix.sh.partial
  : >"$script"
  "setup_$name"
  mv "$script" "$prefix.sh"
done
