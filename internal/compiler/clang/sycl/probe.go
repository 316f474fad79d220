package sycl

import (
	"fmt"
	"regexp"
	"strings"
)

// DumpFlags make a compile print the probes, and leave its output as it was.
var DumpFlags = []string{"-fdump-record-layouts", "-fdump-record-layouts-canonical"}

// KernelHeaders are the library's headers that have held the entry points of kernels, newest first.
var KernelHeaders = []string{"/sycl/detail/kernel_launch_helper.hpp", "/sycl/handler.hpp"}

// The types whose layouts are read.
const (
	kernelProbe = "__twincc_kernel"
	globalProbe = "__twincc_global"
	textProbe   = "__twincc_text"
	nameProbe   = "__twincc_name"
)

// probeMember is the function object in a kernel's probe.
const probeMember = "K value;"

// kernelPrologue spells two strings as template arguments: the stable name of a kernel, and the symbol that a look-up gives.
const kernelPrologue = `
template <int...> struct __twincc_text {};
template <class S> struct __twincc_spell {
  template <class, int... I> struct of { typedef __twincc_text<static_cast<unsigned char>(S::get()[I])...> text; };
  typedef typename __make_integer_seq<of, int, __builtin_strlen(S::get())>::text text;
};
template <class N> struct __twincc_stable { static constexpr const char *get() { return __builtin_sycl_unique_stable_name(N); } };
template <class Info> struct __twincc_found { static constexpr const char *get() { return Info::getName(); } };
template <class N> struct __twincc_name {};
template <class Stable, class Found, class N, class K> struct __twincc_kernel : __twincc_name<N> { ` + probeMember + ` };
template <class N, class Info, class K> using __twincc_probe = __twincc_kernel<
  typename __twincc_spell<__twincc_stable<N>>::text, typename __twincc_spell<__twincc_found<Info>>::text, N, K>;
`

// ProbeText is what Probe adds to a line of the library. It can show in a message that quotes the line.
const ProbeText = ` static_assert(sizeof(::__twincc_probe<KernelName, ::sycl::detail::KernelInfo<KernelName>, KernelType>) != 0, "");`

// Probe adds the probe to each kernel entry point in one of KernelHeaders. No line moves, and no code is added.
func Probe(header string) (string, bool) {
	entryPoint := regexp.MustCompile(`__SYCL_KERNEL_ATTR__\s+(static\s+)?void\s+\w+\([^{;#]*\{`)
	if !strings.HasPrefix(header, "//") || !entryPoint.MatchString(header) {
		return "", false
	}
	// The prologue stands on the first line, before the header's own guard.
	guard := "#ifndef __TWINCC_PROBE\n#define __TWINCC_PROBE\n" + kernelPrologue + "#endif\n#line 1\n"
	return guard + entryPoint.ReplaceAllString(header, "${0}"+ProbeText), true
}

// Footer is an integration footer, which registers the device globals.
type Footer struct {
	Globals []Global
	// shims are the functions by which the footer reaches into anonymous namespaces.
	shims string
}

// Global is a device global: the expression that names it, and the id by which the runtime finds it.
type Global struct{ Expression, ID string }

// ParseFooter reads an integration footer.
func ParseFooter(text string) Footer {
	var f Footer
	registration := regexp.MustCompile(`(?m)^device_global_map::add\(\(void \*\)&(.*), "(.*)"\);$`)
	for _, found := range registration.FindAllStringSubmatch(text, -1) {
		f.Globals = append(f.Globals, Global{found[1], found[2]})
	}
	f.shims, _, _ = strings.Cut(text, "#include <sycl/detail/device_global_map.hpp>")
	return f
}

// Probes returns what the host's footer needs after it to show the type of each global.
func (f Footer) Probes() string {
	if len(f.Globals) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(`
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
template <int, class> struct __twincc_global;
template <int I, template <class...> class G, class T, class... P> struct __twincc_global<I, G<T, P...>> { T value; };
`)
	for i, g := range f.Globals {
		fmt.Fprintf(&b, "static_assert(sizeof(__twincc_global<%d, __remove_cvref(decltype(%s))>) != 0, \"\");\n", i, g.Expression)
	}
	return b.String() + "#pragma clang diagnostic pop\n"
}

// ForDevice returns what does the same for a device pass, at the end of its source.
func (f Footer) ForDevice() string { return f.shims + f.Probes() }
