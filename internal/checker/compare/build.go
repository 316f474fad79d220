package compare

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/checker/filewalk"
	"github.com/twincc/twincc/internal/checker/gpufile"
	"github.com/twincc/twincc/internal/checker/size"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/amdgpu"
	"github.com/twincc/twincc/internal/format/device"
	"github.com/twincc/twincc/internal/format/ptx"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
)

// build is all the GPU code under one path.
type build struct {
	path      string
	libraries []*library
	// plain holds the names of the programs and libraries that have no GPU code.
	plain map[string]bool
	// packages holds the packageKey of each package file, whether or not it has GPU code.
	packages map[string]bool
	// linked gives the library for each of the other names that it has in a package, as hard links.
	linked  map[string]*library
	account size.Account
	names   *names
	links   gpufile.ObjectLinks[unit]
	// linkResults are the device links whose results are still objects.
	linkResults []linkResult
}

type linkResult struct {
	*unit
	findInputs gpufile.FindInputs[unit]
}

// names interns symbol names and caches mangle.AcrossBuilds for them. Each name occurs once for every target of both builds.
type names struct{ known sync.Map }

type name struct{ spelled, stable string }

func (n *names) of(spelled string) name {
	known, ok := n.known.Load(spelled)
	if !ok {
		known, _ = n.known.LoadOrStore(spelled, name{spelled, mangle.AcrossBuilds(spelled)})
	}
	return known.(name)
}

func read(path string, names *names, options filewalk.Options) (*build, error) {
	b := &build{path: path, plain: map[string]bool{}, packages: map[string]bool{}, linked: map[string]*library{}, names: names}
	// The files of a set of code objects share one name.
	byName, byFile := map[string]*library{}, map[string]*library{}
	options.Linked = func(link, content filewalk.File) {
		if l := byFile[nameWithin(&gpufile.File{File: content}, content.Place())]; l != nil {
			b.linked[nameWithin(&gpufile.File{File: link}, link.Place())] = l
		}
	}
	// This is the only sign of a package that holds no binary.
	options.Skip = func(f filewalk.File, _ bool) bool {
		b.notePackage(nameWithin(&gpufile.File{File: f}, f.Place()))
		return false
	}
	failures := gpufile.WalkWith([]string{path}, options, func(f *gpufile.File) error {
		b.notePackage(nameWithin(f, f.Place()))
		if len(f.FatBinaries) == 0 && f.HostUnread == "" {
			b.plain[nameWithin(f, f.Place())] = true
			return nil
		}
		l, err := b.readFile(f)
		if err != nil {
			return err
		}
		if first := byName[l.name]; first != nil {
			first.merge(l)
		} else {
			byName[l.name], b.libraries = l, append(b.libraries, l)
		}
		byFile[nameWithin(f, f.Place())] = byName[l.name]
		return nil
	})
	for _, result := range b.linkResults {
		inputs, units, _ := result.findInputs()
		result.Inputs = inputs
		for _, input := range units {
			input.LinkedInto = append(input.LinkedInto, result.FatBinary)
		}
	}
	for _, l := range b.libraries {
		if len(l.members) == 1 {
			l.name, l.members = l.members[0], nil
		}
	}
	return b, filewalk.Join(failures)
}

// nameWithin returns a path relative to the top of the build. All members of a static library get the library's path.
func nameWithin(f *gpufile.File, place string) string {
	for _, extension := range []string{".a", ".lib"} {
		if at := strings.LastIndex(place, extension+"/"); at >= 0 && f.Member && f.Type == gpufile.Object {
			place = place[:at+len(extension)]
		}
	}
	// A file that was named on the command line is the whole build. So are the members of a named archive, unless it is a package.
	if !f.Found {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(place, f.Root()), "/")
}

func (b *build) readFile(f *gpufile.File) (*library, error) {
	l := newLibrary(nameWithin(f, f.Place()))
	l.isObject, l.isForX86 = f.Type == gpufile.Object && !f.Member, f.IsForX86()
	if f.Host != nil {
		for _, s := range f.Host.Symbols {
			if stable, origins := mangle.Stable(s.Name); origins != nil {
				l.hostNames[stable] = insert(l.hostNames[stable], s.Name)
			}
		}
	}
	if f.HostUnread != "" {
		s := l.side(host)
		s.images, s.unread = insert(s.images, format.Digest(f.Data)), true
	}
	var mutex sync.Mutex
	count := len(f.FatBinaries)
	units, reached, contents := make([]size.Unit, count), make([]*unit, count), make([]gpufile.Content, count)
	err := f.Each(func(n int, fat *gpufile.FatBinary) error {
		images, err := fat.Inspect(true, func(image *device.Image, data []byte) {
			digest := b.prepare(image, data)
			mutex.Lock()
			defer mutex.Unlock()
			s := l.side(image.Target)
			s.images = insert(s.images, digest)
		})
		for _, image := range images {
			units[n].Add(image)
		}
		reached[n], contents[n] = newUnit(b.names, fat, images)
		mutex.Lock()
		defer mutex.Unlock()
		for _, r := range fat.Registrations {
			l.side(host).add(b.names, &format.Symbol{Entity: entity.Entity{Kind: r.Kind, Name: r.Name, Size: r.Size}})
		}
		for _, image := range images {
			s := l.side(image.Target)
			s.unread = s.unread || !image.Readable()
			for i := range image.Symbols {
				s.add(b.names, &image.Symbols[i])
			}
		}
		return err
	})
	findInputs := b.links.Add(f, func(n int) *unit { return reached[n] })
	if findInputs != nil && err == nil {
		b.linkResults = append(b.linkResults, linkResult{reached[0], findInputs})
	}
	l.reach.addFile(f, b.names, reached, contents, findInputs != nil)
	if set := f.Set(l.targets()); set != "" {
		l.name, l.members = nameWithin(f, set), []string{l.name}
	}
	b.account.Add(f, units)
	return l, err
}

// prepare interns an image's names, removes unit ids from the digests of its PTX, and returns a digest of the whole image.
func (b *build) prepare(image *device.Image, data []byte) uint64 {
	var stabilizer mangle.TextStabilizer
	share := func(spelled *string) {
		n := b.names.of(*spelled)
		*spelled = n.spelled
		if n.stable != n.spelled && image.Kind == format.PTX {
			stabilizer.Expect(n.spelled)
		}
	}
	for i := range image.Symbols {
		share(&image.Symbols[i].Name)
	}
	for i := range image.Functions {
		share(&image.Functions[i].Name)
	}
	// PTX spells out within a kernel's code its own name, and those of the variables and functions that it uses.
	if stabilizer.IsNeeded() {
		module, _ := ptx.Parse(data) // It has been parsed once.
		for i := range module.Symbols {
			image.Symbols[i].Digest = format.Digest(stabilizer.Apply(module.Symbols[i].Code))
		}
	}
	if image.Kind == format.CodeObject {
		return amdgpu.Digest(data)
	}
	return format.Digest(data)
}

// insert adds items to a sorted set.
func insert[T cmp.Ordered](set []T, items ...T) []T {
	for _, item := range items {
		if at, found := slices.BinarySearch(set, item); !found {
			set = slices.Insert(set, at, item)
		}
	}
	return set
}
