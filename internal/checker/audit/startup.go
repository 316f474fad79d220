package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// checkStartup finds the global constructors that can use a kernel or a variable before it is registered.
// Only an ELF program or library shows the order of its constructors.
func checkStartup(f *gpufile.File) (findings []finding.Finding) {
	if f.Type == gpufile.Object || f.Host.Windows || f.HostUnread != "" {
		return nil
	}
	var registrations []hostcode.Registration
	for _, b := range f.FatBinaries {
		registrations = append(registrations, b.Registrations...)
	}
	for _, use := range hostcode.EarlyUses(f.Host, registrations) {
		var calls []string
		for _, addr := range use.Calls {
			name := fmt.Sprintf("%#x", addr)
			if s := f.Host.Enclosing(addr); s != nil {
				name = mangle.Readable(s.Name)
			}
			calls = append(calls, name)
		}
		early := finding.New(finding.EarlyLaunch, f.Name, use.Name,
			fmt.Sprintf("a global constructor can use %s %s before it is registered", use.Kind, mangle.Readable(use.Name)),
			"it gets there through "+strings.Join(slices.Compact(calls), ", then "),
			"constructors run in the order of the link, so put the GPU objects and any device link first, or wait for main")
		early.Cause = "order of constructors"
		findings = append(findings, early)
	}
	return findings
}
