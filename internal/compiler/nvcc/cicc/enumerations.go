package cicc

import (
	"math"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/compiler/nvcc/spell"
	"github.com/twincc/twincc/internal/model/entity"
)

// readEnumeration reads "enum NAME { A, B = (-3) }", in which cicc has made a number of each value.
func (c *Code) readEnumeration(s span) *entity.Layout {
	name := spell.Symbol(c.tokens.Text(s.from + 1)).Declared
	e := &entity.Enumeration{Name: name, Position: c.tokens.LastMarker(s.from), Values: map[string]string{}}
	bits, value := uint64(32), int64(0)
	for _, each := range c.split(c.inside(s.from+2), ",") {
		if each.to > each.from+1 {
			value = c.signedNumber(span{each.from + 1, each.to})
		}
		if value < math.MinInt32 || value > math.MaxUint32 {
			bits = 64
		}
		e.Values[spell.Symbol(c.tokens.Text(each.from)).Identifier] = strconv.FormatInt(value, 10)
		value++
	}
	layout := scalar(name, entity.Integer, bits)
	layout.Position, layout.Enumeration = e.Position, e
	return layout
}

// signedNumber adds up the numbers among some tokens, since C writes the least value of a type as a difference.
func (c *Code) signedNumber(s span) (sum int64) {
	for at := s.from; at < s.to; at++ {
		n, _ := strconv.ParseUint(strings.TrimRight(c.tokens.Text(at), "UL"), 0, 64)
		if c.tokens.Is(at-1, "-") {
			n = -n
		}
		sum += int64(n)
	}
	return sum
}
