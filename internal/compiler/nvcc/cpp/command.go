package cpp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// command is a preprocessor's command line, taken apart.
type command struct {
	// flags are the program and its flags, without the input, the outputs and -include. shared also leaves out -I and -iquote.
	flags, shared []string
	// forced are the operands of -include, and the others those of -iquote, -I and -isystem.
	forced, quoted, angled, system []string
	// namesWorkingFolder is set if the shared flags mean something else in another folder.
	namesWorkingFolder bool
	// unfit is a flag that rules a preamble out.
	unfit string
}

func readCommand(args []string, source string) command {
	var c command
	for at := 0; at < len(args); at++ {
		start, flag, value := at, args[at], ""
		for _, name := range []string{"-include", "-iquote", "-isystem", "-idirafter", "-I", "-D", "-U", "-o", "-x", "-MT", "-MF"} {
			if joined, is := strings.CutPrefix(args[start], name); is && at > 0 {
				flag, value = name, joined
				if joined == "" && at+1 < len(args) {
					at++
					value = args[at]
				}
				break
			}
		}
		c.add(flag, value, args[start:at+1], source)
	}
	return c
}

func (c *command) add(flag, value string, words []string, source string) {
	switch flag {
	case "-E", "-o", "-x", "-MD", "-MT", "-MF", source:
		return
	case "-include":
		_, err := os.Stat(value)
		c.forced, c.namesWorkingFolder = append(c.forced, value), c.namesWorkingFolder || err == nil && !filepath.IsAbs(value)
		return
	case "-iquote":
		c.quoted, c.flags = append(c.quoted, value), append(c.flags, words...)
		return
	case "-I":
		c.angled, c.flags = append(c.angled, value), append(c.flags, words...)
		if value == "-" || strings.HasPrefix(value, "=") {
			c.unfit = flag + value
		}
		return
	case "-isystem", "-idirafter":
		c.system, c.namesWorkingFolder = append(c.system, value), c.namesWorkingFolder || !filepath.IsAbs(value)
	case "-imacros", "-g3", "-ggdb3", "-Wunused-macros", "-Werror=unused-macros":
		c.unfit = flag
	}
	// Under -g the output names the working folder.
	c.namesWorkingFolder = c.namesWorkingFolder || strings.HasPrefix(flag, "-g") || strings.HasPrefix(flag, "--sysroot") || flag == "-isysroot"
	c.flags, c.shared = append(c.flags, words...), append(c.shared, words...)
}

// libraryTest returns a test for the headers that are not the project's own: those in
// a folder that -isystem names too, and the toolkit's, which nvcc names with -I.
func (c *command) libraryTest() func(header string) bool {
	folders := slices.Clone(c.system)
	for _, folder := range c.angled {
		if _, err := os.Stat(folder + "/cuda_runtime.h"); err == nil {
			folders = append(folders, folder)
		}
	}
	return func(header string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(filepath.Clean(header), filepath.Clean(folder)+"/") })
	}
}

// each returns a flag before each of its values.
func each(flag string, values []string) []string {
	var words []string
	for _, value := range values {
		words = append(words, flag, value)
	}
	return words
}
