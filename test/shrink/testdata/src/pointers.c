// Three copies of code.fatbin, each with a wrapper. A macro picks one more way to reach the second, or its neighbours.
// The program fails unless every pointer still leads to what it did.
#include <string.h>

#define COPY(name) ".balign 8\n" #name ": .incbin \"code.fatbin\"\n"
#ifdef SYMBOL
#define MARK "inside = second + 16\n"
#elif defined(BOTH_NEIGHBOURS)
#define MARK "before = first + 16\nafter = third + 16\n"
#else
#define MARK
#endif
asm(".section .nv_fatbin,\"a\"\n" COPY(first) COPY(second) COPY(third) MARK ".section .rodata\n" COPY(original) ".text\n");

__attribute__((visibility("hidden"))) extern const unsigned first[], second[], third[], original[];

__attribute__((section(".nvFatBinSegment"))) volatile struct {
  unsigned magic, version;
  const unsigned *code, *unused;
} wrappers[] = {
    {0x466243b1, 1, first},
#ifndef NO_WRAPPER
    {0x466243b1, 1, second},
#endif
    {0x466243b1, 1, third},
};

#ifdef DATA
static const unsigned *volatile pointer = second + 25;
#endif

int main(void) {
  const unsigned *volatile want = original;
  for (unsigned i = 0; i < sizeof wrappers / sizeof *wrappers; i++)
    if (wrappers[i].code[0] != want[0]) return 1;
#if defined(DATA)
  return memcmp(pointer, want + 25, want[2] - 100) != 0;
#elif defined(CODE)
  const unsigned *volatile computed = second;
  return memcmp(computed, want, want[2]) != 0;
#elif defined(LOAD)
  return second[2] != want[2];
#elif defined(END)
  extern const char _end[];
  const char *volatile end = _end;
  return end[-1] != ((const char *)want)[16 + want[2] - 1];
#else
  return 0;
#endif
}
