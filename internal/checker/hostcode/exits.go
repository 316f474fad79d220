package hostcode

import (
	"bytes"
	"debug/elf"
	"slices"

	"github.com/twincc/twincc/internal/checker/hostcode/memory"
)

// nvcc gives the host a copy of each __device__ function, with the body "int volatile x = 1; exit(x);".

// longestExit bounds the size of such a copy. Unoptimized code first stores its parameters.
const longestExit = 512

// MayOnlyExit is a quick test for such a copy, on bytes that need not be relocated: they end in a call whose first argument was
// just loaded from the stack.
func MayOnlyExit(machine elf.Machine, code []byte) bool {
	const shortest = 16
	if len(code) < shortest || len(code) > longestExit {
		return false
	}
	if machine == elf.EM_AARCH64 {
		const bl, ldrW0, ldurW0 = 0x94000000, 0xb9400000, 0xb8400000
		load, call := le.Uint32(code[len(code)-8:]), le.Uint32(code[len(code)-4:])
		return call&0xfc000000 == bl && (load&0xffc0001f == ldrW0 || load&0xffe00c1f == ldurW0)
	}
	before, isCall := bytes.CutSuffix(code[:len(code)-4], []byte("\xe8"))
	if !isCall {
		before, isCall = bytes.CutSuffix(before, []byte("\xff\x15"))
	}
	// "mov %eax, %edi" may stand between the load and the call.
	before = bytes.TrimSuffix(before, []byte("\x89\xc7"))
	const load, longestLoad = 0x8b, 7
	return isCall && bytes.IndexByte(before[len(before)-longestLoad:], load) >= 0 && bytes.Contains(before, []byte("\x01\x00\x00\x00"))
}

// OnlyExits reports whether a function is such a copy.
func OnlyExits(image *memory.Image, addr, size uint64) bool {
	code := image.Bytes(addr)
	code = code[:min(uint64(len(code)), size)]
	if !MayOnlyExit(image.File.Machine, code) {
		return false
	}
	span := memory.Span{Addr: addr, Data: code}
	all := slices.Collect(calls(image, span))
	at := slices.IndexFunc(all, func(c directCall) bool { return image.Import(pastThunk(image, c.target)) == "exit" })
	if at < 0 {
		return false
	}
	w := newWalker(image)
	status := w.argsAt(span, all[at].at)[0]
	return status.Known && uint32(status.Bits) == 1
}
