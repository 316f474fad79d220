package oracle

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/testkit/toolchain"
)

// maxDifferences keeps the list for two quite different files readable.
const maxDifferences = 20

var (
	unitID = regexp.MustCompile(`(__hip_(?:cuid|gpubin_handle|fatbin)_|\.(?:static|intern)\.|__(?:static|intern)__)[0-9a-f]{8,16}`)
	// The optimizer numbers the private constants that it makes from a counter which IR text does not keep.
	privateNumber = regexp.MustCompile(`(\.L[\w.]*[a-zA-Z_]\w*)\.\d+\b`)
	// These sections hold the GPU code, which is compared image by image.
	containerSections = []string{".nv_fatbin", ".hip_fatbin"}
	// These only index the symbols, or hash the whole file.
	derivedSections = []string{".dynsym", ".dynstr", ".hash", ".gnu.hash", ".dynamic", ".note.gnu.build-id", ".note.nv.tkinfo"}
)

// Compare lists how two objects or programs differ in GPU code, host code,
// data, relocations and symbols. It ignores debug info, the spelling of unit ids and the numbers of private labels.
func Compare(env toolchain.Env, a, b string) ([]string, error) {
	left, err := describeBinary(env, a)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a, err)
	}
	right, err := describeBinary(env, b)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b, err)
	}
	return append(onlyIn(a, left, right), onlyIn(b, right, left)...), nil
}

func onlyIn(path string, facts, others []string) []string {
	counts := map[string]int{}
	for _, fact := range others {
		counts[fact]++
	}
	var extra []string
	for _, fact := range facts {
		if counts[fact]--; counts[fact] < 0 && len(extra) < maxDifferences/2 {
			extra = append(extra, fmt.Sprintf("only in %s: %s", path, fact))
		}
	}
	return extra
}

// describeBinary lists the facts about a host file and the images in it, those of the images first.
func describeBinary(env toolchain.Env, path string) ([]string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sides, err := embeddedImages(env, file)
	if err != nil {
		return nil, err
	}
	if len(sides) == 0 {
		return nil, errors.New("holds no finished GPU code; link -fgpu-rdc objects before comparing them")
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	var facts []string
	for _, side := range append(sides, image{"host", file, symbols}) {
		more, err := side.describe()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", side.target, err)
		}
		for _, fact := range more {
			facts = append(facts, side.target+" "+privateNumber.ReplaceAllString(unitID.ReplaceAllString(fact, "${1}ID"), "$1"))
		}
	}
	return facts, nil
}

func embeddedImages(env toolchain.Env, file *elf.File) ([]image, error) {
	var images []image
	for _, section := range file.Sections {
		if !slices.Contains(containerSections, section.Name) {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		// Containers lie one after another, with padding between.
		for ; len(data) > 0; data = data[max(1, containerSize(data)):] {
			if containerSize(data) == 0 {
				continue
			}
			more, err := unpack(env, data)
			if err != nil {
				return nil, err
			}
			images = append(images, more...)
		}
	}
	return images, nil
}

func (img image) describe() ([]string, error) {
	var facts []string
	for _, s := range img.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FILE || elf.ST_TYPE(s.Info) == elf.STT_SECTION {
			continue
		}
		place := img.sectionName(s.Section)
		if slices.Contains(containerSections, place) {
			s.Size = 0
		}
		facts = append(facts, fmt.Sprintf("symbol %s: %v %v, visibility %d, %d bytes in %s",
			s.Name, elf.ST_BIND(s.Info), elf.ST_TYPE(s.Info), s.Other, s.Size, place))
	}
	for _, section := range img.file.Sections {
		relocates := section.Type == elf.SHT_RELA && section.Flags&elf.SHF_ALLOC == 0
		subject := section
		if relocates {
			subject = img.file.Sections[section.Info]
		}
		if !isCompared(subject) {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, err
		}
		if relocates {
			facts = append(facts, img.describeRelocations(subject.Name, data)...)
			continue
		}
		hash := sha256.Sum256(unitID.ReplaceAll(data, []byte("$1")))
		facts = append(facts, fmt.Sprintf("contents of %s: %x", section.Name, hash[:8]))
	}
	return facts, nil
}

func isCompared(s *elf.Section) bool {
	// A cubin's .nv.info sections are not loaded, but hold each kernel's parameters and limits.
	loaded := s.Flags&elf.SHF_ALLOC != 0 || strings.HasPrefix(s.Name, ".nv.info")
	return loaded && s.Type != elf.SHT_NOBITS &&
		!slices.Contains(containerSections, s.Name) && !slices.Contains(derivedSections, s.Name)
}

func (img image) describeRelocations(section string, data []byte) []string {
	var facts []string
	for entry := range slices.Chunk(data, binary.Size(elf.Rela64{})) {
		offset, info := binary.LittleEndian.Uint64(entry), binary.LittleEndian.Uint64(entry[8:])
		target := ""
		// debug/elf leaves the null symbol out.
		if index := elf.R_SYM64(info); index > 0 {
			symbol := img.symbols[index-1]
			target = symbol.Name + " in " + img.sectionName(symbol.Section)
		}
		facts = append(facts, fmt.Sprintf("relocation at %s+%#x: type %d to %s%+d",
			section, offset, elf.R_TYPE64(info), target, int64(binary.LittleEndian.Uint64(entry[16:]))))
	}
	return facts
}

func (img image) sectionName(index elf.SectionIndex) string {
	if index == elf.SHN_UNDEF || int(index) >= len(img.file.Sections) {
		return index.String()
	}
	return img.file.Sections[index].Name
}
