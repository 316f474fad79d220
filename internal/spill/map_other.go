//go:build !linux

package spill

import "io"

// Only Linux runs compilers, so nothing is spilled elsewhere.
func mapWritten(func(io.Writer) error) []byte { return nil }

func dropPages([]byte) {}
