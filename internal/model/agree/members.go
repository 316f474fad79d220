package agree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/model/entity"
)

// records returns the difference at the lowest offset between two records' members.
func (c comparer) records(host, device *entity.Layout) *difference {
	partners, taken := matchMembers(host, device)
	var first *difference
	var lowest uint64
	consider := func(offset uint64, d *difference) {
		if d != nil && (first == nil || offset < lowest) {
			first, lowest = d, offset
		}
	}
	// A member that one side lacks comes first, since it is the cause of those that it moves.
	for i, m := range host.Members {
		if partners[i] < 0 && !isCovered(m, host, device) && (!c.isLenient || host.Closure || overlapsAny(m, device)) {
			consider(m.Offset, &difference{path: "." + m.Name, host: placement(m), hostAt: m.Position, device: "does not exist"})
		}
	}
	for i, m := range device.Members {
		if !taken[i] && !isCovered(m, device, host) {
			consider(m.Offset, &difference{path: "." + m.Name, host: "does not exist", device: placement(m), deviceAt: m.Position})
		}
	}
	for i, m := range host.Members {
		if partners[i] >= 0 {
			other := device.Members[partners[i]]
			consider(min(m.Offset, other.Offset), c.members(m, other))
		}
	}
	return first
}

// matchMembers gives each host member the index of the device's, or -1. Members go by name, and then by name
// in whichever base. One that is merely named differently moves no byte, unless it is a capture.
func matchMembers(host, device *entity.Layout) (partners []int, taken []bool) {
	partners, taken = slices.Repeat([]int{-1}, len(host.Members)), make([]bool, len(device.Members))
	match := func(key func(entity.Member) string) {
		queues := map[string][]int{}
		for i, m := range device.Members {
			if !taken[i] {
				queues[key(m)] = append(queues[key(m)], i)
			}
		}
		for i, m := range host.Members {
			if queue := queues[key(m)]; partners[i] < 0 && len(queue) > 0 {
				partners[i], taken[queue[0]], queues[key(m)] = queue[0], true, queue[1:]
			}
		}
	}
	match(func(m entity.Member) string { return m.Name })
	match(func(m entity.Member) string { return m.Name[strings.LastIndexByte(m.Name, ':')+1:] })
	if !host.Closure {
		match(func(m entity.Member) string { return fmt.Sprint(m.Offset, m.Bits) })
	}
	return partners, taken
}

func overlap(a, b entity.Member) bool {
	return a.Offset < b.Offset+b.Bits && b.Offset < a.Offset+a.Bits
}

func overlapsAny(m entity.Member, record *entity.Layout) bool {
	return slices.ContainsFunc(record.Members, func(o entity.Member) bool { return overlap(o, m) })
}

func hasAlternative(m entity.Member, record *entity.Layout) bool {
	return slices.ContainsFunc(record.Members, func(o entity.Member) bool { return o != m && overlap(o, m) })
}

// isCovered reports whether a member that the other side lacks is only another view of bytes
// that both have: an alternative in a union, or part of what the other keeps as raw storage.
func isCovered(m entity.Member, own, other *entity.Layout) bool {
	if m.Bits == 0 || hasAlternative(m, own) {
		return true
	}
	return !own.Closure && slices.ContainsFunc(other.Members, func(o entity.Member) bool {
		shared := slices.ContainsFunc(own.Members, func(mine entity.Member) bool { return mine.Name == o.Name })
		return overlap(o, m) && !shared && (isStorage(o.Type) || isStorage(m.Type))
	})
}

func (c comparer) members(host, device entity.Member) *difference {
	inner := c.types(host.Type, device.Type)
	isBitField := host.Bits != host.Type.Bits || device.Bits != device.Type.Bits
	isResized := host.Bits != device.Bits && (isBitField || !c.isLenient)
	// A bit-field may be declared with any type that is wide enough.
	isRetyped := inner != nil && !isBitField
	switch {
	case host.Offset == device.Offset && inner != nil && (inner.path != "" || inner.hostAt.File != ""):
		d := within("."+host.Name, *inner)
		d.hostAt, d.deviceAt = cmp.Or(d.hostAt, host.Position), cmp.Or(d.deviceAt, device.Position)
		return d
	case host.Offset != device.Offset || isResized || isRetyped:
		return &difference{"." + host.Name, placement(host), placement(device), host.Position, device.Position}
	}
	return nil
}

func placement(m entity.Member) string {
	offset := fmt.Sprintf("byte %d", m.Offset/byteBits)
	if m.Offset%byteBits != 0 {
		offset = fmt.Sprintf("bit %d", m.Offset)
	}
	return fmt.Sprintf("is %s (%s) at %s", m.Type.Name, size(m.Bits), offset)
}
