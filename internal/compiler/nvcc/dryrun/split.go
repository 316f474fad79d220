package dryrun

import (
	"slices"
	"strings"
)

// Bitcode is the file between the two halves of cicc, and OptimizedPTX is what the second half writes.
// They are named after no source and no target, so that the second half's result serves wherever its input is the same.
const (
	Bitcode      = Folder + "/device.bc"
	OptimizedPTX = Folder + "/device.ptx"
)

// route says how the two halves of cicc spell one of its flags. A half that has no spelling does not get the flag.
type route struct{ frontEnd, optimizer string }

// routes has the flags that cicc does not simply give to its front end. A name that ends in "=" is joined to its value.
var routes = map[string]route{
	"-arch": {"--nv_arch", "-arch="}, "-maxreg": {"", "-maxreg="}, "-m64": {"--m64", ""}, "--no-version-ident": {},
	"-ftz=": {"", "-ftz="}, "-prec_div=": {"", "-prec-div="}, "-prec_sqrt=": {"", "-prec-sqrt="}, "-fmad=": {"", "-fma="},
	"-fast-math": {"", "-fast-math"}, "-generate-line-info": {"--generate-line-info", "-generate-line-info"},
	"-w": {"-w", "-w"}, "--promote_warnings": {"--promote_warnings", "-Werror"}, "--device-c": {"--device-c", "--device-c"},
	"-tused": {"-tused", ""}, "-o": {"-o", ""},
}

// notSplit are the flags of cudafe++ that may also mean something to cicc's optimizer.
var notSplit = []string{"--debug_mode", "--partial-link", "--keep-device-functions", "-Werror", "-Wno-memory-space"}

// Split returns a step of cicc as two, by options that NVIDIA does not document: the front end, which writes Bitcode
// and all other files but the PTX, and the optimizer. If it is not known which of them a flag is for, it returns that flag instead.
func (s Step) Split() (frontEnd, optimizer Step, obstacle string) {
	frontEnd, optimizer = Step{s[0], "-lgenfe"}, Step{s[0], "-libnvvm"}
	forFrontEnd := knownFlags()[Translator]
	for at := 1; at < len(s); at++ {
		word := s[at]
		name, value, isJoined := strings.Cut(word, "=")
		if isJoined {
			name += "="
		}
		r, isRouted := routes[name]
		switch {
		case !isRouted && strings.HasPrefix(word, "-") && (!forFrontEnd.has(word) || startsWithAny(word, notSplit)):
			return nil, nil, word
		case !isRouted:
			frontEnd = append(frontEnd, word)
			continue
		case !isJoined && strings.HasSuffix(r.optimizer, "=") && at+1 < len(s):
			at++
			value = s[at]
		}
		if r.frontEnd != "" {
			frontEnd = append(frontEnd, slices.DeleteFunc([]string{r.frontEnd, value}, func(word string) bool { return word == "" })...)
		}
		if r.optimizer != "" {
			optimizer = append(optimizer, r.optimizer+value)
		}
	}
	return frontEnd.Set("-o", Bitcode).With("--emit-llvm-bc"), optimizer.With(Bitcode, "-o", OptimizedPTX), ""
}
