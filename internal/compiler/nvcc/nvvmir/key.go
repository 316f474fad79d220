// Package nvvmir lets one run of cicc's optimizer serve for code that has only moved.
//
// The bitcode that cicc's front end writes names each instruction's file, line and column, even without -lineinfo,
// and its static names hold the module id. Read separates those from the code, and Relocate puts new ones into PTX.
package nvvmir

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/format/bitstream"
)

const magic = "BC\xc0\xde"

// The blocks and records that hold positions, offsets or names, by their numbers in LLVM's LLVMBitCodes.h.
// All others go into the key as they are.
const (
	moduleBlock      = 8
	functionBlock    = 12
	valueNamesBlock  = 14
	metadataBlock    = 15
	typeBlock        = 17
	stringTableBlock = 23
	linkerTableBlock = 25

	moduleValueNamesOffset = 13
	moduleSourceName       = 16
	valueNamesFunction     = 3
	functionLocation       = 35
	typeStructName         = 19

	metadataLocation    = 7
	metadataFile        = 16
	metadataSubprogram  = 21
	metadataScope       = 22
	metadataFileScope   = 23
	metadataStrings     = 35
	metadataIndexOffset = 38
	metadataIndex       = 39
)

var (
	// symbolRecords are those of a module that begin with the offset and size of a name: variables, functions, comdats, aliases and ifuncs.
	symbolRecords = []uint64{7, 8, 12, 14, 15}
	// unnumberedMetadata are the records that define no node: names, kinds, and what is attached to them or to a declaration.
	unnumberedMetadata = []uint64{4, 6, 10, 36}
)

// Module is bitcode, taken apart.
type Module struct {
	// Key is equal for two modules that differ only in their Origin. Positions that are equal in one are equal in the other.
	Key    []byte
	Origin Origin
}

// Origin is all that a Key leaves out. Each list is in the order in which the bitcode first mentions its entries.
type Origin struct {
	ModuleID string
	// Folder is the one in which the front end ran.
	Folder string
	// Files are absolute, or relative to Folder.
	Files     []string
	Positions []Position
}

// Position has an index into Files. Column 0 stands for a whole line.
type Position struct{ File, Line, Column uint64 }

// node is a piece of metadata: a string or a record.
type node struct {
	code     uint64
	operands []uint64
	text     string
	// isOmitted is set on a string that the key leaves out.
	isOmitted bool
	// file is the index in Files of a file's record.
	file uint64
}

type reader struct {
	*bitstream.Reader
	origin  Origin
	numbers map[Position]uint64
	key     *bufio.Writer
	// nodes are the module's metadata, and then that of the present function. The first hashed of them are in the key.
	nodes               []node
	hashed, moduleNodes int
	hasFunction         bool
	// namesEnd is where the symbols' names end in the string table. The source's name may follow them.
	namesEnd uint64
	hasNames bool
}

// Read takes apart the bitcode that the front end made with a module id.
func Read(data []byte, moduleID string) (Module, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return Module{}, errors.New("it is not LLVM bitcode")
	}
	hash := sha256.New()
	r := &reader{origin: Origin{ModuleID: moduleID}, numbers: map[Position]uint64{}, key: bufio.NewWriter(hash)}
	r.Reader = bitstream.NewReader(data, r.enter, r.visit)
	for r.Bit() < 8*uint64(len(data)) {
		if !r.Next() {
			r.Fail(errors.New("it is no block"))
			return Module{}, r.Err()
		}
	}
	r.hashNodes()
	r.hashModuleStrings()
	if !r.hasNames {
		r.Fail(errors.New("its string table is missing"))
	}
	err := errors.Join(r.Err(), r.key.Flush())
	return Module{Key: hash.Sum(nil), Origin: r.origin}, err
}

func (r *reader) enter(block uint64) bool {
	r.hashNodes()
	if block == functionBlock {
		if !r.hasFunction {
			r.hasFunction, r.moduleNodes = true, len(r.nodes)
		}
		r.nodes, r.hashed = r.nodes[:r.moduleNodes], r.moduleNodes
	}
	r.write(block, 0, nil, "start")
	// The table for linkers only repeats the module's symbols.
	return block != linkerTableBlock
}

func (r *reader) visit(block uint64, record *bitstream.Record) {
	if block == metadataBlock && !slices.Contains(unnumberedMetadata, record.Code) {
		r.addNodes(record)
		return
	}
	r.hashNodes()
	operands, text := record.Operands, string(record.Blob)
	switch code := record.Code; {
	case block == functionBlock && code == functionLocation && len(operands) >= 3:
		r.number(r.fileOfScope(operands[2]), &operands[0], &operands[1])
	case block == moduleBlock && (code == moduleValueNamesOffset || code == moduleSourceName):
		operands = nil
	case block == moduleBlock && slices.Contains(symbolRecords, code):
		r.namesEnd = max(r.namesEnd, record.Operand(0)+record.Operand(1))
	case block == valueNamesBlock && code == valueNamesFunction && len(operands) >= 2:
		// This is the offset of the function's body.
		operands[1] = 0
	case block == typeBlock && code == typeStructName:
		name := make([]byte, len(operands))
		for i, c := range operands {
			name[i] = byte(c)
		}
		operands, text = nil, r.withoutModuleID(string(name))
	case block == stringTableBlock && r.namesEnd <= uint64(len(text)):
		text, r.hasNames = r.withoutModuleID(text[:r.namesEnd]), true
	}
	r.write(block, record.Code, operands, text)
}

// addNodes only collects, since a node may refer to a later one.
func (r *reader) addNodes(record *bitstream.Record) {
	switch record.Code {
	case metadataIndexOffset, metadataIndex:
	case metadataStrings:
		texts, err := record.Strings()
		if err != nil {
			r.Fail(err)
		}
		for _, text := range texts {
			r.nodes = append(r.nodes, node{code: metadataStrings, text: text})
		}
	default:
		r.nodes = append(r.nodes, node{code: record.Code, operands: slices.Clone(record.Operands), text: string(record.Blob)})
	}
}

// hashNodes adds to the key the metadata that has been collected since it last ran.
func (r *reader) hashNodes() {
	fresh := r.nodes[r.hashed:]
	r.hashed = len(r.nodes)
	for i, n := range fresh {
		if n.code == metadataFile && len(n.operands) >= 3 {
			fresh[i].file = uint64(len(r.origin.Files))
			r.addFile(r.omit(n.operands[1]), r.omit(n.operands[2]))
		}
		// A function's name for people may have a position, as "apply<lambda [] type at line 9, col. 2>" does. PTX has only its mangled name.
		if n.code == metadataSubprogram && len(n.operands) >= 4 && n.operands[3] != 0 && n.operands[2] != n.operands[3] {
			r.omit(n.operands[2])
		}
	}
	for _, n := range fresh {
		switch o := n.operands; {
		case n.isOmitted, n.code == metadataStrings && !r.hasFunction:
			n.text = ""
		case n.code == metadataLocation && len(o) >= 4:
			r.number(r.fileOfScope(o[3]+1), &o[1], &o[2])
		case n.code == metadataScope && len(o) >= 5:
			r.number(r.fileAt(o[2]), &o[3], &o[4])
		case n.code == metadataSubprogram && len(o) >= 10:
			// Since LLVM 8, which sets this flag, two fewer operands stand before the line of the body.
			const hasPackedFlags = 4
			body := &o[9]
			if o[0]&hasPackedFlags != 0 {
				body = &o[7]
			}
			r.number(r.fileAt(o[4]), &o[5], new(uint64))
			r.number(r.fileAt(o[4]), body, new(uint64))
		}
		r.write(metadataBlock, n.code, n.operands, r.withoutModuleID(n.text))
	}
}

// hashModuleStrings comes last, since any function's metadata may show that one of them is to be left out.
func (r *reader) hashModuleStrings() {
	if r.hasFunction {
		r.nodes = r.nodes[:r.moduleNodes]
	}
	for i, n := range r.nodes {
		if n.code == metadataStrings && !n.isOmitted {
			r.write(metadataBlock, n.code, []uint64{uint64(i)}, r.withoutModuleID(n.text))
		}
	}
}

func (r *reader) addFile(name, folder string) {
	if len(r.origin.Files) > 0 && folder != r.origin.Folder {
		r.Fail(errors.New("its files are relative to several folders"))
	}
	r.origin.Files, r.origin.Folder = append(r.origin.Files, name), folder
}

// nodeAt returns the node that a reference, which counts from 1, leads to. It must be of one of the given kinds.
func (r *reader) nodeAt(reference uint64, codes ...uint64) *node {
	if reference-1 >= uint64(len(r.nodes)) || !slices.Contains(codes, r.nodes[reference-1].code) {
		r.Fail(fmt.Errorf("metadata %d is not of the kind that is expected", reference))
		return &node{}
	}
	return &r.nodes[reference-1]
}

// omit leaves a string out of the key, and returns it.
func (r *reader) omit(reference uint64) string {
	if reference == 0 {
		return ""
	}
	n := r.nodeAt(reference, metadataStrings)
	n.isOmitted = true
	return n.text
}

func (r *reader) fileAt(reference uint64) uint64 { return r.nodeAt(reference, metadataFile).file }

func (r *reader) fileOfScope(reference uint64) uint64 {
	n := r.nodeAt(reference, metadataSubprogram, metadataScope, metadataFileScope)
	scope := bitstream.Record{Operands: n.operands}
	if n.code == metadataSubprogram {
		return r.fileAt(scope.Operand(4))
	}
	return r.fileAt(scope.Operand(2))
}

// number replaces a line and a column by their places in Positions, counted from 1. A 0, which means none, stays.
func (r *reader) number(file uint64, line, column *uint64) {
	if *line == 0 {
		return
	}
	p := Position{File: file, Line: *line}
	*line = r.numberOf(p)
	if *column != 0 {
		p.Column = *column
		*column = r.numberOf(p)
	}
}

func (r *reader) numberOf(p Position) uint64 {
	if r.numbers[p] == 0 {
		r.origin.Positions = append(r.origin.Positions, p)
		r.numbers[p] = uint64(len(r.origin.Positions))
	}
	return r.numbers[p]
}

// withoutModuleID keeps the id's length, which mangled names spell out.
func (r *reader) withoutModuleID(text string) string {
	if !strings.Contains(text, r.origin.ModuleID) {
		return text
	}
	return strings.ReplaceAll(text, r.origin.ModuleID, strings.Repeat("\x00", len(r.origin.ModuleID)))
}

func (r *reader) write(block, code uint64, operands []uint64, text string) {
	b := r.key.AvailableBuffer()
	for _, value := range [...]uint64{block, code, uint64(len(operands)), uint64(len(text))} {
		b = binary.AppendUvarint(b, value)
	}
	for _, value := range operands {
		b = binary.AppendUvarint(b, value)
	}
	// Flush reports any error.
	_, _ = r.key.Write(append(b, text...))
}
