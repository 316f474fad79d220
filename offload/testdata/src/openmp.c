// With -DSPLIT, the device lacks the second region and has another size for the table.
#if defined(SPLIT) && defined(__AMDGCN__)
#define ENTRIES 4
#else
#define ENTRIES 8
#endif

#pragma omp declare target
int table[ENTRIES];
#pragma omp end declare target

int sum(void) {
  int total = 0;
#pragma omp target map(tofrom : total)
  total = table[1];
#if ENTRIES == 8
#pragma omp target map(tofrom : total)
  total++;
#endif
  return total;
}

// These stand in for the device's runtime library, which needs installing.
#ifdef __AMDGCN__
#pragma omp declare target
int __kmpc_target_init(void *kernel, void *launch) { return -1; }
void __kmpc_target_deinit(void) {}
int __kmpc_get_hardware_thread_id_in_block(void) { return 0; }
#pragma omp end declare target
#endif
