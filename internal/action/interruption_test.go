package action

import (
	"syscall"
	"testing"
)

func TestShortageIsNoFaultOfTheSource(t *testing.T) {
	for stderr, want := range map[string]Outcome{
		"k.cu:5:1: fatal error: error writing to /tmp/cc.s: No space left on device\ncompilation terminated.\n": RunFailed,
		"k.cu:1:10: fatal error: cannot open file 'a.h': Too many open files\n":                                 RunFailed,
		"g++: fatal error: Killed signal terminated program cc1plus\n":                                          RunFailed,
		"clang++: error: unable to execute command: Terminated\n":                                               RunFailed,
		"cc1plus: out of memory allocating 65536 bytes after a total of 4096 bytes\n":                           RunFailed,
		"ptxas fatal   : Output file '/tmp/k.cubin' could not be opened\n":                                      RunFailed,
		"fatbinary fatal   : Could not open output file '/tmp/k.fatbin'\n":                                      RunFailed,
		"ptxas fatal   : Unresolved extern function 'f'\n":                                                      SourceFault,
		"k.cu:2:3: error: expected ';'\n    2 |   fail() // out of memory\n":                                    SourceFault,
	} {
		if got := (Action{}).OutcomeOf(Result{Status: 1, Stderr: []byte(stderr)}); got != want {
			t.Errorf("%q gives the outcome %d, not %d", stderr, got, want)
		}
	}
	if (Result{Status: 128 + int(syscall.SIGXFSZ)}).Interruption() == "" {
		t.Error("a script that passes on SIGXFSZ does not count")
	}
}

func TestNVIDIAsFrontEndsShowACaughtSIGTERM(t *testing.T) {
	for stderr, wasKilled := range map[string]bool{
		"\nCompilation terminated.\n":                                                                            true,
		"k.cu(1): warning #177-D: unused\n\n\nCompilation terminated.\n":                                         true,
		"\nError limit reached.\n100 errors detected in the compilation of \"k.cu\".\nCompilation terminated.\n": false,
		"\n1 catastrophic error detected in this compilation.\nCompilation terminated.\n":                        false,
	} {
		r := Result{Status: 4, Stderr: []byte(stderr)}
		if r.WasKilled() != wasKilled || (r.Interruption() != "") != wasKilled {
			t.Errorf("%q: WasKilled is %v, and the interruption %q", stderr, r.WasKilled(), r.Interruption())
		}
	}
}
