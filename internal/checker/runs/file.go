package runs

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/model/gpu"
)

// file is the summary of one file, or of a set of code objects. It holds no reference to the file's data.
type file struct {
	// File has no data.
	filewalk.File
	size     int
	isObject bool
	isForX86 bool
	// soname is a shared library's own name, which it keeps when the file gets another.
	soname string
	// isExtensionModule is set for a library that Python can import.
	isExtensionModule bool
	units             []unit
	// unread is set if the file may have code that is not among the units.
	unread gpufile.Reason
	// extras are the images in the file's data, if the file has other code too. The library is taken to work without them.
	extras unit
	// isOnlyEmbedded is set if all its code lies among the host's data.
	isOnlyEmbedded bool
	// usesDebianHIP is set if this machine would load the code with the runtime that debianHIP matches.
	usesDebianHIP bool
	// members names the files of a set, if it has several.
	members []string
}

func (r *reader) readFile(f *gpufile.File) (*file, error) {
	units := make([]*unit, len(f.FatBinaries))
	needsSome := slices.ContainsFunc(f.FatBinaries, func(b *gpufile.FatBinary) bool { return f.Needs(b) && len(b.Registrations) > 0 })
	err := f.Each(func(i int, b *gpufile.FatBinary) (err error) {
		if b.Role != gpufile.LinkInput && (!needsSome || f.Needs(b)) {
			units[i], err = r.readUnit(f, b)
		}
		// A program may decrypt or complete its own data before loading it. That does not make the file damaged.
		if err != nil && b.Role == gpufile.Embedded {
			units[i], err = newUnit(), nil
			units[i].FatBinary = gpu.FatBinary{Targets: []string{"unknown"}, Images: []gpu.Image{{}}}
		}
		if units[i] != nil {
			units[i].sources = []Source{{r.count, i}}
		}
		return err
	})
	read := &file{File: f.File, size: len(f.Data), isObject: f.Type == gpufile.Object, isForX86: f.IsForX86(), extras: unit{kind: Extras}}
	read.Data, read.isExtensionModule = nil, isExtensionModule(f)
	if f.Host != nil && f.Host.File != nil {
		read.soname = strings.Clone(f.Host.File.Soname())
	}
	contents := make([]gpufile.Content, len(units))
	for i, b := range f.FatBinaries {
		switch u := units[i]; {
		case u == nil:
		case len(u.Images) == 0 && b.Role != gpufile.Registered:
			if f.Needs(b) {
				read.unread = gpufile.ExternalCode
			}
		case u.isProbe:
			contents[i] = gpufile.OnlyProbes
		default:
			contents[i] = gpufile.HasCode
		}
	}
	// A program that loads all of its code by itself is taken to choose what fits.
	loose := newUnit()
	decides, hostToolkit := f.Deciding(contents)
	for i, b := range f.FatBinaries {
		switch {
		case decides[i] && f.Needs(b):
			read.units = append(read.units, *units[i])
		case decides[i]:
			loose.merge(*units[i])
			read.isOnlyEmbedded = b.Role == gpufile.Embedded
		case b.Role == gpufile.Embedded && (needsSome || units[i] != nil):
			labels, _ := b.Labels() // An embedded image that cannot be read has an unknown target.
			read.extras.Merge(gpu.FatBinary{Targets: gpufile.TargetsOf(labels)})
			read.extras.sources = append(read.extras.sources, Source{r.count, i})
		}
	}
	for i := range loose.Images {
		loose.Images[i].RaiseToolkit(hostToolkit)
	}
	if loose.Images != nil {
		loose.kind = SelfLoaded
		read.units = []unit{*loose}
	}
	if len(f.FatBinaries) == 0 {
		read.unread = f.HostUnread
	}
	return read, err
}

func isExtensionModule(f *gpufile.File) bool {
	if f.Host != nil {
		for _, s := range f.Host.Symbols {
			if strings.HasPrefix(s.Name, "PyInit_") {
				return true
			}
		}
	}
	return strings.HasSuffix(f.Name, ".pyd") || strings.Contains(f.Name, ".cpython-") || strings.Contains(f.Name, ".abi3.")
}

// join adds a code object to the set that started with f, and renames f after the folder that holds them all.
func (f *file) join(member *file) {
	if f.members == nil {
		f.members = []string{f.Name}
	}
	f.members = append(f.members, member.Name)
	for _, u := range slices.Concat(f.units[1:], member.units) {
		f.units[0].merge(u)
	}
	f.units = f.units[:1]
	shared := 0
	for shared < min(len(f.Name), len(member.Name)) && f.Name[shared] == member.Name[shared] {
		shared++
	}
	folder := f.Name[:strings.LastIndexAny(f.Name[:shared], `/\(`)+1]
	f.Name = folder + "*" + strings.Repeat(")", max(0, strings.Count(folder, "(")-strings.Count(folder, ")")))
}

// unitOf returns the unit that stands for the fat binary with an index, or nil.
func (f *file) unitOf(fatBinary int) *unit {
	at := slices.IndexFunc(f.units, func(u unit) bool { return u.kind == Plain && u.sources[0].FatBinary == fatBinary })
	if at < 0 {
		return nil
	}
	return &f.units[at]
}

func (f *file) hasCode() bool { return len(f.units) > 0 || f.unread != "" }

func (f *file) targets() []string {
	targets := []string{}
	for _, u := range f.units {
		targets = append(targets, u.Targets...)
	}
	return gpu.Distinct(targets)
}
