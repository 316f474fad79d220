package compare

import (
	"regexp"
	"strings"
	"sync"

	"github.com/twincc/twincc/internal/checker/gpufile"
)

// A release is often a folder with a package for each Python, toolkit and processor, which all hold files of the same names.

var (
	// packageFile splits the name of a package into that of its project, and the rest from the version on.
	packageFile = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?)([-_]v?\d.*)?\.(?:whl|conda|deb|rpm|zip|tgz|tar(?:\.\w+)?)$`)
	})
	// systemTag matches the words that tell the packages of one release apart, except for the toolkit.
	systemTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(cp|py|pp)\d+t?|torch\d[\d.]*\d|cxx11abi(true|false)|x86_64|amd64|aarch64|arm64|win|musl`)
	})
	toolkitTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(cuda|cu|rocm)[_-]?\d+(\.\d+)?`) })
)

// splitPackage splits a path after the first package file in it. The first result is "" if there is none.
func splitPackage(name string) (packagePath, within string) {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if packageFile().MatchString(part) {
			return strings.Join(parts[:i+1], "/"), strings.Join(parts[i+1:], "/")
		}
	}
	return "", name
}

// withoutRelease reduces the path of a package to its folder, its project and the words that match the tags.
func withoutRelease(packagePath string, tags ...*regexp.Regexp) string {
	at := strings.LastIndex(packagePath, "/") + 1
	match := packageFile().FindStringSubmatch(packagePath[at:])
	if match == nil {
		return packagePath
	}
	words := []string{packagePath[:at] + match[1]}
	for _, tag := range tags {
		words = append(words, tag.FindAllString(match[2], -1)...)
	}
	return strings.Join(words, " ")
}

// keysAcrossReleases returns ways to name a file in a package that hold from one release to the next, the strictest first.
// They leave any other path as it is.
func keysAcrossReleases() (keys []func(name string) string) {
	for _, tags := range [][]*regexp.Regexp{{systemTag(), toolkitTag()}, {systemTag()}} {
		for _, keyWithin := range []func(string) string{exact, withoutVersion} {
			keys = append(keys, func(name string) string {
				if packagePath, within := splitPackage(name); packagePath != "" {
					return withoutRelease(packagePath, tags...) + "/" + keyWithin(within)
				}
				return name
			})
		}
	}
	return keys
}

func packageKey(packagePath string) string {
	return withoutRelease(packagePath, systemTag(), toolkitTag())
}

// alternativesTo returns the libraries that may stand in for one of either build: those of its package whose paths differ from its
// own only by a toolkit or a target. If this build has no such package, they are the copies of the library in its other packages.
func (b *build) alternativesTo(l *library) (others []*library) {
	packagePath, within := splitPackage(l.name)
	key, named := gpufile.Variant(within, l.targets())
	ownPackage := packageKey(packagePath)
	isDropped := packagePath != "" && !b.packages[ownPackage]
	if named == nil && !isDropped {
		return nil
	}
	for _, other := range b.libraries {
		otherPackage, otherWithin := splitPackage(other.name)
		otherKey, _ := gpufile.Variant(otherWithin, other.targets())
		standsIn := otherKey == key && packageKey(otherPackage) == ownPackage
		if isDropped {
			standsIn = withoutVersion(otherKey) == withoutVersion(key)
		}
		if standsIn && other != l {
			others = append(others, other)
		}
	}
	return others
}

// notePackage records the package file, if any, that a path within the build names or leads through.
func (b *build) notePackage(name string) {
	if packagePath, _ := splitPackage(name); packagePath != "" {
		b.packages[packageKey(packagePath)] = true
	}
}
