package cache

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// world is a checkout, a cache, and a stand-in for a compiler that copies k.cu and the h.h that it finds first.
type world struct {
	*testing.T
	cache string
	flags []string
	typed []string
	// resolvesLinks makes the compiler list each header by its real path, as g++ does for the system's.
	resolvesLinks bool
	// cpu is the time that each run takes.
	cpu time.Duration
	// change adjusts each action, and during runs while it does.
	change      func(*action.Action)
	during      func()
	uncacheable string
	status      int
	runs        int
	said        string
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, cache: t.TempDir(), flags: []string{"-O1"}, cpu: time.Second, change: func(*action.Action) {}, during: func() {}}
	w.checkOut()
	return w
}

func (w *world) checkOut() {
	w.Chdir(w.TempDir())
	w.write("k.cu", "#include <h.h>\n")
	w.write("first/other.h", "")
	w.write("second/h.h", "1")
	w.write("library", "1")
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	w.must(cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

func (w *world) run(_ context.Context, a action.Action) (action.Result, error) {
	w.runs++
	result := action.Result{Status: w.status, CPU: w.cpu, Stderr: []byte("wrote " + a.Outputs[0]), Outputs: [][]byte{nil}}
	for _, path := range []string{"k.cu", "first/h.h", "second/h.h"} {
		if text, err := os.ReadFile(path); err == nil && len(result.Headers) < 2 {
			if w.resolvesLinks {
				path, _ = filepath.EvalSymlinks(path)
			}
			result.Headers, result.Outputs[0] = append(result.Headers, path), append(result.Outputs[0], text...)
		}
	}
	w.during()
	return result, nil
}

// compile is one command. It returns how the result came: "file", "action" or "ran".
func (w *world) compile() string {
	w.Helper()
	temp := action.NewTemp(func() {})
	defer temp.Remove()
	c := &Cache{Store: store.Open(store.Config{Dir: w.cache, MaxBytes: 1 << 30}), Temp: temp}
	defer c.Close()
	w.said = ""
	s := c.Source(SourceSpec{Path: "k.cu", Flags: w.flags, Typed: w.typed, Uncacheable: w.uncacheable}, func(text string) { w.said += text + "\n" })
	if _, ok := s.Load(); ok {
		return "file"
	}
	output := temp.Path(".o")
	a := action.Action{
		Name: "front end sm_80", Kind: action.FrontEnd, Side: "sm_80", Scope: action.Here, Args: []string{"no-such-compiler", output}, Outputs: []string{output},
		Reads: action.Reads{Files: []string{"library"}, Source: &action.Source{Path: "k.cu", Folders: []string{"first", "second"}}},
	}
	w.change(&a)
	before := w.runs
	result, err := s.Wrap(s.Metered(action.Func(w.run))).Run(w.Context(), a)
	w.must(err)
	if string(result.Stderr) != "wrote "+output {
		w.Fatalf("the message %q is of another run's file", result.Stderr)
	}
	if !result.Failed() {
		s.Save(Outcome{Headers: result.Headers, Output: result.Outputs[0]})
	}
	if w.runs == before {
		return "action"
	}
	return "ran"
}

func (w *world) expect(how, words string) {
	w.Helper()
	if got := w.compile(); got != how || !strings.Contains(w.said, words) {
		w.Fatalf("got %s and\n%swant %s and %q", got, w.said, how, words)
	}
}

func TestEachChangeMissesOnce(t *testing.T) {
	changes := map[string]struct {
		setUp, change func(*world)
		named         string
	}{
		"source":     {change: func(w *world) { w.write("k.cu", "#include <h.h>\nint x;") }, named: "k.cu changed"},
		"header":     {change: func(w *world) { w.write("second/h.h", "2") }, named: "second/h.h changed"},
		"named file": {change: func(w *world) { w.write("library", "2") }, named: "library changed"},
		"shadow":     {change: func(w *world) { w.write("first/h.h", "2") }, named: "a header appeared in first"},
		"dangling link": {
			setUp:  func(w *world) { w.must(os.Symlink("../made/h.h", "first/h.h")) },
			change: func(w *world) { w.write("made/h.h", "2") }, named: "first/h.h changed",
		},
		"name split over lines": {
			setUp:  func(w *world) { w.write("k.cu", "%: /**/ if __has_inc\\\nlude(<ex\\\ntra.h>)\n") },
			change: func(w *world) { w.write("first/extra.h", "") }, named: "a header appeared in first",
		},
		"link to a folder that the list of headers does not show": {
			setUp: func(w *world) {
				w.resolvesLinks = true
				w.write("v2/h.h", "2")
				w.must(cmp.Or(os.Rename("second", "v1"), os.Symlink("v1", "second")))
			},
			change: func(w *world) { w.must(cmp.Or(os.Remove("second"), os.Symlink("v2", "second"))) }, named: "second changed",
		},
		"link to a file that the list of headers does not show": {
			setUp: func(w *world) {
				w.resolvesLinks = true
				w.write("two.h", "2")
				w.must(cmp.Or(os.Rename("second/h.h", "one.h"), os.Symlink("../one.h", "second/h.h")))
			},
			change: func(w *world) { w.must(cmp.Or(os.Remove("second/h.h"), os.Symlink("../two.h", "second/h.h"))) }, named: "second/h.h changed",
		},
		"copy that #pragma once has skipped": {
			setUp: func(w *world) {
				w.write("k.cu", "#include <h.h>\n#include <other.h>\n")
				w.write("first/other.h", "1")
				then := time.Unix(1e9, 0)
				w.must(cmp.Or(os.Chtimes("first/other.h", then, then), os.Chtimes("second/h.h", then, then)))
			},
			change: func(w *world) { w.write("first/other.h", "2") }, named: "first/other.h changed",
		},
		"link that becomes a copy": {
			setUp:  func(w *world) { w.must(cmp.Or(os.Remove("second/h.h"), os.Link("k.cu", "second/h.h"))) },
			change: func(w *world) { w.must(os.Remove("second/h.h")); w.write("second/h.h", "#include <h.h>\n") }, named: "second/h.h changed",
		},
	}
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.setUp != nil {
				c.setUp(w)
			}
			w.expect("ran", "no earlier build")
			w.expect("file", "cache hit")
			c.change(w)
			w.expect("ran", c.named)
			w.expect("file", "cache hit")
		})
	}
}

// The file that the compiler read is old and untouched, but the path now leads to another.
func TestPathRedirectedDuringCompile(t *testing.T) {
	for name, redirect := range map[string]func() error{
		"link":        func() error { return cmp.Or(os.Remove("second"), os.Symlink("real/v2", "second")) },
		"inner link":  func() error { return cmp.Or(os.Remove("real/current"), os.Symlink("v2", "real/current")) },
		"folder":      func() error { return cmp.Or(os.Rename("real/v1", "real/v0"), os.Rename("real/v2", "real/v1")) },
		"header left": func() error { return os.Remove("first/asked.h") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("k.cu", "#include <h.h>\n#if __has_include(<asked.h>)\n")
			w.write("first/asked.h", "")
			w.write("real/v1/h.h", "1")
			w.write("real/v2/h.h", "2")
			w.must(cmp.Or(os.RemoveAll("second"), os.Symlink("v1", "real/current"), os.Symlink("real/current", "second")))
			w.during = func() { w.must(redirect()) }
			w.expect("ran", "changed during the compile")
			w.during = func() {}
			w.expect("ran", "")
			w.expect("file", "")
		})
	}
}

func TestMessagesKeepTheirLocale(t *testing.T) {
	for ignoresLocale, how := range map[bool]string{false: "ran", true: "file"} {
		w := newWorld(t)
		w.change = func(a *action.Action) { a.IgnoresLocale = ignoresLocale }
		t.Setenv("LC_ALL", "C.UTF-8")
		w.expect("ran", "")
		t.Setenv("LC_ALL", "C")
		w.expect(how, "")
		w.expect("file", "")
	}
}

func TestWhatDoesNotMatterHits(t *testing.T) {
	w := newWorld(t)
	w.expect("ran", "")
	w.write("second/h.h", "1")
	w.write("first/unrelated.h", "")
	w.expect("file", "")
	w.checkOut()
	w.expect("file", "")
	w.write("second/h.h", "2")
	w.expect("ran", "")
	w.write("second/h.h", "1")
	w.expect("file", "")
}

func TestAbsoluteIncludeStaysWithItsCheckout(t *testing.T) {
	w := newWorld(t)
	first, _ := os.Getwd()
	w.change = func(a *action.Action) { a.Reads.Source.Macros = []string{`CONFIG="` + first + `/second/h.h"`} }
	w.expect("ran", "")
	w.expect("file", "")
	w.checkOut()
	w.expect("ran", "")
}

func TestOnlyPathsThatBeginWithTheCheckoutMove(t *testing.T) {
	for flag, want := range map[string]string{
		"/src": "@", "-I/src/include": "-I@/include", "-isystem/src": "-isystem@", "-I/src/lib/src/x": "-I@/lib/src/x", "-I/src/src": "-I@/src",
		"-ffile-prefix-map=/src=.": "-ffile-prefix-map=@=.", "CPATH=/src/a:/src/b": "CPATH=@/a:@/b",
		"-I/usr/src/x": "-I/usr/src/x", "-Ilib/src/x": "-Ilib/src/x", "../src/k.cu": "../src/k.cu", "/src2/x": "/src2/x",
	} {
		if got := strings.ReplaceAll(withoutCheckout(flag, "/src"), "\x00", "@"); got != want {
			t.Errorf("%s became %s, want %s", flag, got, want)
		}
	}
}

func TestActionHitsWhereItsFileDoesNot(t *testing.T) {
	w := newWorld(t)
	w.expect("ran", "")
	w.flags = []string{"-O2"}
	w.expect("action", "new: -O2; gone: -O1")
	w.flags = []string{"-O3"}
	w.change = func(a *action.Action) { a.Env = []string{"X=1"} }
	w.expect("ran", "")
	w.flags = []string{"-O4"}
	w.change = func(a *action.Action) { a.Scope = action.Nowhere }
	w.expect("ran", "")
}

func TestMissNamesTheFlagsThatWereTyped(t *testing.T) {
	w := newWorld(t)
	w.typed = []string{"-c", "-lineinfo"}
	w.expect("ran", "")
	w.flags, w.typed = []string{"-ftz=1"}, []string{"-c", "-use_fast_math"}
	w.expect("action", "the command changed; new: -use_fast_math; gone: -lineinfo\n")
	w.typed = []string{"-c", "--use_fast_math"}
	w.expect("file", "")
}

func TestSlowestFileKeepsItsLongestCompile(t *testing.T) {
	w := newWorld(t)
	for _, w.cpu = range []time.Duration{time.Second, 4 * time.Second, time.Millisecond} {
		w.write("second/h.h", w.cpu.String())
		w.expect("ran", "")
	}
	if slowest := store.Open(store.Config{Dir: w.cache}).Stats().Slowest; len(slowest) != 1 || slowest[0].Spent != 4*time.Second {
		t.Fatalf("got %+v", slowest)
	}
}

func TestWhatIsNeverReused(t *testing.T) {
	header := func(text string) func(*world) { return func(w *world) { w.write("second/h.h", text) } }
	cases := map[string]func(*world){
		"no earlier build":   func(w *world) { w.status = 1 },
		"because of a flag":  func(w *world) { w.uncacheable = "of a flag" },
		"reads who knows":    func(w *world) { w.change = func(a *action.Action) { a.Reads.Unknown = "reads who knows" } },
		"during the compile": func(w *world) { w.during = func() { w.write("second/h.h", "2") } },
		"computes the operand": func(w *world) {
			w.write("k.cu", "#include <h.h>\n#if HAS(TEXT(x.h))\n")
			header("#define HAS(name) __has_include(name)")(w)
		},
		"paste the name":            header("#define CAT(a, b) a##b\n#if CAT(__has_, include)(<x.h>)"),
		"pastes from parts":         header("#define J(a, b, c, d, e, f) a##b##c##d##e##f\nJ(__, T, I, M, E, __)"),
		"no tool that twincc knows": func(w *world) { w.change = func(a *action.Action) { a.Args[0] = "env" } },
		"the command behind": func(w *world) {
			w.change = func(a *action.Action) { a.Reads.HasSameCommand = func() bool { return false } }
		},
		"assembly that": func(w *world) {
			w.change = func(a *action.Action) { a.Stdin = []byte(`__asm__ volatile(".Inc" "Bin x");`) }
		},
		"date or time":         header("__TI\\\nME__"),
		"includes a file":      header(`asm(".incbin \"x\"");`),
		"the times of files":   header(`#pragma GCC dependency "x"`),
		"such as a header map": func(w *world) { w.must(os.RemoveAll("first")); w.write("first", "") },
		"not a regular file":   func(w *world) { w.must(cmp.Or(os.Remove("second/h.h"), os.Symlink("/proc/self/stat", "second/h.h"))) },
	}
	for named, setUp := range cases {
		t.Run(named, func(t *testing.T) {
			w := newWorld(t)
			setUp(w)
			w.expect("ran", named)
			w.expect("ran", named)
		})
	}
}

func TestStatistics(t *testing.T) {
	w := newWorld(t)
	w.expect("ran", "")
	w.expect("file", "")
	w.expect("file", "")
	st := store.Open(store.Config{Dir: w.cache})
	stats := st.Stats()
	want := store.Tallies{
		{Work: store.Work{Stage: store.Source}, Hits: 2, Misses: 1},
		{Work: store.Work{Stage: action.FrontEnd, Target: "sm_80"}, Misses: 1, Spent: time.Second, Saved: 2 * time.Second},
	}
	if !slices.Equal(stats.Tallies, want) || len(stats.Slowest) != 1 || len(stats.Reasons) != 1 || stats.Reasons[0].Count != 1 {
		t.Fatalf("got %+v", stats)
	}
	w.must(st.Zero())
	if zeroed := st.Stats(); len(zeroed.Tallies) > 0 || zeroed.Bytes != stats.Bytes {
		t.Fatalf("got %+v", zeroed)
	}
	w.expect("file", "")
}
