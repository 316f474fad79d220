package agree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/mangle"
)

// maxInstancesShown keeps a finding about a much-used template short.
const maxInstancesShown = 4

// refuseUnpaired gives one finding for each host entity and fault, whatever the number of targets.
func refuseUnpaired(u *entity.Unit, pairings []*Pairing) []finding.Finding {
	var findings []finding.Finding
	for _, e := range u.Host.Entities {
		var having []string
		byFault := map[fault][]*Pairing{}
		for _, p := range pairings {
			if why, is := p.unpaired[e]; is {
				byFault[why.fault] = append(byFault[why.fault], p)
			} else {
				having = addOnce(having, p.device.Target)
			}
		}
		for why := absent; why <= otherArguments; why++ {
			if failed := byFault[why]; failed != nil {
				findings = append(findings, refusal(u, e, failed, having))
			}
		}
	}
	return findings
}

func refusal(u *entity.Unit, e *entity.Entity, failed []*Pairing, having []string) finding.Finding {
	var targets []string
	for _, p := range failed {
		targets = addOnce(targets, p.device.Target)
	}
	on, why := strings.Join(targets, ", "), failed[0].unpaired[e]
	var f finding.Finding
	switch why.fault {
	case absent:
		f = missing(u, e, targets, having)
		f.Notes = append(f.Notes, finding.Note{Position: e.Source.Position, Message: "the host sees this definition"}, finding.Note{
			Message: "the pass for " + on + " does not see it, or a type in its name; define both outside any #if that depends on the pass",
		})
	case unseen:
		f = onTargets(refuseUnseen(u, e, on, why.culprit), e, targets, having)
	case otherSignature:
		f = refuseSignature(u, e, why.instead[0], on)
	case otherArguments:
		f = refuseArguments(u, e, failed, on)
	default:
		f = refuseAmbiguous(u, e, on, why)
	}
	f.Targets = targets
	return f
}

func refuseUnseen(u *entity.Unit, e *entity.Entity, on string, culprit entity.Place) finding.Finding {
	f := about(u, e, finding.HostOnlyLambda, fmt.Sprintf("needs a %s that the pass for %s never sees", describePlace(culprit), on))
	f.Notes = []finding.Note{
		{Position: culprit.Position, Message: "the host sees it here; on " + on + " the preprocessor removes it"},
		{Message: "define it outside the #if; the launch may stay inside"},
	}
	if culprit.File != "" {
		f.Position = culprit.Position
	}
	return f
}

func describePlace(place entity.Place) string {
	switch {
	case place.Closure:
		return "lambda"
	case place.Name != "":
		return "local type " + place.Name
	}
	return "local type"
}

func refuseAmbiguous(u *entity.Unit, e *entity.Entity, on string, why unpaired) finding.Finding {
	f := about(u, e, finding.AmbiguousPairing, "cannot be matched with its counterpart on "+on)
	at := why.culprit.Position
	if places := e.Source.Identity.Places; at.File == "" && len(places) > 0 {
		at = places[0].Position
	}
	f.Notes = []finding.Note{
		{Position: at, Message: "on the host it comes from here, and is named " + e.Name},
		{Position: at, Message: "on " + on + " this line makes other lambdas or local types, or another number of them"},
		{Message: "make the passes see the same ones here, or use a named function object at namespace scope"},
	}
	return f
}

// warnOfAssumed gives one finding for each of the host's lambdas whose twin was chosen by its place alone.
func warnOfAssumed(u *entity.Unit, pairings []*Pairing) []finding.Finding {
	var findings []finding.Finding
	reported := map[entity.Position]bool{}
	for _, e := range u.Host.Entities {
		var targets []string
		var at entity.Position
		for _, p := range pairings {
			if place, isAssumed := p.assumed[e]; isAssumed {
				targets, at = addOnce(targets, p.device.Target), place.Position
			}
		}
		if targets == nil || reported[at] {
			continue
		}
		reported[at] = true
		f := about(u, e, finding.AmbiguousPairing, "runs another lambda on "+strings.Join(targets, ", ")+", which stands in the same place under another #if")
		f.Position, f.Targets, f.Facts = at, targets, finding.LambdasInOnePlace
		f.Notes = []finding.Note{{Message: "if the two are meant as a pair, put them into the branches of one #if"}}
		findings = append(findings, f)
	}
	return findings
}

func refuseSignature(u *entity.Unit, e, instance *entity.Entity, on string) finding.Finding {
	f := about(u, e, finding.SignatureMismatch, "has one signature on the host and another on "+on)
	f.Notes = []finding.Note{
		{Position: e.Source.Position, Message: "the host has " + declared(e) + e.Source.Signature},
		{Position: instance.Source.Position, Message: on + " has " + declared(instance) + instance.Source.Signature},
		{Message: "a parameter's type depends on the pass; give it one definition on all sides"},
	}
	f.Notes = slices.Insert(f.Notes, 0, contrast(e.Source.Signature, instance.Source.Signature, on)...)
	return f
}

// contrast returns a note that points at the difference between two long names. Short ones need none.
func contrast(host, device, on string) []finding.Note {
	inHost, inDevice := finding.FirstDifference(host, device)
	if inHost == inDevice {
		return nil
	}
	return []finding.Note{{Message: fmt.Sprintf("the first difference: the host has %s where %s has %s", inHost, on, inDevice)}}
}

func refuseArguments(u *entity.Unit, e *entity.Entity, failed []*Pairing, on string) finding.Finding {
	f := about(u, e, finding.SplitInstantiation, "has other template arguments on "+on)
	// The arguments that differ may be those of a function around a closure, which only the full name shows.
	show := func(e *entity.Entity) string { return declared(e) + e.Source.Signature }
	if show(e) == show(failed[0].unpaired[e].instead[0]) {
		show = func(e *entity.Entity) string { return mangle.Demangle(e.Name) }
	}
	f.Notes = []finding.Note{{Position: e.Source.Position, Message: "only the host has " + show(e)}}
	for _, p := range failed {
		instead := p.unpaired[e].instead
		for _, r := range instead[:min(len(instead), maxInstancesShown)] {
			f.Notes = append(f.Notes, finding.Note{
				Position: r.Source.Position, Message: fmt.Sprintf("%s has %s instead", p.device, show(r)),
			})
		}
	}
	f.Notes = slices.Insert(f.Notes, 0, contrast(show(e), show(failed[0].unpaired[e].instead[0]), failed[0].device.Target)...)
	f.Notes = append(f.Notes, finding.Note{
		Message: "make the arguments independent of the pass, or instantiate every variant on all sides and choose at run time",
	})
	return f
}
