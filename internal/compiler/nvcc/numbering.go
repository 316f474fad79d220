package nvcc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/compiler/nvcc/cicc"
	"github.com/twincc/twincc/internal/compiler/nvcc/hostside"
	"github.com/twincc/twincc/internal/compiler/nvcc/outline"
	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// deviceOnlyNumbers are far above those of the host's lambdas.
const deviceOnlyNumbers = 1 << 20

// errUnlabelled says that a device's lambdas can be told apart only by a labelled compile (locate.go).
var errUnlabelled = errors.New("a lambda needs a label")

// numbering turns a device's numbers for extended lambdas into the host's. Each side counts those of a function
// from 1, and a stub file names them by the device's count. So a lambda that one side lacks shifts all after it.
//
// twincc counts nothing itself. cicc says where in the device's text a tag's lambda stands, the texts
// are matched, and cudafe++ says what number the lambda at that place of the host's text has.
type numbering struct {
	device *device
	// positions are those of the closures that have a typedef, by their tags.
	positions map[string]entity.Position
	known     tasks.Memo[string, twin]
	// failure is set if a tag's lambda was not found.
	failure error
}

// twin is what the host has for one of a device's lambdas.
type twin struct {
	number int
	// lambda is nil if the host has none, or if it is in the toolkit's headers.
	lambda *outline.Lambda
}

func newNumbering(d *device) *numbering {
	d.tagged = map[string]*outline.Lambda{}
	n := &numbering{device: d, positions: map[string]entity.Position{}, failure: d.unknownForm()}
	if d.differs {
		n.failure = cmp.Or(n.failure, d.host.lambdas.failure)
	}
	for _, t := range d.stub.Typedefs {
		if tag, isLambda := t.OwnTag(); isLambda {
			n.positions[tag.Text] = d.code.Position(t.Name)
		}
	}
	return n
}

func (n *numbering) rewrite(text string) string {
	if !n.device.differs {
		return text
	}
	return cicc.Renumber(text, func(tag cicc.Tag) int { return n.twinOf(tag).number })
}

// twinsOf returns the host's lambdas for tags, each once, and whether any has none.
func (n *numbering) twinsOf(tags []cicc.Tag) (lambdas []*outline.Lambda, isDeviceOnly bool) {
	for _, tag := range tags {
		t := n.twinOf(tag)
		isDeviceOnly = isDeviceOnly || t.number >= deviceOnlyNumbers
		if t.lambda != nil && !slices.Contains(lambdas, t.lambda) {
			lambdas = append(lambdas, t.lambda)
		}
	}
	return lambdas, isDeviceOnly
}

func (n *numbering) twinOf(tag cicc.Tag) twin {
	return n.known.Get(tag.Text, func() twin {
		t := n.find(tag)
		if t.lambda != nil {
			renumbered := cicc.Tags(cicc.Renumber(tag.Source, func(inner cicc.Tag) int {
				if inner.Text == tag.Text {
					return t.number
				}
				return n.twinOf(inner).number
			}))
			n.device.tagged[renumbered[len(renumbered)-1].Text] = t.lambda
		}
		return t
	})
}

func (n *numbering) find(tag cicc.Tag) twin {
	d, position := n.device, n.positions[tag.Text]
	if position.File != "" && d.outline.Skips(position.File) {
		return twin{number: tag.Number}
	}
	if !d.differs || d.lambdas.InStep {
		// No number can differ, if the host has this tag at all.
		if same := d.hostLambdasWith(tag, position); len(same) > 0 || !d.differs {
			return twin{tag.Number, at(inScope(same, tag.Scope), 0)}
		}
	}
	own := d.labels[tag.Text]
	if onLine := d.outline.LambdasAt(position); own == nil && len(onLine) == 1 {
		own = onLine[0]
	}
	switch hosts := d.lambdas.Twins[own]; {
	case hosts != nil && hosts.Number > 0:
		return twin{hosts.Number, hosts}
	case own != nil:
		return twin{number: deviceOnlyNumbers + tag.Number}
	case !d.outline.Mentions(tag.Function):
		// The function is in the toolkit's headers.
	case d.labels == nil:
		n.failure = cmp.Or(n.failure, errUnlabelled)
	case position.File != "":
		n.failure = family.Unverifiable(fmt.Sprintf("twincc cannot find the lambda that cicc has at %s", position))
	}
	return twin{number: tag.Number}
}

// hostLambdasWith returns the host's lambdas that have a device's tag, and fit the position that cicc gave it.
func (d *device) hostLambdasWith(tag cicc.Tag, position entity.Position) []*outline.Lambda {
	lambdas := d.host.outline.Lambdas(tag.Function, tag.Number)
	switch {
	case position.File == "":
		// cicc gives none to a lambda that is no kernel's own argument, such as one that another lambda captures.
		// The tag is then enough if it fits one lambda, in a function that both sides see alike.
		if len(lambdas) == 1 && d.lambdas.InEqualFunctions(lambdas[0]) {
			return lambdas
		}
		return nil
	case d.isOwn(position):
		return slices.DeleteFunc(lambdas, func(l *outline.Lambda) bool {
			return d.lambdas.Twins[l] == nil || d.lambdas.Twins[l].Position != position
		})
	default:
		return lambdas
	}
}

// unknownForm returns an error if the stub file names a lambda or launches a template in a way that twincc would overlook.
func (d *device) unknownForm() error {
	for _, e := range d.stub.Entries {
		if e.Kind != entity.Kernel || !e.IsInstance() {
			continue
		}
		if !e.HasWrapper(hostside.WrapperPrefix) {
			return family.Unverifiable("cicc launches templates in a way that twincc does not know")
		}
		if strings.Contains(e.Symbol, "Ul") && len(cicc.Tags(e.Expression)) == 0 && strings.Contains(spell.Symbol(e.Symbol).Declared, "{lambda") {
			return family.Unverifiable("cicc names lambdas in a way that twincc does not know")
		}
	}
	return nil
}

// inScope narrows lambdas to those whose functions seem to have the innermost of some scopes around them, if there are any.
func inScope(lambdas []*outline.Lambda, scope []string) []*outline.Lambda {
	within := slices.DeleteFunc(slices.Clone(lambdas), func(l *outline.Lambda) bool {
		return len(scope) == 0 || !slices.Contains(l.Function.Scope, scope[len(scope)-1])
	})
	if len(within) == 0 {
		return lambdas
	}
	return within
}
