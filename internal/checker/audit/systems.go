package audit

import (
	"github.com/twincc/twincc/internal/checker/layers"
	"github.com/twincc/twincc/internal/model/finding"
	"github.com/twincc/twincc/internal/model/program"
)

// fileSystems keeps the files of each container image apart, since they never meet those of another. A nil image stands for
// all files outside images.
type fileSystems struct {
	order []*layers.Image
	files map[*layers.Image][]*program.File
}

func (s *fileSystems) add(image *layers.Image, f *program.File) {
	if s.files == nil {
		s.files = map[*layers.Image][]*program.File{}
	}
	if s.files[image] == nil {
		s.order = append(s.order, image)
	}
	s.files[image] = append(s.files[image], f)
}

// check applies the rules between files, within each file system.
func (s *fileSystems) check(inLoadOrder bool) (findings []finding.Finding) {
	for _, image := range s.order {
		findings = append(findings, program.Check(s.files[image], inLoadOrder)...)
	}
	return findings
}
