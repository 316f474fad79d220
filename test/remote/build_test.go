package remote

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"github.com/bazelbuild/remote-apis/build/bazel/semver"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/twincc/twincc/internal/testkit"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

func TestWorkersCannotReadTheSources(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	if !s.blind {
		testkit.Skip(t, "without Landlock and /var/tmp, only relative paths are out of the workers' reach")
	}
	s.onWorker(fmt.Sprintf(`cat '%s' >>"$HOME/seen" 2>&1`, p.path("k.cu")))
	p.words[len(p.words)-1] = p.path("k.cu")
	p.buildThere()
	seen, err := os.ReadFile(s.home + "/seen")
	p.must(err)
	p.expect(string(seen), "k.cu", "!__global__")
}

func TestSameAsLocal(t *testing.T) {
	for name, flags := range map[string]string{
		"cuda debug":     "-g -Wall -IDIR/second DIR/k.cu",
		"cuda mapped":    "-gline-tables-only -ffile-prefix-map=DIR=/src -Wall ../checkout/k.cu",
		"cuda rdc":       "-fgpu-rdc k.cu",
		"cuda sanitized": "-Xarch_host -fsanitize=address k.cu",
		"cuda clang19":   "-g k.cu",
		"cuda clang23":   "-g k.cu",
		"hip debug":      "-g -Wall k.cu",
		"hip rdc":        "-fgpu-rdc k.cu",
	} {
		t.Run(name, func(t *testing.T) {
			language, variant, _ := strings.Cut(name, " ")
			toolchains := []string{"hip"}
			if strings.HasPrefix(variant, "clang") {
				toolchains = append(toolchains, variant)
			}
			p := newProject(t, toolchains...)
			if strings.HasPrefix(variant, "clang") {
				only, err := toolchain.Load(variant)
				p.must(err)
				p.env = p.env.WithPath(strings.Split(only.Get("PATH"), ":")[0])
			}
			p.serve()
			p.write("second/value.h", "#define VALUE 1\ninline const char *header() { int unused; return __FILE__; }\nauto h = header;\n")
			words := strings.Fields(strings.ReplaceAll(flags, "DIR", p.dir))
			p.use(map[string]toolchain.Language{"cuda": toolchain.CUDA, "hip": toolchain.HIP}[language], words...)
			p.buildThere("back end host ran on", "!listing the headers")
		})
	}
}

func TestNvcc(t *testing.T) {
	p := newProject(t)
	x := p.serve().behind(call.pass)
	p.words = []string{"nvcc", "-ccbin", "g++", "-arch=sm_75", "-lineinfo", "-Isecond", "k.cu"}
	p.write("k.cu", "#include <value.h>\n__global__ void k(float *x) { int unused; *x *= VALUE; }\nvoid f() { k<<<1, 1>>>(0); }\n")
	p.buildThere("front end sm_75 ran on", "optimizer sm_75 ran on", "ptxas sm_75 ran on", "back end host ran on", "!runs whole")
	first := x.takeReceived()

	// GCC quotes the line that it warns of, which a worker cannot.
	p.write("other.cu", "int f(int a) { if (a) return 1; }\n")
	p.words = slices.Concat(p.words[:len(p.words)-1], []string{"-Xcompiler=-Wall", "other.cu"})
	got, _ := p.compare("front end host ran on", "back end host runs here", "!twincc: warning")
	p.expect(got.messages, "1 | int f(int a)")
	if second := x.takeReceived(); second*20 > first {
		t.Errorf("the first file sent %d bytes, and the second %d", first, second)
	}

	p.write("other.cu", `asm(".incbin \"second/value.h\"");`+"\n")
	_, said := p.run(p.env)
	p.expect(said, "back end host runs here, because it cannot leave this machine: it has assembly that includes a file", "!twincc: warning")
}

func TestRepairs(t *testing.T) {
	p := newProject(t)
	p.serve()
	p.write("k.cu", `#include "case.h"
template <class F> __global__ void apply(F f) { f(); }
template <int N> __global__ void only(int *out) { *out = N; }
void launch(int *out) {
#ifndef __CUDA_ARCH__
  [] {}();
  only<7><<<1, 1>>>(out);
#endif
  apply<<<1, 1>>>([=] __device__ { *out = 1; });
}
`)
	p.buildThere("remark: kernel")
}

func TestErrorsAreTheCompilersOwn(t *testing.T) {
	p := newProject(t)
	p.serve()
	p.write("second/value.h", "#define VALUE undeclared\n")
	got, _ := p.compare("runs here", "!warning")
	p.expect(got.messages, "second/value.h:1:15")
	p.must(os.Remove(p.path("second/value.h")))
	got, _ = p.compare("!warning")
	p.expect(got.messages, "'value.h' file not found")
}

func TestHeadersAreSentOnce(t *testing.T) {
	p := newProject(t)
	x := p.serve().behind(call.pass)
	p.words = slices.Concat([]string{"clang++"}, toolchain.CUDA.Flags(p.env, "sm_75"), []string{"-O1", "k.cu"})
	p.write("k.cu", "__global__ void k(float *x) { *x = sinf(*x); }\n")
	p.buildThere("ptxas ran on", "!listing the headers")
	first := x.takeReceived()
	p.write("other.cu", "__global__ void other(float *x) { *x += threadIdx.x; }\n")
	p.words[len(p.words)-1] = "other.cu"
	_, said := p.run(p.env)
	p.expect(said, "front end host ran on", "!runs here")
	if second := x.takeReceived(); second*20 > first {
		t.Errorf("the first file sent %d bytes, and the second %d", first, second)
	}
}

func TestAnotherClientRunsNoCompiler(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	p.buildThere()
	before := s.runs()
	p.asAnotherClient()
	p.moveTo("another checkout")
	p.build("had the result of front end host", "had the result of ptxas", "!ran on", "!here")
	if s.runs() != before {
		t.Errorf("%d actions ran again", s.runs()-before)
	}
}

func TestLocalHitOpensNoConnection(t *testing.T) {
	p := newProject(t)
	x := p.serve().behind(call.pass)
	p.buildThere()
	x.takeReceived()
	before := x.count("GetCapabilities")
	p.build("cache hit")
	if x.takeReceived() > 0 || x.count("GetCapabilities") != before {
		t.Error("the server was asked")
	}
}

// Clients may not write to justbuild's action cache, so the proxy keeps one.
func TestCacheOverGRPC(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	var results sync.Map
	s.behind(func(c call) error {
		switch c.method {
		case "GetCapabilities":
			return c.answer(&pb.GetCapabilitiesRequest{}, func() (proto.Message, error) { return writableCache(), nil })
		case "UpdateActionResult":
			request := &pb.UpdateActionResultRequest{}
			return c.answer(request, func() (proto.Message, error) {
				results.Store(request.GetActionDigest().GetHash(), request.GetActionResult())
				return request.GetActionResult(), nil
			})
		case "GetActionResult":
			request := &pb.GetActionResultRequest{}
			return c.answer(request, func() (proto.Message, error) {
				if result, ok := results.Load(request.GetActionDigest().GetHash()); ok {
					return result.(proto.Message), nil
				}
				return nil, status.Error(codes.NotFound, "")
			})
		}
		return c.pass()
	})
	address := p.env.Get("TWINCC_REMOTE_EXECUTOR")
	p.set("REMOTE_EXECUTOR", "")
	p.set("REMOTE_URL", address)
	p.build("cache miss", "!gave up")
	// The executor's server is the cache too.
	p.asAnotherClient()
	p.set("REMOTE_EXECUTOR", address)
	p.set("REMOTE_URL", "")
	p.build("k.cu: remark: cache hit\n")
	if s.runs() > 0 {
		t.Error("an action ran")
	}
}

func writableCache() *pb.ServerCapabilities {
	return &pb.ServerCapabilities{
		HighApiVersion: &semver.SemVer{Major: 2, Minor: 3},
		CacheCapabilities: &pb.CacheCapabilities{
			DigestFunctions:               []pb.DigestFunction_Value{pb.DigestFunction_SHA256},
			ActionCacheUpdateCapabilities: &pb.ActionCacheUpdateCapabilities{UpdateEnabled: true},
		},
	}
}

func TestStatisticsAndTrace(t *testing.T) {
	p := newProject(t)
	p.serve()
	p.words = append([]string{"--trace", "trace.json"}, p.words...)
	p.run(p.env)
	trace, err := os.ReadFile(p.path("trace.json"))
	p.must(err)
	p.expect(string(trace), `"remote front end host"`, `"upload"`, `"queue"`, `"run"`, `"download"`, `"bytes"`)
	p.expect(p.twincc("cache"), "ran on workers", "!: 0 ran", ", 0 ran here", "\nupload ", "\nqueue ", "\nrun ", "\ndownload ")
	p.twincc("cache", "clear")
	p.expect(p.twincc("cache"), "!ran on workers")
}
