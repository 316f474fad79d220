package cache

import (
	"crypto/sha256"
	"os"
	"slices"

	"github.com/twincc/twincc/internal/action"
	"github.com/twincc/twincc/internal/executor/cache/inputs"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// actionKey is all that decides an action's result, besides the files in its snapshots.
type actionKey struct {
	Args, Env, Environment []string
	RealCommand            []string
	Stdin                  []byte
	Inputs                 []inputKey
	Outputs                []string
	Source                 inputs.Digest
	Folder                 string
	Precompilable          bool
}

type inputKey struct {
	Path string
	Sum  inputs.Digest
	// IsRelevantPart is set if the sum is of the input's RelevantPart.
	IsRelevantPart bool
}

// keys are the names of an action's result.
type keys struct {
	// exact is for any result. If the action has an input with a RelevantPart, silent is for one that printed nothing.
	exact, silent store.Query
	// temporaries are the paths that the keys leave out.
	temporaries *action.Aliases
}

func (c *Cache) keysOf(a action.Action) (keys, error) {
	t := c.Temp.Aliases()
	key := actionKey{
		Args: t.HideIn(a.Args), Env: t.HideIn(a.Env), Outputs: t.HideIn(a.Outputs), Environment: ToolEnvironment(),
		RealCommand: a.Reads.RealCommand, Stdin: a.Stdin, Precompilable: a.Precompiler != nil,
	}
	var relevant []inputKey
	for _, input := range a.Inputs {
		data, err := input.Contents()
		if err != nil {
			return keys{}, err
		}
		each := inputKey{Path: string(t.Hide([]byte(input.Path))), Sum: sha256.Sum256(t.Hide(data))}
		key.Inputs = append(key.Inputs, each)
		if input.RelevantPart != nil {
			each.Sum, each.IsRelevantPart = sha256.Sum256(t.Hide(input.RelevantPart)), true
		}
		relevant = append(relevant, each)
	}
	if a.Reads.Source != nil {
		key.Source = c.Disk.Digest(a.Reads.Source.Path)
	}
	if a.Reads.Watched != nil {
		key.Environment = driverEnvironment()
	}
	scope := store.Shared
	if a.Scope != action.Anywhere {
		scope = store.Local
		key.Folder, _ = os.Getwd()
	}
	k := keys{exact: store.Query{Key: store.KeyOf(key), Scope: scope}, temporaries: t}
	k.silent = k.exact
	if !slices.Equal(key.Inputs, relevant) {
		key.Inputs = relevant
		k.silent.Key = store.KeyOf(key)
	}
	return k, nil
}

// move makes a result name another run's temporary files. It fails if that would shift the bytes of an output.
func move(r *action.Result, from, to *action.Aliases) bool {
	if from == nil || len(from.Serials) > len(to.Serials) {
		return false
	}
	r.Stdout, r.Stderr = from.Move(r.Stdout, to), from.Move(r.Stderr, to)
	for i, output := range r.Outputs {
		r.Outputs[i] = from.Move(output, to)
		if len(r.Outputs[i]) != len(output) {
			return false
		}
	}
	return true
}
