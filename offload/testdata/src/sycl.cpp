// Each UNIT has a kernel of its own, and one that every unit shares.
// With -DCLASH the kernel of its own is named after a static function, so all units call it the same.
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
template <class Body> void launch_unnamed(const Body &body) { launch<Body>(body); }
template <int> class Own;
class Shared;

inline void shared(int *out) {
  launch<Shared>([=] {
    for (int i = 0; i < *out; i++) out[i + 1] += 3 * i;
  });
}

static void own(int *out) {
#ifdef CLASH
  launch_unnamed([=] { *out = 100 + UNIT; });
#else
  launch<Own<UNIT>>([=] { *out = 100 + UNIT; });
#endif
}

template <int> void run(int *out) {
  own(out);
  shared(out);
}
template void run<UNIT>(int *);
