// Package action describes the runs of tools, fully enough to cache them or to run them elsewhere.
// Every process that twincc starts is an Action, and an Executor runs it.
package action

import (
	"context"
	"errors"
)

// Executor runs actions. It is safe for concurrent use.
type Executor interface {
	// Run returns an error if the program cannot start or is cancelled. One that fails is only a failed Result.
	Run(ctx context.Context, a Action) (Result, error)
}

// ErrNoOutput is the error for a program that exits with 0 and has not written a file that the action names.
var ErrNoOutput = errors.New("did not write a file that twincc asked for")

// Func makes an Executor of a function.
type Func func(ctx context.Context, a Action) (Result, error)

// Run implements Executor.
func (f Func) Run(ctx context.Context, a Action) (Result, error) { return f(ctx, a) }

// Action is one run of a tool. The zero value of each field but Name and Args is the safe choice.
type Action struct {
	// Name, such as "back end sm_80", is for people: -v and traces show it, and no code reads it.
	Name string
	Kind Kind
	// Side is Host or a GPU's name, or empty if the action serves no one side.
	Side string
	// Added is set on a run that the compiler alone would not make. The user never sees its messages.
	Added bool
	// Args are the program and its arguments.
	Args []string
	// Env is added to the command's own environment.
	Env   []string
	Stdin []byte
	// Inputs are the temporary files that the action reads.
	Inputs []File
	// Label is in no key, and is stored with the result. It tells whoever reuses that what the inputs held besides their RelevantPart.
	Label []byte
	// Outputs are the paths that it writes. After a success each is on disk and in the Result.
	Outputs []string
	// Reads is all else that it reads.
	Reads  Reads
	Scope  Scope
	Remote Remote
	// LocatesErrors is set if the program gives a file and a line with each fault that it finds in the source.
	LocatesErrors bool
	// IgnoresLocale is set if the program words its messages alike in every locale.
	IgnoresLocale bool
	// Embeds, if set, reports whether a path may reach the object through this action. GPU code is
	// compressed, so a search of the object would not find it there.
	Embeds func(path string) bool
	// Background is set if other actions are more urgent. This one then starts only on an idle core.
	Background bool
	// RunsUserProgram is set if the action also starts what it has built, as under nvcc's -run. It must never be ended and run again.
	// It gets twincc's own standard input and output, so its result holds no messages.
	RunsUserProgram bool
	// StripsDebug is set on a front end whose debug information is for twincc to read, and is cut down before the back end.
	StripsDebug bool
	// Precompiler is set if a precompiled header may stand in for the start of the source.
	Precompiler Precompiler
	// StillWanted, if set, is asked when the action's turn has come. If it says no, the result is empty.
	StillWanted func() bool
}

// Host is the Side of the actions for the CPU.
const Host = "host"

// Kind is a kind of work. The cache's statistics have a row for each.
type Kind string

// The kinds of work in a compile. Any other action, such as a question to a compiler's driver, has none.
const (
	FrontEnd Kind = "front end"
	BackEnd  Kind = "back end"
	Tool     Kind = "assembler or linker"
)

// Scope says where the result of an action may be used again.
type Scope int

const (
	// Nowhere is for an action that has effects besides its outputs, or whose result holds something of this run.
	Nowhere Scope = iota
	// Here is this machine and this working folder.
	Here
	// Anywhere is any machine with the same tools.
	Anywhere
)

// Reads says how to learn which lasting files an action depends on, besides its program.
type Reads struct {
	// Files are known beforehand, such as device libraries and profiles.
	Files []string
	// Source is set if the action preprocesses.
	Source *Source
	// Watched is set on a driver. It lists the paths whose change, coming or going could change the result.
	// Such a program may also read any variable of the environment. If it lists none, they are not known, and the result is not cached.
	Watched func(Result) []string
	// RealCommand is set if what the program does depends on more than its arguments, as for a wrapper. It is the program's own
	// account of what it would run. Without one, nothing that rests on a script is cached.
	RealCommand []string
	// HasSameCommand is set for a wrapper. It asks for the RealCommand again, after the run, and compares the answers.
	HasSameCommand func() bool
	// Unknown, if set, says why the rest is not complete. Nothing that rests on the action is cached.
	Unknown string
}

// Source describes a run of the preprocessor.
type Source struct {
	Path string
	// Rule is a temporary path, at which the action lists the files that it read as a rule for make.
	Rule string
	// Folders are the include path, and Names the headers that flags ask for.
	Folders, Names []string
	// Macros are the definitions on the command line.
	Macros []string
	// FixedClock is set if __DATE__ and __TIME__ do not tell the real time.
	FixedClock bool
	// NamesTypesByPath is set if __PRETTY_FUNCTION__ spells a lambda or an unnamed type with the path of its file, as in clang.
	NamesTypesByPath bool
	// Preprocess, if set, turns the command into one that only prints the preprocessed text.
	Preprocess func(args []string) []string
}
