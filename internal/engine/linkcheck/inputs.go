package linkcheck

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/clang/plan"
)

// maxArchive keeps a vendor's static libraries, of hundreds of megabytes, from being read at every link.
const maxArchive = 64 << 20

// linkerWords returns the words of a command as the linker gets them. The lists in -Wl,a,b and in nvcc's -Xlinker a,b and -la,b
// are taken apart, and nvcc's options files are read.
func linkerWords(args plan.Arguments) (words []string) {
	previous := ""
	for _, word := range args.Words {
		flag, value, _ := strings.Cut(word, "=")
		if strings.HasPrefix(word, "-Wl,") {
			flag, value = "-Xlinker", strings.TrimPrefix(word, "-Wl,")
		} else if slices.Contains(listFlags, previous) {
			flag, value = previous, word
		}
		previous = word
		switch {
		case value != "" && (flag == "-optf" || flag == "--options-file"):
			for path := range strings.SplitSeq(value, ",") {
				// A file that names another is rare, and one that names itself must not be followed.
				inner := slices.DeleteFunc(plan.Expand([]string{"@" + path}).Words, func(word string) bool {
					return strings.HasPrefix(word, "-optf") || strings.HasPrefix(word, "--options-file")
				})
				words = append(words, linkerWords(plan.Arguments{Words: inner})...)
			}
		case value != "" && slices.Contains(listFlags, flag):
			words = append(words, plan.Expand(strings.Split(value, ",")).Words...)
		case strings.HasPrefix(word, "-l"):
			for name := range strings.SplitSeq(word[2:], ",") {
				words = append(words, "-l"+name)
			}
		default:
			words = append(words, word)
		}
	}
	return words
}

// listFlags take a list with commas, as the next word or after "=".
var listFlags = []string{"-Xlinker", "--linker-options", "-optf", "--options-file"}

// staticInputs lists the objects and archives in the order of the command, with those that -l finds in the command's folders.
func (l *Link) staticInputs() (paths []string) {
	folders, isStatic := l.libraryFolders(), l.args.Has("-static")
	for i, word := range l.words {
		name, isLibrary := strings.CutPrefix(word, "-l")
		if i > 0 && l.words[i-1] == "-l" {
			name, isLibrary = word, true
		}
		switch {
		case l.objects[word] != "":
			word = l.objects[word]
		case strings.HasSuffix(word, "-Bstatic"):
			isStatic = true
		case strings.HasSuffix(word, "-Bdynamic"):
			isStatic = false
		case isLibrary:
			word = findLibrary(name, folders, isStatic)
		}
		isInput := slices.Contains([]string{".o", ".obj", ".lo", ".a"}, filepath.Ext(word))
		if isInput && word != l.Output && sizeOf(word) > 0 && !slices.Contains(paths, word) {
			paths = append(paths, word)
		}
	}
	return paths
}

// sizeOf returns 0 for what is not a regular file.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

func isArchive(path string) bool { return filepath.Ext(path) == ".a" }

func isTooLargeToRead(path string) bool { return isArchive(path) && sizeOf(path) > maxArchive }

// findLibrary returns the file that a linker prefers for -lNAME or -l:FILE, or "".
func findLibrary(name string, folders []string, isStatic bool) string {
	files := []string{"lib" + name + ".so", "lib" + name + ".a"}
	if file, isExact := strings.CutPrefix(name, ":"); isExact {
		files = []string{file}
	} else if isStatic {
		files = files[1:]
	}
	for _, folder := range folders {
		for _, file := range files {
			if path := filepath.Join(folder, file); sizeOf(path) > 0 {
				return path
			}
		}
	}
	return ""
}

// libraryFolders lists where the linker was told to find shared libraries.
func (l *Link) libraryFolders() (folders []string) {
	for i, word := range l.words {
		switch folder, isFlag := strings.CutPrefix(word, "-L"); {
		case isFlag && folder != "":
			folders = append(folders, folder)
		case i > 0 && (l.words[i-1] == "-L" || l.words[i-1] == "--library-path"):
			folders = append(folders, word)
		case !strings.HasPrefix(word, "-") && strings.Contains(filepath.Base(word), ".so") && word != l.Output:
			folders = append(folders, filepath.Dir(word))
		}
	}
	return folders
}
