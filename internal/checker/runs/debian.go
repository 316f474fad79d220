package runs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/model/gpu"
)

// debianHIP matches the real path of HIP 5.7 as Debian packages it. It is patched to load the code for a related processor
// if there is none for the GPU. Debian's HIP 6 no longer does, and AMD's own never did.
var debianHIP = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/usr/lib/[^/]+-linux-gnu/libamdhip64\.so\.5\.7\.\d+$`)
})

// debianFallback returns the processor whose code Debian's HIP 5.7 loads on a device, or "". The list is that of the package's NEWS file.
func debianFallback(device string) string {
	switch processor, _, _ := strings.Cut(device, ":"); processor {
	case "gfx902", "gfx909", "gfx90c":
		return "gfx900"
	case "gfx1011", "gfx1012", "gfx1013":
		return "gfx1010"
	case "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036":
		return "gfx1030"
	}
	return ""
}

// withDebianFallback returns a file's cell, or a better one if the file's runtime falls back to other code on the device.
func (t *Table) withDebianFallback(cell Cell, f *file, device string, l *loader) Cell {
	fallback := debianFallback(device)
	if !f.usesDebianHIP || fallback == "" || !cell.Runs.Fails() {
		return cell
	}
	other := l.judge(f, gpu.PosingAs(device, fallback))
	if other.Runs.Fails() {
		return cell
	}
	if note := fmt.Sprintf("Debian's HIP 5.7 loads code for %s on %s", fallback, device); !slices.Contains(t.Machine.Notes, note) {
		t.Machine.Notes = append(t.Machine.Notes, note)
	}
	return other
}
