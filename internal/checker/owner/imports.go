package owner

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Imports describes what the programs of a Python environment import besides the files that its records list.
type Imports struct {
	// Editable are the packages that run from their source folders, which are their roots.
	Editable []*Package
	// Shared lists the package folders that the environment shares with others: the user's, and those of the Python
	// from which a venv was made with --system-site-packages.
	Shared []string
	// python is the name of the version's folder, such as python3.12. It is empty on Windows.
	python string
	// own holds the names of the environment's packages.
	own map[string]bool
}

// ReadImports takes an environment, or its folder of packages.
func ReadImports(environment string) Imports {
	sites := append(foldersIn(environment, "lib/python*/site-packages", "Lib/site-packages"), environment)
	i := Imports{own: map[string]bool{}}
	site, _ := filepath.Abs(sites[0])
	// conda also has a link python3.1 to python3.12.
	site, _ = filepath.EvalSymlinks(site)
	if folder := filepath.Base(filepath.Dir(site)); filepath.Base(site) == "site-packages" && strings.HasPrefix(folder, "python") {
		environment, i.python = filepath.Dir(filepath.Dir(filepath.Dir(site))), folder
	}
	packages := packagesIn(sites)
	for _, p := range packages {
		i.own[strings.ToLower(p.Name)] = true
	}
	i.Shared = sharedWith(environment, i.python)
	packages = append(packages, slices.DeleteFunc(packagesIn(i.Shared), i.hides)...)
	i.Editable = slices.DeleteFunc(packages, func(p *Package) bool { return p.Root == "" })
	// The deepest comes first, so that it owns its files.
	slices.SortStableFunc(i.Editable, func(a, b *Package) int { return cmp.Compare(len(b.Root), len(a.Root)) })
	return i
}

func (i Imports) hides(shared *Package) bool { return i.own[strings.ToLower(shared.Name)] }

func sharedWith(environment, python string) (folders []string) {
	settings := map[string]string{}
	for line := range strings.Lines(readSmall(filepath.Join(environment, "pyvenv.cfg"))) {
		key, value, _ := strings.Cut(line, "=")
		settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	home := settings["home"]
	if home != "" && !strings.EqualFold(settings["include-system-site-packages"], "true") {
		return nil
	}
	if python == "" {
		return foldersIn(home, "Lib/site-packages")
	}
	site := python + "/*-packages"
	if user, _ := os.UserHomeDir(); os.Getenv("PYTHONNOUSERSITE") == "" {
		folders = foldersIn(cmp.Or(os.Getenv("PYTHONUSERBASE"), filepath.Join(user, ".local")), "lib/"+site)
	}
	if home == "" {
		return folders
	}
	base := filepath.Dir(home)
	folders = append(folders, foldersIn(base, "lib/"+site, "lib64/"+site, "local/lib/"+site, "local/lib64/"+site, "lib/python3/dist-packages")...)
	if foldersIn(base, condaRecords) != nil {
		// conda puts a package's libraries there.
		folders = append(folders, filepath.Join(base, "lib"))
	}
	return folders
}

// packagesIn lists the packages in some folders. Only an editable one has a root.
func packagesIn(sites []string) (packages []*Package) {
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, entry := range entries {
			if p := readEntry(filepath.Join(site, entry.Name())); p != nil {
				packages = append(packages, p)
			}
		}
	}
	return packages
}

// readEntry returns nil for an entry of a folder of packages that does not describe one.
func readEntry(entry string) *Package {
	p := &Package{Installer: Pip, Record: filepath.ToSlash(entry)}
	switch filepath.Ext(entry) {
	case ".egg-link":
		// `setup.py develop` writes the source folder on the first line.
		first, _, _ := strings.Cut(readSmall(entry), "\n")
		p.Name, p.Root = strings.TrimSuffix(filepath.Base(entry), ".egg-link"), strings.TrimSpace(first)
	case ".dist-info", ".egg-info":
		p.readPython(filepath.Base(entry), nil)
		p.Root = editableFolder(readSmall(filepath.Join(entry, "direct_url.json")))
	default:
		return nil
	}
	if info, err := os.Stat(p.Root); err != nil || !info.IsDir() || !filepath.IsAbs(p.Root) {
		p.Root = ""
	}
	p.Root = strings.TrimSuffix(filepath.ToSlash(p.Root), "/")
	return p
}

// editableFolder reads the record of PEP 610. It returns "" unless the package was installed with `pip install -e`.
func editableFolder(record string) string {
	var origin struct {
		URL    string
		Folder struct{ Editable bool } `json:"dir_info"`
	}
	if json.Unmarshal([]byte(record), &origin) != nil || !origin.Folder.Editable {
		return ""
	}
	address, err := url.Parse(origin.URL)
	if err != nil {
		return ""
	}
	if onDrive := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(onDrive) != "" {
		return onDrive
	}
	return address.Path
}

// Folders returns those of the editable packages, and then the shared ones.
func (i Imports) Folders() (folders []string) {
	for _, p := range i.Editable {
		folders = append(folders, p.Root)
	}
	return append(folders, i.Shared...)
}

// extensionTag matches the version of Python in a name such as _C.cpython-312-x86_64-linux-gnu.so.
var extensionTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.cpython-(\d)(\d+t?)m?-[^/]*$`) })

// Owner takes a file that was found in a folder, which is the environment or one of its Folders, and the package that lists the file or nil.
// It returns the package as the environment sees it. A file is not imported if it lies in another
// environment, was built for another Python, or is a shared package's that one of the environment's own hides.
func (i Imports) Owner(folder, place string, listedBy *Package) (p *Package, isImported bool) {
	editable := slices.IndexFunc(i.Editable, func(p *Package) bool { return strings.HasPrefix(place, p.Root+"/") })
	switch {
	case listedBy != nil && slices.Contains(i.Shared, folder):
		return listedBy, !i.hides(listedBy)
	case listedBy != nil || editable < 0:
		return listedBy, !slices.ContainsFunc(i.Editable, func(p *Package) bool { return p.Root == folder })
	}
	tag := extensionTag().FindStringSubmatch(place)
	return i.Editable[editable], tag == nil || i.python == "" || i.python == "python"+tag[1]+"."+tag[2]
}

func foldersIn(dir string, patterns ...string) (folders []string) {
	for _, pattern := range patterns {
		// An empty name of a folder matches nothing.
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, match := range matches {
			folders = append(folders, filepath.Join(dir, match))
		}
	}
	return folders
}

// readSmall returns "" for a file that is missing, or is not a regular one of a record's size.
func readSmall(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxRecord {
		return ""
	}
	content, _ := os.ReadFile(name)
	return strings.TrimPrefix(string(content), "\ufeff")
}
