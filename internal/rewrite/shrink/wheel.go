package shrink

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/twincc/twincc/internal/format/blob"
	"github.com/twincc/twincc/internal/format/pieces"
	"github.com/twincc/twincc/internal/format/wheel"
)

func openWheel(data []byte) (*wheel.Reader, error) {
	r, err := wheel.Open(data)
	if errors.Is(err, wheel.ErrNoRecord) {
		return nil, fmt.Errorf("%w; unpack it, and shrink its folder", err)
	}
	return r, err
}

// opensAsWheel reports whether a zip file in a folder can be shrunk. It notes a wheel that can only be copied.
func (s *shrinker) opensAsWheel(name string, data []byte) bool {
	if !hasWheelName(name) {
		return false
	}
	_, err := wheel.Open(data)
	if err != nil {
		s.note(name, "it stays as it is, because %v", err)
	}
	return err == nil
}

// wheel writes a wheel with its binaries shrunk and its RECORD renewed. All other members keep their compressed bytes.
func (s *shrinker) wheel(ctx context.Context, name string, data []byte, out io.Writer) (prove func([]byte) error, err error) {
	r, err := openWheel(data)
	if err != nil {
		return nil, err
	}
	if len(r.Repeated) > 0 {
		s.note(name, "members that it holds more than once, such as %s, are written once", r.Repeated[0])
	}
	w, budget := wheel.NewWriter(r, out), blob.NewBudget(len(data))
	changed := map[string]wheel.Sum{}
	var signatures []*zip.File
	for _, member := range r.File {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case member == r.Record:
		case r.SignsRecord(member):
			signatures = append(signatures, member)
		default:
			inner := name + "(" + member.Name + ")"
			if err := s.member(ctx, inner, member, w, budget, changed); err != nil {
				return nil, inFile(inner, err)
			}
		}
	}
	for _, member := range signatures {
		if len(changed) > 0 {
			s.note(name, "%s is left out, since it signed the old RECORD", path.Base(member.Name))
		} else if err := w.Copy(member); err != nil {
			return nil, err
		}
	}
	if err := w.Finish(changed); err != nil {
		return nil, err
	}
	return func(written []byte) error {
		if err := proveWheel(r, written, changed); err != nil {
			return fmt.Errorf("the shrunk wheel failed verification: %w", err)
		}
		return nil
	}, nil
}

// member writes one member. If that changes, it is proven here, and its sum is added to changed.
func (s *shrinker) member(ctx context.Context, name string, member *zip.File, w *wheel.Writer, budget *blob.Budget, changed map[string]wheel.Sum) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := bufio.NewReader(content)
	// A member that cannot be read that far is no binary, and is copied as it is.
	head, _ := buffer.Peek(buffer.Size())
	if !isBinary(head) && whyUnsupported(head) == "" {
		return w.Copy(member)
	}
	return budget.Unpack(buffer, int64(min(member.UncompressedSize64, 1<<62)), func(data []byte) error {
		r, err := s.binary(ctx, name, data)
		if err != nil {
			return err
		}
		if r == nil {
			return w.Copy(member)
		}
		return blob.NewBudget(len(data)).Unpack(r.content.Reader(), int64(r.content.Len()), func(shrunk []byte) error {
			if err := r.prove(shrunk); err != nil {
				return err
			}
			changed[member.Name], _ = wheel.SumOf(pieces.List{shrunk}.Reader()) // Reading memory does not fail.
			return w.Replace(member, shrunk)
		})
	})
}

// proveWheel checks that each changed member unpacks to what was proven and what RECORD says, and that the others are untouched.
func proveWheel(input *wheel.Reader, written []byte, changed map[string]wheel.Sum) error {
	output, err := wheel.Open(written)
	if err != nil {
		return err
	}
	listed, err := output.Sums()
	if err != nil {
		return err
	}
	others := func(r *wheel.Reader) []*zip.File {
		return slices.DeleteFunc(slices.Clone(r.File), func(f *zip.File) bool { return f == r.Record || r.SignsRecord(f) })
	}
	old, now := others(input), others(output)
	if len(old) != len(now) {
		return fmt.Errorf("it has %d members, not %d", len(now), len(old))
	}
	return blob.Each(len(now), func(i int) error {
		same := old[i].Name == now[i].Name && old[i].ExternalAttrs == now[i].ExternalAttrs
		if want, hasChanged := changed[old[i].Name]; hasChanged {
			content, err := now[i].Open()
			if err != nil {
				return err
			}
			defer content.Close()
			got, err := wheel.SumOf(content)
			same = same && err == nil && got == want && listed[old[i].Name] == want
		} else if wheel.IsFolder(&old[i].FileHeader) {
			same = same && wheel.IsFolder(&now[i].FileHeader)
		} else {
			same = same && old[i].CRC32 == now[i].CRC32 && bytes.Equal(rawDigest(old[i]), rawDigest(now[i]))
		}
		if !same {
			return fmt.Errorf("%s is not as it should be", old[i].Name)
		}
		return nil
	})
}

// rawDigest hashes a member's compressed bytes, as far as they can be read.
func rawDigest(member *zip.File) []byte {
	hash := sha256.New()
	if raw, err := member.OpenRaw(); err == nil {
		_, _ = io.Copy(hash, raw)
	}
	return hash.Sum(nil)
}
