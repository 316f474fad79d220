package llvmir

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Edits are changes to make while a module is written. All names are the ones that were read.
type Edits struct {
	// StripDebug leaves out debug information. If KeepLines is set, line tables of that kind remain.
	StripDebug bool
	KeepLines  Lines
	// Rename maps a global's name to its new one. Its comdat follows.
	Rename map[string]string
	// Remove lists globals to leave out. One that is still used must be renamed to another.
	Remove map[string]bool
	// Hoist lists, in order, functions to write before all others.
	Hoist []string
	// Postpone lists, in order, declarations to write last. Their place would otherwise depend on the stripped debug information.
	Postpone []string
	// Bytes gives string constants new contents.
	Bytes map[string]string
	// Copies gives one function its own versions of string constants, which other code may share.
	Copies Copies
	// Export lists variables that the host will read and write: they become
	// visible, and safe from the optimizer.
	Export []string
	// ForLinking prepares the module so that linking it into an empty one keeps all of its globals, in order.
	ForLinking bool
	// Unmerged lists comdats of which the linker must keep every object's copy.
	Unmerged map[string]bool
	// SourceName, if set, replaces the module's record of its source file.
	SourceName string
}

// Copies are the string constants that a function should see with other contents.
type Copies struct {
	Function string
	Bytes    map[string]string
}

type writer struct {
	*Module
	Edits
	out *bufio.Writer
	// recounted holds the globals whose number of uses the edits change.
	recounted map[string]bool
	// pending holds the metadata nodes that the output refers to. numbers and cookies map
	// a node's old number to its index in pending, plus one.
	pending []string
	numbers []int
	cookies map[int]int
	// groups holds the attribute groups by old number, and groupOrder the old numbers in order of use.
	groups       map[string]string
	groupOrder   []string
	groupNumbers map[string]string
	unsettled    []string
	// written lists the globals of the output in order, as operands.
	written []string
}

// Write prints the module with the edits applied.
func (m *Module) Write(out io.Writer, edits Edits) error {
	w := &writer{
		Module: m, Edits: edits, out: bufio.NewWriterSize(out, 1<<16),
		recounted: map[string]bool{}, numbers: make([]int, len(m.nodeText)), cookies: map[int]int{},
		groups: map[string]string{}, groupNumbers: map[string]string{},
	}
	w.findRecounted()
	w.unsettled = m.unsettled()
	items := m.settledItems(m.items, w.unsettled)
	if m.hasUnsettledExternals() {
		kernels, variables := m.unsettledExternals()
		items = m.settledItems(m.settledItems(items, kernels), variables)
	}
	hoist, ordered := edits.Hoist, !edits.ForLinking
	for _, it := range items {
		if !ordered && it.global != nil {
			w.beginOrder()
			ordered = true
		}
		for ; len(hoist) > 0 && it.global != nil && it.global.IsFunction(); hoist = hoist[1:] {
			w.writeGlobal(m.byName[hoist[0]])
		}
		if it.global == nil || !slices.Contains(edits.Postpone, it.global.Name) && !slices.Contains(edits.Hoist, it.global.Name) {
			w.writeItem(it)
		}
	}
	for _, name := range edits.Postpone {
		if !slices.Contains(edits.Hoist, name) {
			w.writeGlobal(m.byName[name])
		}
	}
	for n, old := range w.groupOrder {
		w.put("attributes #", strconv.Itoa(n), " = ", w.groups[old])
	}
	if m.byName[compilerUsed] == nil {
		w.writeKeepList()
	}
	w.writeNodes()
	w.endOrder()
	return w.out.Flush()
}

// Size estimates the length of what Write prints. Stripping removes the metadata nodes, and a little of the rest.
func (m *Module) Size(edits Edits) int {
	size := 0
	for _, it := range m.items {
		size += len(it.text)
	}
	if !edits.StripDebug || edits.KeepLines != "" {
		for _, text := range m.nodeText {
			size += len(text) + len("!123456 = \n")
		}
	}
	return size
}

// put ignores errors, because a bufio.Writer reports its first one again from Flush.
func (w *writer) put(texts ...string) {
	for _, text := range texts {
		_, _ = w.out.WriteString(text)
	}
}

func (w *writer) findRecounted() {
	for name := range w.Remove {
		w.recounted[name] = true
		if target, ok := w.Rename[name]; ok {
			w.recounted[target] = true
		}
		for used := range w.byName[name].References() {
			w.recounted[used] = true
		}
	}
	for _, name := range slices.Concat(w.Export, w.Hoist, w.Postpone) {
		w.recounted[name] = true
	}
	for name := range w.Copies.Bytes {
		w.recounted[name] = true
	}
	for _, name := range debugIntrinsics {
		if w.StripDebug && w.byName[name] != nil {
			w.recounted[name] = true
		}
	}
}

func (w *writer) writeItem(it item) {
	switch {
	case it.global != nil:
		w.writeGlobal(it.global)
	case strings.HasPrefix(it.text, "attributes #"):
		number, group, _ := strings.Cut(it.text[len("attributes #"):], " = ")
		w.groups[number] = group
	case it.text[0] == tokenComdat:
		w.writeComdat(it.text)
	case w.SourceName != "" && strings.HasPrefix(it.text, "source_filename "):
		w.put("source_filename = ", quote(w.SourceName), "\n")
	case w.ForLinking && strings.HasPrefix(it.text, "!llvm.ident "):
		w.writeLine(withoutOwnIdent(it.text))
	case w.StripDebug && w.KeepLines == "" && it.text[0] == '!':
		w.writeLine(w.stripNamedMetadata(it.text))
	default:
		w.writeLine(it.text)
	}
}

func (w *writer) writeGlobal(g *Global) {
	if w.Remove[g.Name] || w.StripDebug && slices.Contains(debugIntrinsics, g.Name) {
		return
	}
	// The list keeps its place: use-list orders further down count its uses.
	if g.Name == compilerUsed {
		w.writeKeepList()
		return
	}
	if g.Name == w.Copies.Function {
		defer func(outer map[string]string) { w.Rename = outer }(w.Rename)
		w.writeCopies()
	}
	w.noteOrder(g)
	header := g.header
	if contents, ok := w.Bytes[g.Name]; ok {
		header = withBytes(header, contents)
	}
	if g.Name == ExternalUses && w.hasUnsettledExternals() {
		header = withSortedElements(g)
	}
	if slices.Contains(w.Export, g.Name) {
		header = exported(g)
	}
	w.writeLine(header)
	for line := range strings.Lines(g.body) {
		w.writeLine(line)
	}
}

// writeCopies defines the copied constants, and renames the originals to them.
func (w *writer) writeCopies() {
	rename := map[string]string{}
	maps.Copy(rename, w.Rename)
	for _, name := range slices.Sorted(maps.Keys(w.Copies.Bytes)) {
		rename[name] = "twincc.copy." + name
		w.put("@", quote(rename[name]), " = private unnamed_addr constant ", byteArray(w.Copies.Bytes[name]), ", align 1\n")
	}
	w.Rename = rename
}

func withBytes(header, contents string) string {
	open, _ := first(header, '[')
	old, _ := tokenAfter(header, "c")
	return header[:open.start] + byteArray(contents) + header[old.end():]
}

// exported returns a variable's line as clang prints it when it sees the host's use.
func exported(g *Global) string {
	var b strings.Builder
	copied := 0
	for t := range tokens(g.header) {
		switch t.text {
		case "internal", "private", "hidden", "unnamed_addr", "local_unnamed_addr", "externally_initialized":
			b.WriteString(g.header[copied:t.start])
			copied = t.end()
		}
		if endsKeywords(t) {
			return b.String() + g.header[copied:t.start] + "externally_initialized " + g.header[t.start:]
		}
	}
	return g.header
}

// writeKeepList sorts the list, which clang writes in an order that differs from run to run.
func (w *writer) writeKeepList() {
	names := slices.Clone(w.Export)
	if list := w.byName[compilerUsed]; list != nil {
		names = append(slices.Collect(list.References()), names...)
	}
	slices.Sort(names)
	var pointers []string
	for _, name := range names {
		if g := w.byName[name]; g != nil && !w.Remove[name] {
			pointers = append(pointers, genericPointer(g))
		}
	}
	if len(pointers) > 0 {
		w.writeLine("@" + compilerUsed + " = appending global [" + strconv.Itoa(len(pointers)) + " x ptr] [" +
			strings.Join(pointers, ", ") + `], section "llvm.metadata"` + "\n")
	}
}

func genericPointer(g *Global) string {
	if g.IsFunction() || !g.Has("addrspace") {
		return pointerTo(g)
	}
	return "ptr addrspacecast (" + pointerTo(g) + " to ptr)"
}

// pointerTo returns a global as an operand, with its type.
func pointerTo(g *Global) string {
	name, _ := first(g.header, tokenGlobal)
	if g.IsFunction() || !g.Has("addrspace") {
		return "ptr " + name.text
	}
	space, _ := tokenAfter(g.header, "(")
	return "ptr addrspace(" + space.text + ") " + name.text
}

// writeLine copies one line, renaming globals and noting the metadata that it keeps.
func (w *writer) writeLine(line string) {
	code := strings.TrimLeft(line, " ")
	switch {
	case w.StripDebug && isDebugRecord(code):
		return
	case strings.HasPrefix(code, "uselistorder") && w.isStaleOrder(code):
		return
	case !strings.ContainsAny(line, "!#") && (len(w.Rename) == 0 || !strings.ContainsAny(line, "@$")):
		w.put(line)
		return
	}
	copied := 0
	replace := func(start, end int, text string) {
		w.put(line[copied:max(copied, start)], text)
		copied = end
	}
	var second, last token
	for t := range tokens(line) {
		switch t.kind {
		case tokenGlobal, tokenComdat:
			if name, ok := w.Rename[t.value()]; ok {
				replace(t.start, t.end(), t.text[:1]+quote(name))
			}
		case tokenWord:
			if last.kind == '#' && isDigit(t.text[0]) {
				replace(t.start, t.end(), w.group(t.text))
			}
		case tokenString:
			if name, ok := w.Rename[t.value()]; ok && second.text == "linkageName" {
				replace(t.start, t.end(), quote(name))
			}
		case tokenMeta:
			id, isNode := w.nodeID(t.text)
			switch {
			case !isNode:
			case last.text == "!srcloc":
				replace(t.start, t.end(), w.cookie(id))
			case !w.StripDebug || last.kind != tokenMeta || !w.isDebugOnly(id) || w.KeepLines != "" && w.isOfLines(last.text, id):
				replace(t.start, t.end(), w.reach(id))
			case second.kind == ',':
				replace(second.start, t.end(), "")
			default:
				replace(last.start, t.end(), "")
			}
		}
		second, last = last, t
	}
	w.put(line[copied:])
}

// isStaleOrder reports whether LLVM would reject a use-list order: because it counts uses that
// the edits change, or is for inline assembly, for which LLVM prints one that it cannot read.
func (w *writer) isStaleOrder(directive string) bool {
	if strings.HasPrefix(directive, "uselistorder ptr asm ") {
		return true
	}
	if len(w.recounted) == 0 {
		return false
	}
	if name, ok := first(directive, tokenGlobal); ok {
		return w.recounted[name.value()] || w.recounted[w.Rename[name.value()]]
	}
	// Before LLVM 21, plain constants have use lists too.
	_, isLocal := first(directive, tokenLocal)
	return !isLocal
}

// group returns the number that an attribute group has in the output, which is also by order of use.
func (w *writer) group(old string) string {
	if w.groupNumbers[old] == "" {
		w.groupNumbers[old], w.groupOrder = strconv.Itoa(len(w.groupOrder)), append(w.groupOrder, old)
	}
	return w.groupNumbers[old]
}

// reach returns the reference that a node has in the output. Nodes are numbered in
// order of use, so that the text does not depend on the debug information left out.
func (w *writer) reach(id int) string {
	if w.KeepLines != "" {
		id = w.outsideBlocks(id)
	}
	if w.numbers[id] == 0 {
		w.pending = append(w.pending, w.nodeText[id])
		w.numbers[id] = len(w.pending)
	}
	return "!" + strconv.Itoa(w.numbers[id]-1)
}

// cookie replaces a source location of inline assembly (!srcloc) by a serial number. The location is an offset
// into the front end's buffers: it means nothing to a separate back end, and changes with every edit.
func (w *writer) cookie(id int) string {
	if w.cookies[id] == 0 {
		w.pending = append(w.pending, "!{i64 "+strconv.Itoa(len(w.cookies)+1)+"}")
		w.cookies[id] = len(w.pending)
	}
	return "!" + strconv.Itoa(w.cookies[id]-1)
}

func (w *writer) writeNodes() {
	for i := 0; i < len(w.pending); i++ { //nolint:intrange // The list grows while it is read.
		text := w.pending[i]
		switch {
		case w.KeepLines != "":
			text = withOnlyLines(text, w.KeepLines)
		case w.StripDebug:
			text = w.withoutLocations(text)
		case len(w.unsettled) > 1 && w.listsVariables(text):
			text = w.settledList(text, w.unsettled)
		}
		w.put("!", strconv.Itoa(i), " = ")
		w.writeLine(text)
		w.put("\n")
	}
}
