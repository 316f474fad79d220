package owner

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Outside is what the programs of a Python environment import from beyond its folder.
type Outside struct {
	// Editable are the packages that run from their source folders, which are their roots.
	Editable []*Package
	// Base lists the package folders of the Python from which a venv was made with --system-site-packages.
	Base []string
	// own holds the names of the environment's packages.
	own map[string]bool
}

// ReadOutside takes an environment, or its folder of packages.
func ReadOutside(environment string) Outside {
	o := Outside{own: map[string]bool{}}
	for _, site := range append(foldersIn(environment, "lib/python*/site-packages", "Lib/site-packages"), environment) {
		entries, _ := os.ReadDir(site)
		for _, entry := range entries {
			o.add(filepath.Join(site, entry.Name()))
		}
	}
	settings := map[string]string{}
	for line := range strings.Lines(readSmall(filepath.Join(environment, "pyvenv.cfg"))) {
		key, value, _ := strings.Cut(line, "=")
		settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	if home := settings["home"]; home != "" && strings.EqualFold(settings["include-system-site-packages"], "true") {
		o.Base = foldersIn(home, "Lib/site-packages")
		for _, own := range foldersIn(environment, "lib/python*") {
			folder := filepath.Base(own) + "/*-packages"
			o.Base = append(o.Base, foldersIn(filepath.Dir(home), "lib/"+folder, "lib64/"+folder, "local/lib/"+folder, "lib/python3/dist-packages")...)
		}
	}
	return o
}

// add reads one entry of a folder of packages.
func (o *Outside) add(entry string) {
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
		return
	}
	o.own[strings.ToLower(p.Name)] = true
	if info, err := os.Stat(p.Root); err == nil && info.IsDir() && filepath.IsAbs(p.Root) {
		p.Root = path.Clean(filepath.ToSlash(p.Root))
		o.Editable = append(o.Editable, p)
	}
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

// Folders returns those of the editable packages, and then the base's.
func (o Outside) Folders() (folders []string) {
	for _, p := range o.Editable {
		folders = append(folders, p.Root)
	}
	return append(folders, o.Base...)
}

// Owner takes a file in one of the Folders, and the package that lists it, which may be nil. It returns the package as the
// environment sees it. The file is not imported if it lies in another environment, or a package of this one hides the base's.
func (o Outside) Owner(folder string, listedBy *Package) (p *Package, isImported bool) {
	if at := slices.IndexFunc(o.Editable, func(p *Package) bool { return p.Root == folder }); at >= 0 {
		return o.Editable[at], listedBy == nil
	}
	return listedBy, listedBy == nil || !o.own[strings.ToLower(listedBy.Name)]
}

func foldersIn(dir string, patterns ...string) (folders []string) {
	for _, pattern := range patterns {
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
