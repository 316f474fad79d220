package outline

import (
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/source/cpptext"
)

// Lambda is a lambda that is marked __device__, and is in no other such lambda. nvcc calls it extended, and numbers
// it, if the host can run the function around it. Only nvcc's output says whether it did.
type Lambda struct {
	// Function is what the text around it seems to be.
	Function *Function
	// FunctionName and Number are those in the tag that cudafe++ gave one of the host's lambdas,
	// and Captures what it found it to capture. The caller sets them.
	FunctionName string
	Number       int
	Captures     []string
	Position     entity.Position
	// Start and End are its offsets in the text.
	Start, End int
	// Tokens are all of it, joined.
	Tokens string
	// Explicit are the names in its capture list.
	Explicit []string

	site *cpptext.Site
}

// mayHoldLambda is a cheap test of whether a declaration has a lambda with an attribute. Few have.
// A class has none itself, since its members are declarations of their own.
func (o *Outline) mayHoldLambda(d *cpptext.Declaration) bool {
	if d.Function == "" && d.Body > 0 {
		return false
	}
	for at := d.First; at < d.End; at++ {
		if o.code.Text(at) == "[" && o.code.Is(o.code.Next(at), "__attribute__", "<", "[") {
			if _, isLambda := o.code.LambdaBody(at); isLambda {
				return true
			}
		}
	}
	return false
}

// addLambda is called for all sites in order.
func (o *Outline) addLambda(f *Function, site *cpptext.Site) {
	isNested := len(o.lambdas) > 0 && site.First < o.lambdas[len(o.lambdas)-1].site.Last
	if isNested || !o.sites.HasAttribute(site, "device") {
		return
	}
	o.lambdas = append(o.lambdas, &Lambda{
		Function: f, Position: o.code.Position(site.First),
		Start: o.code.Token(site.First).Offset, End: o.code.Token(site.Last).End(),
		Tokens: strings.Join(o.code.Texts(site.First, site.Last+1), " "), Explicit: o.explicitCaptures(site.First), site: site,
	})
}

func (o *Outline) explicitCaptures(open int) []string {
	var names []string
	named := false
	for at := open + 1; at < o.code.Partner(open); at = o.code.Next(at) {
		if o.code.Is(at, ",") {
			named = false
		} else if o.code.IsIdentifier(at) && !named {
			names, named = append(names, o.code.Text(at)), true
		}
	}
	return names
}

// AllLambdas returns the lambdas in the order of the text.
func (o *Outline) AllLambdas() []*Lambda { return slices.Clone(o.lambdas) }

func (o *Outline) lambdasWhere(wanted func(*Lambda) bool) []*Lambda {
	var found []*Lambda
	for _, l := range o.lambdas {
		if wanted(l) {
			found = append(found, l)
		}
	}
	return found
}

// LikelyExtended returns the lambdas that are in no function which seems to be for the GPU alone.
func (o *Outline) LikelyExtended() []*Lambda {
	return o.lambdasWhere(func(l *Lambda) bool { return !l.Function.deviceOnly })
}

// Lambdas returns the host's lambdas to which cudafe++ gave a number in the functions of a name.
func (o *Outline) Lambdas(function string, number int) []*Lambda {
	return o.lambdasWhere(func(l *Lambda) bool { return l.Number == number && l.FunctionName == function })
}

// LambdasAt returns the lambdas that start on a line.
func (o *Outline) LambdasAt(line entity.Position) []*Lambda {
	return o.lambdasWhere(func(l *Lambda) bool { return l.Position == line })
}

// Skips reports whether a file is one of the toolkit's or the system's headers, whose lambdas are not listed.
// A name that the text does not have is not, since a compiler may spell a path in its own way.
func (o *Outline) Skips(file string) bool {
	isOwn, isKnown := o.isOwn[file]
	return isKnown && !isOwn
}

// MayStartAfter reports whether a line is between the start of the declaration that holds a lambda and the lambda itself.
func (o *Outline) MayStartAfter(l *Lambda, line entity.Position) bool {
	start := o.code.Position(l.site.Declaration.First)
	return line.File == l.Position.File && line.Line <= l.Position.Line && (line.Line >= start.Line || start.File != line.File)
}

// AtBodyStart returns an edit of the text that puts a statement first in a lambda's body.
func (o *Outline) AtBodyStart(l *Lambda, statement string) cpptext.Edit {
	return o.sites.AtBodyStart(l.site, statement)
}

// AtFunctionStart is AtBodyStart for a function.
func (o *Outline) AtFunctionStart(f *Function, statement string) cpptext.Edit {
	return cpptext.Edit{Offset: o.code.Token(f.open).End(), Text: statement}
}

// SameTags reports whether two lists of the host's lambdas have the same numbers in functions of the same names.
func SameTags(a, b []*Lambda) bool {
	return slices.EqualFunc(a, b, func(x, y *Lambda) bool { return x.Number == y.Number && x.FunctionName == y.FunctionName })
}
