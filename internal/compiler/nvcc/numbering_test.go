package nvcc

import (
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
)

// If a release of nvcc renames what twincc looks for, the file must not pass for one without lambdas or templates.
func TestOtherNamesInAStubFileAreReported(t *testing.T) {
	const address = "((void ( *)(Closure))apply< ::__nv_dl_wrapper_t<__nv_dl_tag<void (*)(),(& ::run), 1> >> )"
	const text = "#include \"k.fatbin.c\"\n" +
		"static void __device_stub__k(Closure &f){__cudaLaunch(((char *)" + address + "));}\n" +
		"template<> __specialization_static void __wrapper__device_stub_apply<Closure>(Closure &f){__device_stub__k(f);}\n" +
		"static void __nv_cudaEntityRegisterCallback(void **h){__cudaRegisterEntry(h, " + address + ", _Z5applyIZ3runvEUlvE_EvT_, (-1));}\n"
	for name, isReported := range map[string]bool{"Closure": false, "__nv_dl_tag": true, "__wrapper__device_stub_": true} {
		stub, err := cicc.ParseStub(strings.ReplaceAll(text, name, "renamed"))
		if err != nil {
			t.Fatal(err)
		}
		if err := (&device{stub: stub}).unknownForm(); family.IsUnverifiable(err) != isReported {
			t.Errorf("with another name for %s the error is %v", name, err)
		}
	}
}
