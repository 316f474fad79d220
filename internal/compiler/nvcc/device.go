package nvcc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/dryrun"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/mangle"
	"github.com/twincc/twincc/internal/spill"
	"github.com/twincc/twincc/internal/tasks"
)

// device is one virtual architecture: its cicc, and a ptxas for each real one.
type device struct {
	side
	*tools
	host  *host
	steps *dryrun.Device
	index int
	// isRegistrar is set on the one device whose stub file the host includes. That file registers the kernels and variables.
	isRegistrar bool
	// asWritten holds the files that cicc made of the source as it is, and files those that it made last.
	asWritten, files map[string][]byte
	// failures holds the reason for each symbol that the device was asked for and could not build.
	failures map[string]string
	// requests are those that files were made with, and requestedText the text with them. It is empty if there are none.
	requests      []request
	requestedText string
	// labels holds its own lambdas by their tags, if a labelled compile has told them.
	labels map[string]*outline.Lambda

	// read fills the rest. stub is nil until then.
	stub *cicc.Stub
	code *cicc.Code
	// enumerations holds the code's by their identifiers.
	enumerations map[string][]*entity.Enumeration
	// differs is set if the device sees other text than the host, outside the toolkit's headers.
	differs bool
	lambdas *outline.Alignment
	// tagged holds the host's lambdas by the tags that stand for them in the exports.
	tagged map[string]*outline.Lambda
	// typedefs and the entries of the exports speak of lambdas by the host's numbers.
	typedefs []cicc.Typedef
	exports  []*export
	// exported holds them by key.
	exported map[string]*export
	// isDescribed is set once their layouts are those of cicc's debug information.
	isDescribed bool
	// unreadable is why they could not be listed.
	unreadable error
}

// export is a kernel or a variable that a device offers to the host.
type export struct {
	*cicc.Entry
	device *device
	// key is equal for the exports of different devices that are the same in the source.
	key string
	// spelling is equal for those that are the same to the host compiler.
	spelling string
	name     spell.Name
	position entity.Position
	// lambdas are the host's twins of the extended lambdas in its name.
	lambdas []*outline.Lambda
	// isDeviceOnly is set if one of those has no twin, so that the host cannot name it.
	isDeviceOnly bool
	// renumbered is set if the host counts one of them otherwise.
	renumbered bool
	// layouts are those of a kernel's parameters, or of a variable.
	layouts []*entity.Layout
	// constants are the enumerators among its template arguments whose types are the user's own.
	constants []constant
	// isUndescribed is set if cicc was asked for the layouts, and did not describe one.
	isUndescribed bool
}

// compile runs cicc on the source as it is, and starts ptxas.
func (d *device) compile(ctx context.Context) error {
	a := d.frontEnd(d.steps.Compile, d.text, d.name)
	// The host's compile waits only for the registrar, and would otherwise run last with the other cores idle.
	a.Background = d.host != nil && !d.isRegistrar
	r, err := d.runCicc(ctx, a)
	if err := d.journal.note(d.steps.Compile, r, err); err != nil {
		return err
	}
	d.asWritten, d.files, d.stub, d.labels = r.files, r.files, nil, nil
	for _, step := range d.steps.Assemble {
		d.prefetch(assembler(step, d.ptx(d.files)))
	}
	return nil
}

// assemble returns the result of each ptxas.
func (d *device) assemble(ctx context.Context, ptx []byte) ([]stepResult, error) {
	results := make([]stepResult, len(d.steps.Assemble))
	return results, tasks.InOrder(ctx, len(results), func(ctx context.Context, i int) (err error) {
		results[i], err = d.run(ctx, assembler(d.steps.Assemble[i], ptx))
		return err
	})
}

// ptx returns cicc's chief output among its files.
func (d *device) ptx(files map[string][]byte) []byte { return files[staged(d.steps.Compile).Output()] }

func (d *device) stubText() string { return string(d.files[d.steps.Compile.Value(dryrun.StubFlag)]) }

// read lists the exports, unless it has since cicc last ran. All devices but the registrar
// get names of their own for their typedefs, so that one stub file can hold the stubs of several.
func (d *device) read() (err error) {
	if d.stub != nil {
		return d.unreadable
	}
	if d.stub, err = cicc.ParseStub(d.stubText()); err != nil {
		d.unreadable = family.Unverifiable(err.Error())
		return d.unreadable
	}
	d.code = cicc.ParseCode(spill.AsString(d.files[d.steps.Compile.Value(dryrun.DeviceTextFlag)]))
	d.enumerations = byIdentifier(d.code.Enumerations)
	d.lambdas = outline.Align(d.host.outline, d.outline)
	d.differs = !d.outline.Equal(d.host.outline) || !d.lambdas.SameOrder
	n := newNumbering(d)
	suffix, names := "", map[string]string{}
	if !d.isRegistrar {
		suffix = fmt.Sprint("_", d.index)
	}
	for _, t := range d.stub.Typedefs {
		if t.Name != "" && suffix != "" {
			names[t.Name] = t.Name + suffix
		}
	}
	d.typedefs, d.exports, d.exported, d.isDescribed = nil, nil, map[string]*export{}, false
	for _, t := range d.stub.Typedefs {
		d.typedefs = append(d.typedefs, cicc.Typedef{Name: cmp.Or(names[t.Name], t.Name), Text: cicc.RenameWords(n.rewrite(t.Text), names)})
	}
	sizes := cicc.Sizes(spill.AsString(d.ptx(d.files)))
	for _, entry := range d.stub.Entries {
		e := d.describe(entry, n, sizes[entry.Symbol])
		if launcher := entry.Launcher(); launcher != "" && suffix != "" {
			names[launcher] = launcher + suffix
		}
		e.Entry = entry.Rewritten(func(text string) string { return cicc.RenameWords(n.rewrite(text), names) })
		e.constants = d.constants(e)
		d.exports, d.exported[e.key] = append(d.exports, e), e
	}
	d.unreadable = n.failure
	return d.unreadable
}

func (d *device) describe(entry *cicc.Entry, n *numbering, sizes []uint64) *export {
	e := &export{device: d, key: entry.Symbol, name: spell.Symbol(entry.Symbol)}
	e.position = definedAt(d.outline, entry.Kind, e.name.Identifier, d.code.Position(entry.Symbol))
	expression := n.rewrite(entry.Expression)
	e.spelling = cicc.Compact(expression + "(" + strings.Join(entry.Params, ",") + ")")
	if tags := cicc.Tags(entry.Expression); len(tags) > 0 {
		// The symbol counts all the lambdas of a function. Without those numbers it still tells overloads apart.
		shape, _, _ := mangle.Shape(spell.WithoutUnitID(entry.Symbol))
		e.key = cicc.Compact(expression) + " " + shape
		e.spelling = e.key
		e.lambdas, e.isDeviceOnly = n.twinsOf(tags)
		e.renumbered = cicc.Compact(expression) != cicc.Compact(entry.Expression)
	}
	e.layouts = d.forecast(entry, e.name, sizes)
	return e
}

// at returns an element, or the zero value beyond the ends.
func at[T any](list []T, index int) (element T) {
	if index >= 0 && index < len(list) {
		element = list[index]
	}
	return element
}

// definedAt returns the position of the definition of a name that is nearest to another position, or else that one.
func definedAt(o *outline.Outline, kind entity.Kind, name string, near entity.Position) entity.Position {
	positions := o.Definitions(name, kind == entity.Kernel)
	if len(positions) == 0 {
		return near
	}
	distance := func(p entity.Position) int {
		const otherFile = 1 << 30
		if p.File != near.File {
			return otherFile
		}
		return max(p.Line-near.Line, near.Line-p.Line)
	}
	return slices.MinFunc(positions, func(a, b entity.Position) int { return distance(a) - distance(b) })
}

// functions returns the device functions that the user's own files define.
func (d *device) functions() []*entity.Entity {
	var functions []*entity.Entity
	for _, f := range d.code.Functions {
		if name := spell.Symbol(f.Symbol); slices.Contains(d.outline.Files(), f.Position.File) {
			source := &entity.Source{Position: f.Position, Identifier: name.Identifier, Declared: name.Declared}
			functions = append(functions, &entity.Entity{Kind: entity.Function, Name: f.Symbol, Source: source})
		}
	}
	return functions
}
