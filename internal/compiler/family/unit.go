package family

import (
	"context"
	"strconv"

	"github.com/twincc/twincc/internal/compiler/explain"
	"github.com/twincc/twincc/internal/model/agree"
	"github.com/twincc/twincc/internal/model/entity"
	"github.com/twincc/twincc/internal/model/finding"
)

// Unit is the steps of one source, in the order in which the pipeline takes them. Devices are numbered as in the result of Read.
// A step that returns ErrReadAgain sends the pipeline back to Read. No step writes a file that the pipeline delivers.
type Unit interface {
	// Read runs the front ends that have not run yet, and returns each side's kernels and variables.
	Read(ctx context.Context) (*entity.Unit, error)
	// Witness answers the questions that pairing the host with a device raises. It may run the compiler for that.
	Witness(ctx context.Context, device int) agree.Witness
	// Resolve applies the rules to the pairings, one for each device, and keeps the repairs for Emit.
	Resolve(ctx context.Context, pairings []*agree.Pairing) ([]finding.Finding, error)
	// Annotate adds to the final findings the positions and notes that only the compiler can give.
	// It returns the means to trace a finding back to the user's own code, or nil if the family has none.
	Annotate(ctx context.Context, findings []finding.Finding) (*HostCode, error)
	// Emit makes the output, with the repairs.
	Emit(ctx context.Context) ([]byte, error)

	// EmitUnchanged makes the output with no repair, after a step has failed with an error of which LeavesToCompiler holds.
	EmitUnchanged(ctx context.Context) ([]byte, error)
	// Contract describes what Resolve settled, for `twincc explain`.
	Contract(ctx context.Context) (explain.Contract, error)
	// Report may be called after any step, whether or not it failed.
	Report() Report
}

// Requester is a Unit whose devices can be made to instantiate a template that only the host asked for.
type Requester interface {
	// Instantiated lists what the host would register if it emitted all of its inline functions. It may fail with Unverifiable.
	Instantiated(ctx context.Context) (*entity.Side, error)
	// Requests returns what may make a device build one of the host's entities.
	Requests(device int, e *entity.Entity) []Request
	// Rebuild runs a device's front end again with exactly these requests, or with none goes back to its first run.
	// The text of each lies in the file that RequestFile names. If the compiler rejects it, the error is Rejected, and the device stays as it was.
	Rebuild(ctx context.Context, device int, requests []Request) error
	// TryBackEnds follows Resolve if a device has requests, since its GPU may be unable to do what they ask. The error is then Rejected.
	TryBackEnds(ctx context.Context) error
	// Unchecked lists the parts of a device's present code that TryBackEnds cannot try, and that a later link or the GPU's driver may reject.
	Unchecked(device int) []string
}

// Request is a piece of C++ that names an instance of a template.
type Request interface {
	// Key is equal for requests that would do the same.
	Key() string
	// Next returns the request to try in this one's place, or nil. This one has compiled without giving the entity, or was rejected.
	Next(compiled bool) Request
}

// RequestFile is the name that a #line directive gives to a request, so that an error shows which one caused it.
func RequestFile(index int) string { return "<twincc request " + strconv.Itoa(index) + ">" }
