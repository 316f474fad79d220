package clang

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/cc1"
	"github.com/twincc/twincc/internal/compiler/clang/plan"
	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/toolchain"
)

// whyUncacheable names what a cache could not account for, or could not replay.
func (p *planner) whyUncacheable(source string) string {
	switch _, wantsStatistics := p.statisticsFile(); {
	case wantsStatistics:
		return "the time and memory of its jobs are to be reported"
	case source == cc1.StdinName || !cc1.IsRegular(source):
		return "its source is not a regular file"
	case p.Args.Has("-v", "-save-temps*", "--save-temps*", "-fuse-cuid=random"):
		return "the command has -v, -save-temps or -fuse-cuid=random"
	}
	return ""
}

func unknownFlags(planned *plan.Unit) []toolchain.Flag {
	var unknown []toolchain.Flag
	for _, job := range planned.Jobs {
		for _, flag := range cc1.UnknownFlags(job) {
			unknown = append(unknown, toolchain.Flag{Tool: job.Tool(), Text: flag})
		}
	}
	return unknown
}

// hidesPaths reports whether the output may depend on where its files are, in a form that no search of it would find:
// compressed, hashed, in bitcode, or through a list of paths to treat differently.
func hidesPaths(planned *plan.Unit) bool {
	return planned.Model != plan.CUDA || planned.Jobs[planned.Host].Has("-flto*", "-emit-llvm-bc", "-fembed-bitcode*") ||
		slices.ContainsFunc(planned.Jobs, func(job plan.Job) bool {
			return job.Has("-fcoverage-mapping", "-coverage-*", "-fprofile-*", "-fpseudo-probe*", "-fsanitize=*", "-flto=thin",
				"-funique-internal-linkage-names", "-gembed-source", "-include-pch", "-fdiagnostics-absolute-paths")
		})
}

// flags is the command as it matters to the outcome.
func (p *planner) flags(planned *plan.Unit, ordinal int) []string {
	var flags []string
	if p.links {
		flags = append(flags, fmt.Sprint("link ", ordinal, " ", p.Args.Value("-o*")))
	}
	// Clang hashes the user's -cuid, which may be a path. With no id at all, it hashes the identity of the source file.
	id := planned.Jobs[planned.Host].Value("-cuid=*")
	if hidesPaths(planned) || !p.Args.DerivesID() && (id == "" || strings.Contains(id, "/")) {
		// The cache would take a plain path for one that moves with the checkout.
		folder, _ := os.Getwd()
		flags = append(flags, fmt.Sprintf("folder %x", sha256.Sum256([]byte(folder))))
	}
	for _, job := range planned.Jobs {
		if job.Has("-debug-info-kind=*") {
			flags = append(flags, family.MappedFolderFlags(job.Values("-fdebug-prefix-map=*"))...)
		}
		if job.IsCompile() {
			job = job.Without(cc1.DependencyFlags...)
		}
		// The unit id takes the place of these.
		if p.Args.DerivesID() {
			job = job.Without("-cuid=*", "-fsycl-unique-prefix=*")
		}
		flags = append(flags, p.Temp.HideNames(job)...)
	}
	return flags
}
