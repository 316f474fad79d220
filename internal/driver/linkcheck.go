package driver

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/audit"
	"github.com/twincc/twincc/internal/entity"
	"github.com/twincc/twincc/internal/finding"
	"github.com/twincc/twincc/internal/plan"
)

// maxArchive keeps a vendor's static libraries, of hundreds of megabytes, from being read at every link.
const maxArchive = 64 << 20

// linkCheck audits what a command links, with any compiler or linker.
type linkCheck struct {
	args   plan.Arguments
	output string
	// before tells a file that the command wrote from one that was there.
	before os.FileInfo
}

// watchLink is called before the command runs. It returns nil if the command does not link.
func watchLink(args plan.Arguments) *linkCheck {
	if !args.GeneratesCode() || !args.Links() {
		return nil
	}
	l := &linkCheck{args: args, output: cmp.Or(args.Value("-o", "--output=*", "--output-file"), args.Value("-o*"), "a.out")}
	l.before, _ = os.Stat(l.output)
	return l
}

// checkLink follows a command that ended with a status, and returns twincc's.
func (s *session) checkLink(l *linkCheck, status int) int {
	switch {
	case l == nil:
		return status
	case status != 0:
		// A linker knows a clash of ids only as a duplicate symbol.
		s.print(s.weigh(slices.DeleteFunc(l.inputFindings(), func(f finding.Finding) bool {
			return f.ID != finding.DuplicateUnitID || f.Severity != finding.Error
		})))
		return status
	case !l.wroteProgram():
		return status
	}
	findings := s.weigh(l.findings())
	s.print(findings)
	if finding.HasError(findings) {
		// Otherwise make would take it for finished.
		removeOutput(l.output)
		return exitFailure
	}
	return status
}

// wroteProgram reports whether the output is a new executable or shared library.
func (l *linkCheck) wroteProgram() bool {
	after, err := os.Stat(l.output)
	if err != nil || !after.Mode().IsRegular() ||
		l.before != nil && os.SameFile(l.before, after) && l.before.ModTime().Equal(after.ModTime()) {
		return false
	}
	file, err := os.Open(l.output)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, elf.EI_NIDENT+2)
	if _, err := io.ReadFull(file, head); err != nil || !strings.HasPrefix(string(head), elf.ELFMAG) {
		return false
	}
	kind := elf.Type(binary.LittleEndian.Uint16(head[elf.EI_NIDENT:]))
	return kind == elf.ET_EXEC || kind == elf.ET_DYN
}

func (l *linkCheck) findings() []finding.Finding {
	report := audit.Check([]string{l.output}, audit.Options{})
	findings := report.Findings
	for i, f := range findings {
		// A kernel may be left out for one GPU on purpose, and nvcc can make a library's device link with the program's.
		if f.ID == finding.MissingKernel && f.Partial || f.ID == finding.UnlinkedDeviceCode && f.Name != "" && l.args.Has("-shared", "--shared") {
			findings[i].Severity = finding.Warning
		}
	}
	for _, gap := range report.Unverified {
		findings = append(findings, gap.Finding())
	}
	for _, failure := range report.Unreadable {
		findings = append(findings, finding.Finding{
			ID: finding.Unverified, Severity: finding.Warning, Position: entity.Position{File: failure.Name},
			Message: fmt.Sprintf("this link is not verified: %v", failure.Err),
		})
	}
	if report.Files == 0 {
		return findings
	}
	return append(findings, l.inputFindings()...)
}

// inputFindings are the clashes between the inputs. All else about them shows in the output.
func (l *linkCheck) inputFindings() []finding.Finding {
	objects, archives := l.inputs()
	var clashes []finding.Finding
	for _, f := range audit.Check(slices.Concat(objects, archives), audit.Options{}).Findings {
		if f.Severity != finding.Error || f.ID != finding.DuplicateUnitID && f.ID != finding.NameClash {
			continue
		}
		// The linker may have taken only one of the two.
		if slices.ContainsFunc(archives, func(archive string) bool { return strings.Contains(f.Position.File+f.Message, archive+"(") }) {
			f.Severity = finding.Warning
		}
		clashes = append(clashes, f)
	}
	return clashes
}

// inputs lists the objects and archives that the command names by path.
func (l *linkCheck) inputs() (objects, archives []string) {
	for _, word := range l.args.Words {
		extension := filepath.Ext(word)
		if word == l.output || !slices.Contains([]string{".o", ".obj", ".lo", ".a"}, extension) {
			continue
		}
		switch info, err := os.Stat(word); {
		case err != nil || !info.Mode().IsRegular():
		case extension != ".a":
			objects = append(objects, word)
		case info.Size() <= maxArchive:
			archives = append(archives, word)
		}
	}
	return objects, archives
}
