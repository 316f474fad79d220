package runs

import (
	"regexp"
	"slices"
	"sync"

	"github.com/twincc/twincc/internal/model/gpu"
)

// filesForOtherGPUs returns those of the rows that have no code for the GPU in a column, and that the package is taken not to use there.
func (p *Package) filesForOtherGPUs(rows []Row, column int) map[*file]bool {
	device := p.rows[0].Cells[column].GPU
	unneeded := membersForOtherGPUs(rows, column, device)
	forOthers := map[*file]bool{}
	for _, row := range rows {
		forOthers[row.file] = row.Cells[column].failure.needsOtherBuild() && (unneeded[row.file] || p.hasFallbackFor(row))
	}
	return forOthers
}

// membersForOtherGPUs returns the objects that a static library keeps for other GPUs, as libcublas_static.a does.
// The objects of one archive are judged together, like the fat binaries of a shared library that was linked from them.
func membersForOtherGPUs(rows []Row, column int, device string) map[*file]bool {
	members, targets := map[string][]*file{}, map[string][][]string{}
	for _, row := range rows {
		archive := row.file.StaticLibrary
		if archive == "" || row.Cells[column].Runs == OtherVendor {
			continue
		}
		builtFor := slices.Clone(row.Targets)
		for _, u := range row.file.units {
			builtFor = append(builtFor, u.formerTargets...)
		}
		members[archive], targets[archive] = append(members[archive], row.file), append(targets[archive], gpu.Distinct(builtFor))
	}
	unneeded := map[*file]bool{}
	for archive := range members {
		for i, isForOthers := range gpu.ForOtherGPUs(device, archive, targets[archive]) {
			unneeded[members[archive][i]] = isForOthers
		}
	}
	return unneeded
}

// withoutSpareImages applies the rule for images in arrays of bytes to a static library as a whole, since libcufft_static.a has
// an object for each GPU's images. If the archive has other code, such objects do not count. Otherwise those that fit best do.
func withoutSpareImages(rows []Row, column int) []Row {
	hasOtherCode, best := map[string]bool{}, map[string]int{}
	for _, row := range rows {
		switch archive, verdict := row.file.StaticLibrary, row.Cells[column].Runs; {
		case archive == "" || verdict == OtherVendor:
		case row.file.isOnlyEmbedded:
			best[archive] = max(best[archive], verdict.rank())
		default:
			hasOtherCode[archive] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
		archive := row.file.StaticLibrary
		return row.file.isOnlyEmbedded && (hasOtherCode[archive] || row.Cells[column].Runs.rank() < best[archive])
	})
}

// isForOtherGenerations reports whether a library has only code for certain GPUs, as sm_90a is, and none for the generation of the
// GPU in a column. An object does not count, since it would be linked with the others.
func isForOtherGenerations(row Row, column int) bool {
	cell := row.Cells[column]
	return cell.Runs == No && cell.failure.isSpecialized() && !row.file.isObject && gpu.AreForOtherGenerations(cell.GPU, row.Targets)
}

// hasGeneralCode reports whether a package has a library of its own that runs on the GPU in a column, and is not for certain GPUs alone.
// The package was then built with a list of targets that includes the GPU, and a library for sm_90a alone is a deliberate exception.
func (p *Package) hasGeneralCode(column int) bool {
	return p.hasOwnRunning(column, func(row Row) bool { return !gpu.AreSpecific(row.Targets) })
}

// hasOwnRunning reports whether a package has a file of its own that runs on the GPU in a column, and that matches.
// The files of a plain folder may have nothing to do with each other, and a bundled copy of cuBLAS says nothing about the package around it.
func (p *Package) hasOwnRunning(column int, matches func(Row) bool) bool {
	return p.isPackaged && slices.ContainsFunc(p.rows, func(row Row) bool {
		verdict := row.Cells[column].Runs
		return (verdict == Native || verdict == JIT) && !bundledLibrary().MatchString(row.file.Place()) && matches(row)
	})
}

// bundledLibrary matches NVIDIA's libraries, and the folder into which auditwheel or delvewheel copies those that a wheel needs.
var bundledLibrary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.libs/|/(lib(cu|nv|nccl|npp)|(cu|nv|npp)\w*64_)[^/]*$`)
})

// These match the libraries, and the code objects in their folders.
var (
	matrixCoreLibrary = sync.OnceValue(func() *regexp.Regexp { return rocmLibrary("hip(blas|sparse)lt") })
	rocBLAS           = sync.OnceValue(func() *regexp.Regexp { return rocmLibrary("rocblas") })
)

func rocmLibrary(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)/(` + name + `/([\d.]+/)?library/|(lib)?` + name + `(-[0-9a-f]+)?\.(so[\d.]*|dll)$)`)
}

// hasFallbackFor reports whether a row is part of hipBLASLt or hipSPARSELt, and the package also has rocBLAS. Those two support
// few GPUs. ROCm and PyTorch's wheels ship them for all, and use rocBLAS on the others.
func (p *Package) hasFallbackFor(row Row) bool {
	isInChosenFolder := slices.ContainsFunc([]string{"hipblaslt", "hipsparselt"}, func(name string) bool {
		_, folder := chosenFolder(name)
		return folder == row.file.Named()
	})
	return (isInChosenFolder || matrixCoreLibrary().MatchString(row.file.Place())) &&
		slices.ContainsFunc(p.rows, func(other Row) bool { return rocBLAS().MatchString(other.file.Place()) })
}
