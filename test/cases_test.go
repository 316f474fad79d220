package test

import (
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twincc/twincc/internal/testkit/oracle"
	"github.com/twincc/twincc/internal/testkit/toolchain"
)

var leanCases = flag.Bool("lean", true, "spare the toolkit's headers where a case can do without, and judge each case itself in one language")

// forEachCase runs check on every case, in each language that the case is for or else in one of them.
// The programs of `make gpu-test` are cases too.
func forEachCase(t *testing.T, lean, oneLanguage bool, check func(*testing.T, judge, program)) {
	var paths []string
	for _, pattern := range []string{"testdata/cases/*.cu", "gpu/*.cu"} {
		more, err := filepath.Glob(pattern)
		if err != nil || len(more) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		paths = append(paths, more...)
	}
	for _, path := range paths {
		p := readProgram(t, path)
		languages := slices.DeleteFunc(slices.Clone(toolchain.Languages), func(l toolchain.Language) bool {
			return len(p.only) > 0 && !slices.Contains(p.only, l.Name)
		})
		if oneLanguage {
			languages = languages[len(path)%len(languages):][:1]
		}
		for _, language := range languages {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".cu")+"/"+language.Name, func(t *testing.T) {
				t.Parallel()
				check(t, newJudge(t, language, lean), p)
			})
		}
	}
}

func TestCases(t *testing.T) {
	t.Parallel()
	forEachCase(t, *leanCases, false, func(t *testing.T, j judge, p program) {
		if err := j.verdict(p, j.build(p, "twincc", "clang++")); err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(p.untouched, j.language.Name) {
			return
		}
		// The length of a unit id moves what follows it, so both builds get the same ids.
		j.fixedIDs = true
		plain, built := j.build(p, "clang++"), j.build(p, "twincc", "clang++")
		if err := errors.Join(plain.err, built.err); err != nil {
			t.Fatal(err)
		}
		differences, err := oracle.Compare(j.env, plain.linked, built.linked)
		if err != nil || len(differences) > 0 {
			t.Fatalf("twincc changed correct code: %v\n%s", err, strings.Join(differences, "\n"))
		}
	})
}

// The cases and the judge are themselves tested, with plain clang. Without its hazard each case
// must come out right, and with it wrong, so that no case passes whatever twincc does.
func TestPlainClangNeedsHelp(t *testing.T) {
	t.Parallel()
	forEachCase(t, true, *leanCases, func(t *testing.T, j judge, p program) {
		control := p
		control.refuses, control.warns = nil, nil
		if err := j.verdict(control, j.build(control, "clang++", "-DCONTROL")); err != nil {
			t.Errorf("wrong even with -DCONTROL: %v", err)
		}
		if len(p.refuses)+len(p.warns) > 0 {
			// These must be programs that clang itself accepts.
			if b := j.build(p, "clang++"); b.err != nil {
				t.Error(b.err)
			}
			return
		}
		err := j.verdict(p, j.build(p, "clang++"))
		t.Log("plain clang:", err)
		if untouched := slices.Contains(p.untouched, j.language.Name); untouched != (err == nil) {
			t.Errorf("the case says untouched is %v, but plain clang's verdict is: %v", untouched, err)
		}
	})
}
