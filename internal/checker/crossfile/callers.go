package crossfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/checker/hostcode"
	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/debuginfo"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/model/program"
)

// readStubSymbols lists the symbols by which another file can launch this one's kernels.
func (r *Reader) readStubSymbols() {
	r.out.Stubs = map[string]string{}
	r.eachKernel(func(m *module, registered hostcode.Registration) {
		symbols := r.in.Host.SymbolsAt(registered.Host)
		if m.code.Language == format.HIP {
			// HIP registers a pointer to the stub.
			symbols = append(symbols, r.in.Host.SymbolsAt(r.in.Host.Pointer(registered.Host))...)
		}
		for _, s := range symbols {
			if !mangle.IsInternal(s.Name) {
				r.out.Stubs[s.Name] = registered.Name
			}
		}
	})
}

// stubUse is a file's debug information about the stubs that it defines for other files, or leaves to them.
type stubUse struct {
	file    *program.File
	symbols map[string]bool
	records debuginfo.Records
}

// Arguments describes, for program.CheckArguments, the classes that pass from one file to another's kernel. The stubs give the kernel
// for each symbol. It reads the debug information only of files that refer to a stub, and of those that define it.
func Arguments(paths []string, stubs map[string]string) (arguments []program.Argument) {
	if len(stubs) == 0 {
		return nil
	}
	used := map[string]string{}
	eachStubUse(paths, stubs, false, func(_ hostFile, use *stubUse) {
		for symbol := range use.symbols {
			used[symbol] = stubs[symbol]
		}
	})
	if len(used) == 0 {
		return nil
	}
	var owners, callers []stubUse
	classes := map[string]bool{}
	eachStubUse(paths, used, true, func(f hostFile, use *stubUse) {
		var lists strings.Builder
		for symbol := range use.symbols {
			lists.WriteString(parameterList(used[symbol]))
		}
		use.read(f, used, func(class string) bool { return mentions(lists.String(), class) })
		for class := range use.records.ByName {
			classes[class] = true
		}
		owners = append(owners, *use)
	})
	if len(classes) == 0 {
		return nil
	}
	eachStubUse(paths, used, false, func(f hostFile, use *stubUse) {
		use.read(f, used, func(class string) bool { return classes[class] })
		callers = append(callers, *use)
	})
	for _, caller := range callers {
		compared := map[string]bool{}
		for _, symbol := range slices.Sorted(maps.Keys(caller.symbols)) {
			at := slices.IndexFunc(owners, func(owner stubUse) bool { return owner.symbols[symbol] })
			if kernel := stubs[symbol]; at >= 0 && !compared[kernel] {
				compared[kernel], arguments = true, append(arguments, sharedClasses(owners[at], caller, symbol, kernel)...)
			}
		}
	}
	return arguments
}

// eachStubUse visits the files with debug information that define one of the stubs, or else those in which one is undefined.
func eachStubUse(paths []string, stubs map[string]string, defined bool, visit func(hostFile, *stubUse)) {
	eachHostFile(paths, func(f hostFile) {
		if f.Section(".debug_info") == nil {
			return
		}
		use := &stubUse{file: f.described, symbols: map[string]bool{}}
		for _, s := range f.linkSymbols() {
			if stubs[s.Name] != "" && (s.Section > 0) == defined {
				use.symbols[s.Name] = true
			}
		}
		if len(use.symbols) > 0 {
			visit(f, use)
		}
	})
}

func (u *stubUse) read(f hostFile, stubs map[string]string, wanted func(class string) bool) {
	// Clang may describe the stub of an extern "C" kernel under the kernel's name.
	functions := maps.Clone(u.symbols)
	for symbol := range u.symbols {
		functions[stubs[symbol]] = true
	}
	// Damaged debug information does not change the outcome of a check.
	u.records, _ = debuginfo.ReadRecords(f.File, wanted, functions)
}

// sharedClasses pairs the classes among a kernel's parameters. Debug information may leave the stub out, as clang does for HIP,
// and the name of an extern "C" kernel has no parameters. So both are used.
func sharedClasses(owner, caller stubUse, symbol, kernel string) (arguments []program.Argument) {
	list, theirs, mine := parameterList(kernel), owner.records.Parameters, caller.records.Parameters
	byValue := slices.Concat(theirs[symbol], theirs[kernel], mine[symbol], mine[kernel])
	for _, class := range slices.Sorted(maps.Keys(owner.records.ByName)) {
		a := program.Argument{
			Kernel: kernel, Class: class, Owner: owner.file, Caller: caller.file,
			InOwner: owner.records.ByName[class], InCaller: caller.records.ByName[class],
			ByValue: slices.Contains(byValue, class) || strings.Contains(list, ","+withoutSpaces(class)+","),
		}
		if a.InOwner != nil && a.InCaller != nil && (a.ByValue || mentions(list, class)) {
			arguments = append(arguments, a)
		}
	}
	return arguments
}

// parameterList returns ",Grid,int*," for "relax(Grid, int *)".
func parameterList(kernel string) string {
	_, list, _ := strings.Cut(strings.ReplaceAll(mangle.Readable(kernel), " const", ""), "(")
	return "," + withoutSpaces(strings.TrimSuffix(list, ")")) + ","
}

func withoutSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

// mentions reports whether a parameter list has a class as a parameter, a pointee or a template argument.
func mentions(list, class string) bool {
	class = withoutSpaces(class)
	for rest := list; ; {
		before, after, found := strings.Cut(rest, class)
		if !found || after == "" {
			return false
		}
		if strings.ContainsAny(before[max(len(before)-1, 0):], ",<") && strings.ContainsAny(after[:1], ",*&>") {
			return true
		}
		rest = after
	}
}
