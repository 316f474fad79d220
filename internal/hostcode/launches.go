package hostcode

import (
	"bytes"
	"debug/elf"
	"iter"

	"github.com/twincc/twincc/internal/hostcode/cpu"
	"github.com/twincc/twincc/internal/hostcode/memory"
)

// leadUp is how many bytes before a call are interpreted to find its arguments.
const leadUp = 128

// NullLaunches returns the addresses of calls that launch a null kernel with no
// arguments. That is the body nvcc gives an instance of a kernel template which
// its device pass did not see, and it survives inlining.
func NullLaunches(image *memory.Image) []uint64 {
	launchers := map[uint64]bool{}
	for _, addr := range image.Addresses(func(name string) bool { return name == "cudaLaunchKernel" || name == "cudaLaunchKernel_ptsz" }) {
		launchers[addr] = true
	}
	if len(launchers) == 0 {
		return nil
	}
	w := newWalker(image)
	blank := cpu.Start(w.mem, 0)
	isLauncher := map[uint64]bool{}
	var sites []uint64
	for _, span := range image.Code() {
		for c := range calls(image, span) {
			launches, known := isLauncher[c.target]
			if !known {
				launches = launchers[c.target] || launchers[w.resolve(&blank, cpu.Known(c.target)).Bits]
				isLauncher[c.target] = launches
			}
			if !launches {
				continue
			}
			// The two dim3 values take two registers each, which makes the argument array the sixth.
			if args := w.argsAt(max(span.Addr+leadUp, c.at)-leadUp, c.at); args[0].Is(0) && args[5].Is(0) {
				sites = append(sites, c.at)
			}
		}
	}
	return sites
}

// argsAt interprets the straight run of code that ends at a call. On x86 the
// start may be inside an instruction, but decoding falls into step within a few.
func (w *walker) argsAt(start, call uint64) [6]cpu.Value {
	m := cpu.Start(w.mem.ReadOnly(), start)
	for ; m.PC < call && w.steps > 0; w.steps-- {
		at := m.PC
		if step := m.Step(); step.Flow != cpu.Next && step.Flow != cpu.Branch {
			m.Skip(cpu.Value{})
			m.PC = max(m.PC, at+1)
		}
	}
	if m.PC != call {
		return [6]cpu.Value{}
	}
	return m.Args()
}

type directCall struct{ at, target uint64 }

// calls yields what may be calls to code or to imports. On x86 some are the middle of another instruction.
func calls(image *memory.Image, span memory.Span) iter.Seq[directCall] {
	return func(yield func(directCall) bool) {
		found := func(i int, target uint64) bool {
			return (!image.IsCode(target) && image.Import(target) == "") || yield(directCall{span.Addr + uint64(i), target})
		}
		if image.File.Machine == elf.EM_AARCH64 {
			for i := 0; i+4 <= len(span.Data); i += 4 {
				word := le.Uint32(span.Data[i:])
				if word&0x7c000000 == 0x14000000 && !found(i, span.Addr+uint64(i)+uint64(int32(word<<6)>>4)) {
					return
				}
			}
			return
		}
		// A direct call, and one through the global offset table as under -fno-plt.
		for _, opcode := range []string{"\xe8", "\xff\x15"} {
			for i := 0; ; i++ {
				skip := bytes.Index(span.Data[i:], []byte(opcode))
				end := i + skip + len(opcode) + 4
				if i += skip; skip < 0 || end > len(span.Data) {
					break
				}
				target := span.Addr + uint64(end) + uint64(int32(le.Uint32(span.Data[end-4:])))
				if len(opcode) == 2 {
					target = image.Pointer(target)
				}
				if !found(i, target) {
					return
				}
			}
		}
	}
}
