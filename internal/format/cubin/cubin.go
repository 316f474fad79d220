// Package cubin reads NVIDIA's ELF device images.
package cubin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/format/elffile"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/gpu"
)

// Symbol types and st_other bits.
const (
	typeRelocatableObject elf.SymType = 13

	otherManaged = 0x04
	otherKernel  = 0x10
	otherShared  = 0x40
)

// Attributes in .nv.info and .nv.compat.
const (
	attrAccelerated = 0x09
	attrParam       = 0x17
	attrLargeParam  = 0x45
)

var le = binary.LittleEndian

// Is reports whether data starts as a cubin does.
func Is(data []byte) bool { return elffile.Machine(data) == elf.EM_CUDA }

// Parse lists the kernels and variables of a cubin.
func Parse(data []byte) (*format.Module, error) {
	f, err := elffile.ParseBorrowed(data)
	if err != nil {
		return nil, err
	}
	symbols, err := f.Symbols(elf.SHT_SYMTAB)
	if err != nil {
		return nil, err
	}
	functions, usages, quota := functionsOf(f), usageBySymbol(f, len(symbols)), format.NewQuota(data)
	m := &format.Module{Target: target(f), Toolkit: toolkit(f), DebugSize: f.DebugSize()}
	m.Symbols = slices.Grow(m.Symbols, len(functions))
	for i := range symbols {
		s := &symbols[i]
		if s.Section <= 0 {
			continue
		}
		out := format.Symbol{Linkage: s.Linkage(), Code: f.Content(s)}
		switch section := &f.Sections[s.Section]; {
		case s.Type == elf.STT_FUNC && s.Other&otherKernel != 0:
			own := functions[s.Name]
			if err := describeKernel(&out, own, usages[i], quota); err != nil {
				return nil, fmt.Errorf("parameters of %s: %w", s.Name, err)
			}
			out.Body = bodyOf(smOf(f), out.Code, own, symbols)
		case s.Type == elf.STT_FUNC && functions[s.Name] != nil:
			// A device link leaves many local functions of one name. Their sections have been summed.
			own := functions[s.Name]
			m.Functions = append(m.Functions, format.Function{Name: strings.Clone(s.Name), CodeSize: own.text, Overhead: own.stored - own.text})
			delete(functions, s.Name)
			continue
		case isVariable(s, section):
			out.Kind, out.Size, out.Space = entity.Variable, s.Size, space(s, section)
		default:
			continue
		}
		out.Name = strings.Clone(s.Name)
		m.Symbols = append(m.Symbols, out)
	}
	return m, nil
}

func describeKernel(k *format.Symbol, own *function, u usage, quota *format.Quota) (err error) {
	if own == nil {
		own = &function{}
	}
	if err := quota.Spend(len(own.info)); err != nil {
		return err
	}
	k.Kind, k.Resources, k.Overhead = entity.Kernel, own.resourcesWith(u), own.stored-min(own.stored, uint64(len(k.Code)))
	k.Params, err = params(own.info)
	return err
}

func isVariable(s *elffile.Symbol, section *elffile.Section) bool {
	if (s.Type != elf.STT_OBJECT && s.Type != typeRelocatableObject) || s.Other&otherShared != 0 {
		return false
	}
	// Bank 0 holds parameters, and bank 2 the compiler's own tables.
	return strings.HasPrefix(section.Name, ".nv.global") || section.Name == ".nv.constant3" || section.Name == ".nv.constant.user"
}

func space(s *elffile.Symbol, section *elffile.Section) format.Space {
	switch {
	case s.Other&otherManaged != 0:
		return format.Managed
	case strings.HasPrefix(section.Name, ".nv.constant"):
		return format.Constant
	}
	return format.Global
}

// smOf returns the number in the cubin's target, as 90 for sm_90a.
func smOf(f *elffile.File) int {
	if f.ABIVersion >= 8 {
		return int(f.Flags >> 8 & 0xff)
	}
	return int(f.Flags & 0xff)
}

// toolkit returns the version of the assembler or linker that wrote the cubin.
func toolkit(f *elffile.File) gpu.Toolkit {
	const oldest, newest = 20, 999
	if f.ABIVersion < 8 {
		if version := le.Uint32(f.Data[20:]); version >= oldest && version <= newest {
			return gpu.Toolkit(version)
		}
		return 0
	}
	if note := f.Section(".note.nv.tkinfo"); note != nil {
		_, rest, _ := bytes.Cut(note.Data, []byte(", release "))
		var major, minor uint8
		if _, err := fmt.Sscanf(string(rest[:min(len(rest), 8)]), "%d.%1d", &major, &minor); err == nil {
			return 10*gpu.Toolkit(major) + gpu.Toolkit(minor)
		}
	}
	// This layout came with CUDA 12.8 for Blackwell, and with 13.0 for the older GPUs.
	if smOf(f) >= 100 {
		return 128
	}
	return 130
}

func target(f *elffile.File) string {
	// Before sm_90 the bit has another meaning. The driver's own cubins set it, and cuobjdump shows no suffix for them.
	accelerated := f.Flags&0x800 != 0 && smOf(f) >= 90
	if f.ABIVersion >= 8 {
		accelerated = f.Flags&0x8 != 0
		if compat := f.Section(".nv.compat"); compat != nil {
			for attribute, value := range records(compat.Data) {
				accelerated = accelerated || (attribute == attrAccelerated && len(value) > 0 && value[0] == 1)
			}
		}
	}
	name := "sm_" + strconv.Itoa(smOf(f))
	if accelerated {
		name += "a"
	}
	return name
}

// records yields each attribute with its value. The value of one that runs past the end is nil.
func records(data []byte) iter.Seq2[byte, []byte] {
	const formatSized = 4
	return func(yield func(byte, []byte) bool) {
		for len(data) >= 4 {
			start, end := 2, 4
			if data[0] == formatSized {
				start, end = 4, 4+int(le.Uint16(data[2:]))
			}
			if end > len(data) {
				yield(data[1], nil)
				return
			}
			if !yield(data[1], data[start:end]) {
				return
			}
			data = data[end:]
		}
	}
}

func params(info []byte) ([]entity.Param, error) {
	count := 0
	for attribute, value := range records(info) {
		isParam := attribute == attrParam || attribute == attrLargeParam
		if value == nil || (isParam && len(value) < 12) {
			return nil, fmt.Errorf("attribute %#x is cut short", attribute)
		}
		if isParam {
			count++
		}
	}
	list := make([]entity.Param, count)
	for attribute, value := range records(info) {
		var size uint64
		switch attribute {
		case attrParam:
			size = uint64(le.Uint32(value[8:]) >> 18)
		case attrLargeParam:
			size = uint64(le.Uint16(value[8:]))
		default:
			continue
		}
		ordinal := int(le.Uint16(value[4:]))
		if ordinal >= count {
			return nil, fmt.Errorf("parameter %d of %d", ordinal, count)
		}
		list[ordinal] = entity.Param{Offset: uint64(le.Uint16(value[6:])), Size: size}
	}
	return list, nil
}
