// Stands where the CUDA or HIP runtime would, and prints each registration:
//
//   FAT-BINARY KIND HOST SIZE NAME
//
// Addresses are those of the file that registers, as if it had not been moved.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

struct wrapper {
  unsigned magic, version;
  const char *code;
};

static void print(struct wrapper *module, const char *kind, const void *host, size_t size, const char *name) {
  Dl_info info;
  struct link_map *file;
  size_t moved = dladdr1(module, &info, (void **)&file, RTLD_DL_LINKMAP) ? file->l_addr : 0;
  printf("%zu %s %zu %zu %s\n", (size_t)module->code - moved, kind, (size_t)host - moved, size, name);
  fflush(stdout);
}

// The empty assembly keeps a linker from folding these into one.
#define IGNORED(name) \
  int name(void) { __asm__ volatile("nop"); return 0; }

#define RUNTIME(P)                                                                                        \
  void *__##P##RegisterFatBinary(struct wrapper *module) { return module; }                               \
  void __##P##RegisterFunction(void *module, void *host, char *unused, char *name) {                      \
    print(module, "kernel", host, 0, name);                                                               \
  }                                                                                                       \
  void __##P##RegisterVar(void *module, void *host, char *unused, char *name, int is_extern, size_t size) { \
    print(module, "variable", host, size, name);                                                          \
  }                                                                                                       \
  IGNORED(__##P##RegisterFatBinaryEnd) IGNORED(__##P##UnregisterFatBinary)                                \
  IGNORED(__##P##RegisterSurface) IGNORED(__##P##RegisterTexture)                                         \
  IGNORED(__##P##PushCallConfiguration) IGNORED(__##P##PopCallConfiguration) IGNORED(P##LaunchKernel)

RUNTIME(cuda)
RUNTIME(hip)
IGNORED(__cudaInitModule) IGNORED(__cudaGetKernel) IGNORED(__cudaLaunchKernel)

void __cudaRegisterManagedVar(void *module, void *slot, char *unused, char *name, int is_extern, size_t size) {
  print(module, "variable", slot, size, name);
}

void __hipRegisterManagedVar(void *module, void *slot, void *value, char *name, size_t size) {
  print(module, "variable", slot, size, name);
}
