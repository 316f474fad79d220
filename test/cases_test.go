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

var leanCases = flag.Bool("lean", false, "judge twincc without the toolkit's headers, which is much quicker")

// forEachCase runs check on every case, in each language that the case is for.
func forEachCase(t *testing.T, lean bool, check func(*testing.T, judge, program)) {
	paths, err := filepath.Glob("testdata/cases/*.cu")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		p := readProgram(t, path)
		for _, language := range toolchain.Languages {
			if len(p.only) > 0 && !slices.Contains(p.only, language.Name) {
				continue
			}
			t.Run(strings.TrimSuffix(filepath.Base(path), ".cu")+"/"+language.Name, func(t *testing.T) {
				t.Parallel()
				check(t, newJudge(t, language, lean), p)
			})
		}
	}
}

func TestCases(t *testing.T) {
	t.Parallel()
	forEachCase(t, *leanCases, func(t *testing.T, j judge, p program) {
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
	forEachCase(t, true, func(t *testing.T, j judge, p program) {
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
