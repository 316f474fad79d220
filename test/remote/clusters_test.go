package remote

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// NativeLink's scheduler has an address of its own, with none or only some of the services for blobs.
func TestSchedulerApartFromStorage(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	storage := p.env.Get("TWINCC_REMOTE_EXECUTOR")
	schedule := func(lacks ...string) *proxy {
		p.asAnotherClient()
		p.words = append(p.words, "-DLACKS="+strings.Join(lacks, "_"))
		return s.behind(func(c call) error {
			if slices.Contains(lacks, c.method) {
				return status.Error(codes.Unimplemented, "")
			}
			return c.pass()
		})
	}
	schedule("FindMissingBlobs", "BatchUpdateBlobs", "BatchReadBlobs", "GetActionResult", "Read", "Write")
	_, said := p.run(p.env)
	p.expect(said, "warning: compiling here", "name its storage in TWINCC_REMOTE_URL")
	p.set("REMOTE_URL", storage)
	p.write("second/value.h", "#define VALUE 2\n")
	p.buildThere()
	p.expect(p.twincc("doctor", "true"), "runs actions, whose files are on "+storage, "cache "+storage+": can be read")

	for _, c := range []struct {
		lacks      []string
		holdsBlobs bool
	}{{[]string{"Read", "Write"}, false}, {nil, true}} {
		x := schedule(c.lacks...)
		_, said = p.run(p.env)
		p.expect(said, "front end host ran on", "!runs here")
		if got := x.count("BatchUpdateBlobs") > 0; got != c.holdsBlobs {
			t.Errorf("an executor without %v was sent blobs: %t", c.lacks, got)
		}
	}
}

// Buildfarm's workers put a link to a shared folder in the place of each input folder that leads to no output.
func TestSharedInputFolders(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	// Root may write anywhere, so the test looks at the folders afterwards.
	s.onWorker(`shared=$(mktemp -d "$HOME/shared.XXXXXX")
for folder in ../* *; do
  case $folder in ../twincc.here | twincc.temp) continue ;; esac
  [ -d "$folder" ] && mv "$folder" "$shared" && ln -s "$shared/${folder#../}" "$folder"
done
before=$(ls -AR "$shared")
"$@" && [ "$before" = "$(ls -AR "$shared")" ]
exit`)
	const once = "#pragma once\n#include \"own.h\"\n"
	for path, text := range map[string]string{
		"second/value.h":     "#include \"a/once.h\"\n#include \"b/once.h\"\n#include <link/once.h>\n#define VALUE (A + B)\n",
		"second/a/once.h":    once + "#include \".hidden.h\"\n#include \"twin.h\"\n",
		"second/b/once.h":    once + "#include \".hidden.h\"\n#include \"twin.h\"\n",
		"second/a/own.h":     "const int A = 1;\n",
		"second/b/own.h":     "const int B = 2;\n",
		"second/a/twin.h":    "",
		"second/b/twin.h":    "",
		"second/a/.hidden.h": "int a;\n",
		"second/b/.hidden.h": "int b;\n",
		"first/unused.h":     "",
	} {
		p.write(path, text)
	}
	p.must(os.Symlink("../second/a", p.path("first/link")))
	p.buildThere()
}

func TestActionsLeaveALongQueue(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	x := s.behind(func(c call) error {
		if c.method != "Execute" {
			return c.pass()
		}
		err := c.answer(&pb.ExecuteRequest{}, func() (proto.Message, error) {
			stage, err := anypb.New(&pb.ExecuteOperationMetadata{Stage: pb.ExecutionStage_QUEUED})
			return &longrunningpb.Operation{Name: "waits", Metadata: stage}, err
		})
		<-c.Context().Done()
		return err
	})
	p.set("REMOTE_TIMEOUT", "15s")
	said := p.build("has waited 3s in the queue of grpc://", "front end host runs here", "ptxas runs here", "a core here was idle", "!in place of")
	if strings.Count(said, "warning") != 1 || s.runs() > 0 {
		t.Errorf("%d actions ran on workers, and twincc said\n%s", s.runs(), said)
	}
	p.await("the cancellation", func() bool { return x.count("CancelOperation") > 0 })
}

func TestRequestsSayWhatTheyAreFor(t *testing.T) {
	p := newProject(t)
	var mutex sync.Mutex
	var kinds, invocations []string
	p.serve().behind(func(c call) error {
		var m pb.RequestMetadata
		sent := metadata.ValueFromIncomingContext(c.Context(), "build.bazel.remote.execution.v2.requestmetadata-bin")
		if len(sent) != 1 || proto.Unmarshal([]byte(sent[0]), &m) != nil || m.GetToolDetails().GetToolName() != "twincc" || m.GetCorrelatedInvocationsId() == "" {
			t.Errorf("%s came with %q", c.method, sent)
		}
		if c.method == "Execute" && (len(m.GetActionId()) != 64 || m.GetTargetId() != "k.o") {
			t.Errorf("an action came with %v", &m)
		}
		mutex.Lock()
		kinds, invocations = append(kinds, m.GetActionMnemonic()), append(invocations, m.GetToolInvocationId())
		mutex.Unlock()
		return c.pass()
	})
	p.run(p.env)
	mutex.Lock()
	defer mutex.Unlock()
	if !slices.Contains(kinds, "front end") || len(slices.Compact(invocations)) != 1 || invocations[0] == "" {
		t.Errorf("got the kinds %q from the invocations %q", kinds, invocations)
	}
}
