package remote

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// stall makes each action wait for as long as a file is in the server's home.
func (s *server) stall() (release func()) {
	s.must(os.WriteFile(s.home+"/stall", nil, 0o666))
	s.onWorker(`while [ -e "$HOME/stall" ]; do sleep 0.1; done`)
	return func() { os.Remove(s.home + "/stall") }
}

// inMidAction calls a function once a worker has started, and returns what waits for that.
func (s *server) inMidAction(then func()) (wait func()) {
	release := s.stall()
	var group sync.WaitGroup
	group.Go(func() {
		defer release()
		s.await("an action", func() bool { return s.runs() > 0 })
		then()
	})
	return group.Wait
}

func TestFaultsCostOneWarning(t *testing.T) {
	refuse := func(method string, code codes.Code) func(*server) {
		return func(s *server) {
			s.behind(func(c call) error {
				if c.method == method {
					return status.Error(code, "as the test wishes")
				}
				return c.pass()
			})
		}
	}
	for name, c := range map[string]struct {
		arrange func(*server)
		want    string
	}{
		"down":       {(*server).kill, "is not available"},
		"no room":    {refuse("BatchUpdateBlobs", codes.ResourceExhausted), "being full"},
		"no workers": {refuse("Execute", codes.Unavailable), "is not available"},
		"frozen": {func(s *server) {
			s.set("REMOTE_TIMEOUT", "1s")
			s.signal(syscall.SIGSTOP)
		}, "in place of grpc://"},
		"frozen in mid-action": {func(s *server) {
			s.set("REMOTE_TIMEOUT", "10s")
			s.Cleanup(s.inMidAction(func() { s.signal(syscall.SIGSTOP) }))
		}, "too slow"},
		"killed in mid-action": {func(s *server) { s.Cleanup(s.inMidAction(s.kill)) }, "is not available"},
		"endless action": {func(s *server) {
			s.set("REMOTE_ACTION_TIMEOUT", "1s")
			s.stall()
		}, "did not finish an action within 1s"},
		"worker killed": {func(s *server) { s.onWorker("kill -9 $$") }, "and not here"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			c.arrange(p.serve())
			said := p.build("twincc: warning: compiling here", c.want)
			p.write("second/value.h", "#define VALUE 2\n")
			_, next := p.run(p.env)
			p.expect(next, "runs here")
			// An action that the server had queued before its fault may say so as well.
			if count := strings.Count(said+next, "warning") - strings.Count(said+next, "in the queue of"); count != 1 {
				t.Errorf("%d warnings for two files\n%s%s", count, said, next)
			}
		})
	}
}

func TestRestartedServer(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	// The proxy holds the client's next request until the server is back, which takes longer on a busy machine.
	var down sync.RWMutex
	x := s.behind(func(c call) error {
		down.RLock()
		down.RUnlock() //nolint:staticcheck // Only the wait matters.
		return c.pass()
	})
	defer s.inMidAction(func() {
		down.Lock()
		defer down.Unlock()
		s.kill()
		p.must(os.RemoveAll(s.home + "/store"))
		s.start()
	})()
	p.buildThere()
	if x.count("WaitExecution") == 0 {
		t.Error("the client did not try to take the action up again")
	}
}

func TestBrokenStreamIsTakenUpAgain(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	x := s.behind(func(c call) error {
		if c.method == "Execute" && c.number == 1 {
			return c.forward(func() error { return status.Error(codes.Unavailable, "cut") })
		}
		return c.pass()
	})
	said := p.buildThere()
	if x.count("WaitExecution") != 1 || s.runs() != strings.Count(said, " ran on ") {
		t.Errorf("%d waits, and %d runs for\n%s", x.count("WaitExecution"), s.runs(), said)
	}
}

func TestEvictedInput(t *testing.T) {
	p := newProject(t)
	p.serve().behind(func(c call) error {
		if c.method == "FindMissingBlobs" && c.number == 1 {
			return c.answer(&pb.FindMissingBlobsRequest{}, func() (proto.Message, error) { return &pb.FindMissingBlobsResponse{}, nil })
		}
		return c.pass()
	})
	p.buildThere()
}

func TestSpoiltOutputs(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(path string, data []byte) error
		want  string
	}{
		"damaged": {func(path string, data []byte) error {
			return os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "3.0", "4.0")), 0o666)
		}, "does not match its digest"},
		"evicted": {func(string, []byte) error { return nil }, "front end sm_75"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			s := p.serve()
			p.run(p.env)
			for _, path := range holding(s.home+"/store", "3.000000e+00") {
				data, err := os.ReadFile(path)
				p.must(err)
				p.must(os.Remove(path))
				p.must(c.spoil(path, data))
			}
			p.asAnotherClient()
			p.build(c.want, "!had the result of front end sm_75")
		})
	}
}

func TestAnotherToolchainIsNotUsed(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	found, err := p.env.Output(p.dir, "sh", "-c", "command -v ptxas")
	p.must(err)
	ours, link := strings.TrimSpace(found), filepath.Join(s.home, "ptxas")
	data, err := os.ReadFile(ours)
	p.must(err)
	data[len(data)/2]++
	p.must(os.WriteFile(s.home+"/theirs", data, 0o777))
	p.must(os.Symlink(ours, link))
	p.words = append(p.words, "--ptxas-path="+link)
	// While an action runs ptxas, the same path leads to a copy with one byte changed.
	s.onWorker(fmt.Sprintf(`case "$*" in *--gpu-name*)
  ln -sf theirs "$HOME/ptxas"; "$@"; status=$?; ln -sf '%s' "$HOME/ptxas"; exit $status
esac`, ours))
	p.build("warning: compiling here", link+" differs", "ptxas runs here", "back end sm_75 ran on")

	s.onWorker("")
	p.asAnotherClient()
	p.build("ptxas ran on", "had the result of back end sm_75")
}

func TestInterrupt(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	x := s.behind(call.pass)
	s.stall()
	cmd := p.command(p.env)
	var output strings.Builder
	cmd.Stderr = &output
	p.must(cmd.Start())
	p.await("both sides", func() bool { return s.runs() == 2 })
	// A shell ignores SIGINT in what it starts in the background, and twincc treats the two alike.
	p.must(cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), "signal") {
		t.Errorf("it ended with %v", err)
	}
	p.expect(output.String(), "!warning", "!runs here")
	p.await("the cancellation", func() bool { return x.count("CancelOperation") > 0 })
	if left, _ := os.ReadDir(p.env.Get("TMPDIR")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

// Six commands start at once, as under make -j6, with one job allowed here.
func TestFanOutAndLocalLimit(t *testing.T) {
	p := newProject(t)
	s := p.serve()
	p.set("JOBS", "1")
	p.write("bin/clang++", "#!/bin/sh\nmkdir busy || touch overlap\nsleep 0.1\nrmdir busy\nexec clang++ \"$@\"\n")
	p.words[0] = p.path("bin/clang++")
	release := s.stall()
	var commands []*exec.Cmd
	for i := range 6 {
		cmd := p.command(p.env)
		cmd.Args = append(cmd.Args, fmt.Sprint("-DFILE=", i), "-o", fmt.Sprint(i, ".o"))
		p.must(cmd.Start())
		commands = append(commands, cmd)
	}
	p.await("every side of every file on a worker", func() bool { return s.runs() == 2*len(commands) })
	release()
	for _, cmd := range commands {
		p.must(cmd.Wait())
	}
	if _, err := os.Stat(p.path("overlap")); err == nil {
		t.Error("two jobs ran here at once")
	}
}
