package cache

import (
	"bytes"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// This file decides whether a copy of the source tree elsewhere would get the same output.

// CheckoutOf guesses the root of the source tree: the deepest folder that holds both the source and the working folder.
func CheckoutOf(source string) string {
	root, _ := os.Getwd()
	for ; len(root) > 1; root = filepath.Dir(root) {
		if strings.HasPrefix(source, root+"/") {
			return root
		}
	}
	return ""
}

// joinedPathFlags are the flags that take a path with nothing between.
var joinedPathFlags = []string{"-I", "-L", "-B", "-o", "-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros"}

// withoutCheckout puts a zero byte in the place of the checkout, in each of a flag's paths that begins with it.
// A path that only has it further in, as /usr/src/lib has /src, does not move with the checkout.
func withoutCheckout(flag, checkout string) string {
	key := ""
	for {
		before, after, found := strings.Cut(flag, checkout)
		key, flag = key+before, after
		if !found {
			return key
		}
		start := key[strings.LastIndexAny(key, "=,: ")+1:]
		beginsPath := start == "" || slices.Contains(joinedPathFlags, start)
		if beginsPath && (after == "" || after[0] == '/' || after[0] == '=') {
			key += "\x00"
		} else {
			key += checkout
		}
	}
}

// includesByCheckoutPath reports whether a file or a macro may name one of the checkout's headers by its absolute path.
// In another checkout, that name would still lead to this one.
func (s *Source) includesByCheckoutPath(snapshots []*inputs.Snapshot) bool {
	return slices.ContainsFunc(snapshots, func(snapshot *inputs.Snapshot) bool {
		return slices.ContainsFunc(snapshot.AbsoluteNames, func(name string) bool { return strings.HasPrefix(name, s.checkout+"/") })
	})
}

// mapsPartOfCheckout reports whether a prefix map replaces only the start of the checkout's path, as -ffile-prefix-map=$HOME=. does.
// __FILE__ then holds the rest of that path, which a search for the whole of it would not find.
func (s *Source) mapsPartOfCheckout() bool {
	return slices.ContainsFunc(s.MappedFolders, func(folder string) bool { return folder != s.checkout && strings.HasPrefix(s.checkout, folder) })
}

// holdsText reports whether an output holds a text, perhaps in a compressed section, as under -gz.
func holdsText(output []byte, text string) bool {
	if bytes.Contains(output, []byte(text)) {
		return true
	}
	object, err := elf.NewFile(bytes.NewReader(output))
	if err != nil {
		return false
	}
	return slices.ContainsFunc(object.Sections, func(section *elf.Section) bool {
		if section.Flags&elf.SHF_COMPRESSED == 0 && !strings.HasPrefix(section.Name, ".zdebug") {
			return false
		}
		data, err := io.ReadAll(section.Open())
		return err != nil || bytes.Contains(data, []byte(text))
	})
}

// mayMeasurePaths reports whether code could depend on the checkout's path without holding it, as by
// sizeof(__FILE__), by a library's macro that hashes __FILE__, or by a template that hashes the name of a lambda's type.
func (s *Source) mayMeasurePaths(snapshots []*inputs.Snapshot) bool {
	isMapped := func(path string) bool {
		return slices.ContainsFunc(s.MappedFolders, func(folder string) bool {
			return strings.HasPrefix(folder, s.checkout) && strings.HasPrefix(path, folder)
		})
	}
	var names []string
	computesOnSignature := false
	for _, snapshot := range snapshots {
		names = append(names, snapshot.Macros.PathNames...)
		computesOnSignature = computesOnSignature || snapshot.Macros.ComputesOnSignature
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return slices.ContainsFunc(inputs.Merge(snapshots)[0].Files, func(f inputs.File) bool {
		return strings.HasPrefix(f.Path, s.checkout+"/") && !isMapped(f.Path) && (computesOnSignature || f.UsesOwnPath || inputs.Mentions(f.Path, names))
	})
}

// boundKey names a note of the working folder in which this source was last stored for one checkout only.
func (s *Source) boundKey() store.Key {
	type boundNote struct{ Source store.Key }
	return store.KeyOf(boundNote{s.query(false).Key})
}

// boundElsewhere returns that folder, if it is not this one.
func (s *Source) boundElsewhere() string {
	var other string
	if here, _ := os.Getwd(); !s.Get(s.boundKey(), &other) || other == here {
		return ""
	}
	return other
}
