package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/compiler/family"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/tasks"
)

// maxRebuilds bounds the times that a device builds more. What one request brings in may need another, without end in a recursive template.
// One lambda in a template in an unnamed namespace can take five.
const maxRebuilds = 32

// maxRetries bounds the runs that look for the good requests among some that have failed together. Each costs a compile.
const maxRetries = 12

// requests is what the loop has asked of one device.
type requests struct {
	// met are those that the device's code now holds, and earlier what it held before each of its rebuilds.
	met     []request
	earlier [][]request
	// tried holds the keys of all that were made, and asked the names of the host's entities that they were for.
	tried, asked map[string]bool
	// original holds the names that the device had before any request.
	original map[string]bool
	// ownKernels holds the host's names for the kernels among those.
	ownKernels map[string]bool
	// rebuildsLeft is 0 once the device is to be left alone.
	rebuildsLeft int
	// withdrawn holds groups of requests that were taken back together with others, and retries counts those that were made again.
	withdrawn [][]request
	retries   int
}

type request struct {
	family.Request
	// entity is the name of the host's entity that it is for.
	entity string
	// isNew is set until it has compiled.
	isNew bool
}

func isNew(r request) bool { return r.isNew }

func spelled(requests []request) []family.Request {
	var all []family.Request
	for _, each := range requests {
		all = append(all, each.Request)
	}
	return all
}

// requestMissing has each device build what only the host has instantiated. It returns family.ErrReadAgain if one did.
func (l *loop) requestMissing(ctx context.Context, sides *entity.Unit, pairings []*agree.Pairing) error {
	if l.requester == nil {
		return nil
	}
	wanted := make([][]request, len(pairings))
	for i, pairing := range pairings {
		if i == len(l.requests) {
			l.requests = append(l.requests, &requests{tried: map[string]bool{}, asked: map[string]bool{}, rebuildsLeft: maxRebuilds})
		}
		r := l.requests[i]
		r.noteBuilt(sides.Host, sides.Devices[i], pairing)
		if r.rebuildsLeft > 0 {
			wanted[i] = r.next(pairing, func(e *entity.Entity) []family.Request { return l.requester.Requests(i, e) })
		}
	}
	rebuilt := make([]bool, len(pairings))
	err := tasks.InOrder(ctx, len(pairings), func(ctx context.Context, i int) (err error) {
		rebuilt[i], err = l.rebuild(ctx, i, wanted[i])
		return err
	})
	if err == nil && slices.Contains(rebuilt, true) {
		return family.ErrReadAgain
	}
	return err
}

// isForOtherGPUs reports whether a request is for a kernel that the source itself gives to another GPU.
func (l *loop) isForOtherGPUs(each request) bool {
	return each.isNew && slices.ContainsFunc(l.requests, func(r *requests) bool { return r.ownKernels[each.entity] })
}

// noteBuilt tells a pairing which of the device's entities it has only because of requests.
func (r *requests) noteBuilt(host, device *entity.Side, pairing *agree.Pairing) {
	if len(r.met) == 0 {
		r.original, r.ownKernels = map[string]bool{}, map[string]bool{}
		for _, e := range host.Entities {
			r.ownKernels[e.Name] = e.Kind == entity.Kernel && pairing.Twin(e) != nil
		}
		for _, e := range device.Entities {
			r.original[e.Name] = true
		}
		return
	}
	pairing.NoteBuilt(slices.DeleteFunc(slices.Clone(host.Entities), func(e *entity.Entity) bool {
		twin := pairing.Twin(e)
		return twin == nil || r.original[twin.Name] && !r.asked[e.Name]
	}))
}

// next returns the requests for the device's next run: those that it has met, and new ones for what it still lacks.
func (r *requests) next(pairing *agree.Pairing, requestsFor func(*entity.Entity) []family.Request) []request {
	wanted := slices.Clone(r.met)
	for _, e := range pairing.Absent() {
		for i, met := range r.met {
			if met.entity != e.Name {
				continue
			}
			if other := met.Next(true); r.isUntried(other) {
				wanted[i] = request{other, e.Name, true}
			}
		}
		for _, each := range requestsFor(e) {
			if r.isUntried(each) {
				wanted, r.asked[e.Name] = append(wanted, request{each, e.Name, true}), true
			}
		}
	}
	return wanted
}

// isUntried reports whether a request is one that has not been made yet, and notes that it now is.
func (r *requests) isUntried(each family.Request) bool {
	if each == nil || r.tried[each.Key()] {
		return false
	}
	r.tried[each.Key()] = true
	return true
}

// rebuild runs a device's front end until it compiles, or no new request is left. It reports whether the device must be read again.
func (l *loop) rebuild(ctx context.Context, device int, wanted []request) (changed bool, err error) {
	r := l.requests[device]
	var uncheckedBefore []string
	if slices.ContainsFunc(wanted, l.isForOtherGPUs) {
		uncheckedBefore = l.requester.Unchecked(device)
	}
	isAdded := func(part string) bool { return !slices.Contains(uncheckedBefore, part) }
	for slices.ContainsFunc(wanted, isNew) {
		err := l.requester.Rebuild(ctx, device, spelled(wanted))
		if rejected, is := errors.AsType[family.Rejected](err); is {
			rest, blamesAny := r.withoutBlamed(wanted, rejected.Messages)
			if !blamesAny {
				l.retryHostOnly(r, wanted)
				break
			}
			wanted = rest
			continue
		}
		// A kernel for other GPUs may need an instruction or a function that this one lacks.
		// If that would show only at the link, or when the driver loads the code, it would break a correct program.
		if err == nil && slices.ContainsFunc(wanted, l.isForOtherGPUs) && slices.ContainsFunc(l.requester.Unchecked(device), isAdded) {
			if err := l.requester.Rebuild(ctx, device, spelled(r.met)); err != nil {
				return false, err
			}
			wanted, changed = slices.DeleteFunc(wanted, l.isForOtherGPUs), true
			continue
		}
		for i := range wanted {
			wanted[i].isNew = false
		}
		r.met, r.earlier = wanted, append(r.earlier, r.met)
		r.rebuildsLeft--
		return err == nil, err
	}
	return changed, nil
}

// withoutBlamed replaces each new request that the messages name by its next form, or drops it.
func (r *requests) withoutBlamed(wanted []request, messages string) (rest []request, blamesAny bool) {
	for i, each := range wanted {
		if !each.isNew || !strings.Contains(messages, family.RequestFile(i)) {
			rest = append(rest, each)
			continue
		}
		blamesAny = true
		if other := each.Next(false); r.isUntried(other) {
			rest = append(rest, request{other, each.entity, true})
		}
	}
	return rest, blamesAny
}

// retryHostOnly follows an error that names no request, such as cicc's for a kernel's body. It keeps those for what every GPU lacks,
// to make them again in smaller groups. What only some GPUs lack was probably left out because it fails there, and is worth no more compiles.
func (l *loop) retryHostOnly(r *requests, failed []request) {
	added := slices.DeleteFunc(slices.Clone(failed), func(each request) bool { return !each.isNew })
	hostOnly := slices.DeleteFunc(slices.Clone(added), func(each request) bool {
		return slices.ContainsFunc(l.requests, func(other *requests) bool { return !other.asked[each.entity] })
	})
	if len(hostOnly) > 0 && len(hostOnly) < len(added) {
		r.withdrawn = append(r.withdrawn, hostOnly)
	} else {
		r.retryInHalves(hostOnly)
	}
}

// tryRequests takes back the last rebuild of any device whose back end or assembler cannot take it, and then returns family.ErrReadAgain.
func (l *loop) tryRequests(ctx context.Context) error {
	if !l.hasWithdrawn && !slices.ContainsFunc(l.requests, func(r *requests) bool { return len(r.met) > 0 }) {
		return l.retryWithdrawn(ctx)
	}
	err := l.requester.TryBackEnds(ctx)
	rejected, is := errors.AsType[family.Rejected](err)
	if err == nil {
		return l.retryWithdrawn(ctx)
	}
	if !is {
		return err
	}
	l.hasWithdrawn = true
	for _, device := range rejected.Devices {
		r := l.requests[device]
		r.withdrawLast()
		if err := l.requester.Rebuild(ctx, device, spelled(r.met)); err != nil {
			return err
		}
	}
	return family.ErrReadAgain
}

// withdrawLast goes back to the requests before the last rebuild. A back end does not say which request it has failed on.
func (r *requests) withdrawLast() {
	last := len(r.earlier) - 1
	var added []request
	for _, each := range r.met {
		if !slices.ContainsFunc(r.earlier[last], func(old request) bool { return old.Key() == each.Key() }) {
			added = append(added, request{each.Request, each.entity, true})
		}
	}
	r.retryInHalves(added)
	r.met, r.earlier, r.rebuildsLeft = r.earlier[last], r.earlier[:last], 0
}

// retryInHalves takes requests that have failed together. If there are several, each half gets a run of its own later.
func (r *requests) retryInHalves(failed []request) {
	if half := len(failed) / 2; half > 0 {
		r.withdrawn = append(r.withdrawn, failed[:half], failed[half:])
	}
}

// retryWithdrawn makes one group of withdrawn requests again, and then returns family.ErrReadAgain. It returns nil if none is left.
func (l *loop) retryWithdrawn(ctx context.Context) error {
	for device, r := range l.requests {
		for len(r.withdrawn) > 0 && r.retries < maxRetries {
			wanted := slices.Concat(r.met, r.withdrawn[0])
			r.withdrawn, r.retries = r.withdrawn[1:], r.retries+1
			if rebuilt, err := l.rebuild(ctx, device, wanted); rebuilt || err != nil {
				return cmp.Or(err, family.ErrReadAgain)
			}
		}
	}
	return nil
}
