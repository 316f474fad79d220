package reapi

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
)

func TestBlobsOfEverySizeComeBack(t *testing.T) {
	for _, server := range []*strictServer{{t: t}, {t: t, instance: "team/gpu", breaksReads: true}} {
		client := server.start()
		var sent []Blob
		var fetched []*Blob
		for i, size := range []int{0, 1, 300, 300, 300, 899, 900, 901, batchLimit, chunkBytes, chunkBytes + 1, blobLimit} {
			sent = append(sent, NewBlob(bytes.Repeat([]byte{byte(i)}, size)))
			fetched = append(fetched, &Blob{Digest: sent[i].Digest})
		}
		missing, err := client.Missing(t.Context(), slices.Concat(sent, sent))
		if err != nil || len(missing) != len(sent) {
			t.Fatalf("%d of %d are missing: %v", len(missing), len(sent), err)
		}
		// The second time the server ends each stream early, as if another client had been quicker.
		err = errors.Join(client.Upload(t.Context(), sent), client.Upload(t.Context(), sent), client.Download(t.Context(), fetched))
		if err != nil {
			t.Fatal(err)
		}
		for i := range sent {
			if !bytes.Equal(fetched[i].Data, sent[i].Data) {
				t.Errorf("the blob of %d bytes came back otherwise", sent[i].Size)
			}
		}
	}
}

func TestBlobsThatFail(t *testing.T) {
	server := &strictServer{t: t}
	client := server.start()
	expect := func(got, want error) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	expect(client.Upload(t.Context(), []Blob{NewBlob([]byte("one too many"))}), ErrRefused)
	expect(client.Upload(t.Context(), []Blob{NewBlob(make([]byte, blobLimit+1))}), ErrUnsendable)
	for _, size := range []int{10, 10_000} {
		digest := NewBlob(make([]byte, size)).Digest
		expect(client.Download(t.Context(), []*Blob{{Digest: digest}}), ErrNotFound)
		for _, wrong := range []int{size - 1, size, size + 1} {
			server.blobs.Store(digest.Hash(), bytes.Repeat([]byte{1}, wrong))
			expect(client.Download(t.Context(), []*Blob{{Digest: digest}}), errDamaged)
		}
		expect(client.Download(t.Context(), []*Blob{{digest, []byte("inlined")}}), errDamaged)
	}
}

func TestActionsAreCanonical(t *testing.T) {
	tree := &Tree{}
	for _, path := range []string{"b", "é", "B", "d/x", "a.h", "c/x"} {
		tree.Add(path, NewBlob([]byte(path)))
	}
	command := Command{
		Args: []string{"cc"}, Env: map[string]string{"b": "", "B": "", "A": ""}, Inputs: tree, Outputs: []string{"z", "y", "z"},
		Platform: []Property{{"pool", "b"}, {"OS", "linux"}, {"pool", "a"}}, Timeout: time.Minute,
	}
	for version, outputs := range map[Capabilities]string{{knowsOutputPaths: true}: "[y z] []", {}: "[] [y z]"} {
		a, err := version.Prepare(command)
		if err != nil {
			t.Fatal(err)
		}
		decode := func(digest *pb.Digest, message proto.Message) {
			at := slices.IndexFunc(a.Blobs, func(blob Blob) bool { return blob.Hash() == digest.GetHash() })
			if at < 0 || proto.Unmarshal(a.Blobs[at].Data, message) != nil {
				t.Fatalf("no blob holds the %T", message)
			}
		}
		action, encoded, root := &pb.Action{}, &pb.Command{}, &pb.Directory{}
		decode(a.Digest.Message(), action)
		decode(action.GetCommandDigest(), encoded)
		decode(action.GetInputRootDigest(), root)
		//nolint:staticcheck // The fields of version 2.0 are under test.
		got := fmt.Sprint(names(root.GetFiles()), names(root.GetDirectories()), names(encoded.GetEnvironmentVariables()),
			names(action.GetPlatform().GetProperties()), action.GetPlatform().GetProperties()[1].GetValue() == "a",
			proto.Equal(encoded.GetPlatform(), action.GetPlatform()), action.GetTimeout().AsDuration(),
			encoded.GetOutputPaths(), encoded.GetOutputFiles())
		if want := "[B a.h b é] [c d] [A B b] [OS pool pool] true true 1m0s " + outputs; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	tree.Add("\xff", NewBlob(nil))
	if _, err := (Capabilities{}).Prepare(command); !errors.Is(err, ErrUnsendable) {
		t.Errorf("a name that is not UTF-8 gave %v", err)
	}
}

func names[T interface{ GetName() string }](nodes []T) (all []string) {
	for _, node := range nodes {
		all = append(all, node.GetName())
	}
	return all
}

func TestExecuteRetriesWhatMayPass(t *testing.T) {
	type step func(send func(*longrunningpb.Operation) error) error
	finish := func(response *pb.ExecuteResponse) step {
		return func(send func(*longrunningpb.Operation) error) error {
			packed, _ := anypb.New(response)
			return send(&longrunningpb.Operation{Name: "op", Done: true, Result: &longrunningpb.Operation_Response{Response: packed}})
		}
	}
	fail := func(failure *status.Status) step {
		return func(func(*longrunningpb.Operation) error) error { return failure.Err() }
	}
	begin := func(send func(*longrunningpb.Operation) error) error {
		return send(&longrunningpb.Operation{Name: "op"})
	}
	good := finish(&pb.ExecuteResponse{Result: &pb.ActionResult{ExitCode: 7}})
	endWith := func(code codes.Code) step {
		return finish(&pb.ExecuteResponse{Result: &pb.ActionResult{}, Status: status.New(code, "").Proto()})
	}
	retryIn := func(delay time.Duration) step {
		failure, _ := status.New(codes.ResourceExhausted, "").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(delay)})
		return fail(failure)
	}
	busy := fail(status.New(codes.Unavailable, ""))
	for name, c := range map[string]struct {
		steps []step
		// calls has an "E" for each Execute, and a "W" for each WaitExecution.
		calls, want string
	}{
		"busy":              {[]step{busy, good}, "E E", ""},
		"always busy":       {[]step{busy, busy, busy}, "E E E", "not available"},
		"told to wait":      {[]step{retryIn(time.Millisecond), good}, "E E", ""},
		"told to wait long": {[]step{retryIn(time.Hour)}, "E", "being full"},
		"cut":               {[]step{begin, good}, "E W", ""},
		"forgotten":         {[]step{begin, fail(status.New(codes.NotFound, "")), good}, "E W E", ""},
		"lost worker":       {[]step{endWith(codes.Unavailable), good}, "E E", ""},
		"timed out":         {[]step{endWith(codes.DeadlineExceeded)}, "E", ErrUnfinished.Error()},
		"missing input":     {[]step{endWith(codes.FailedPrecondition)}, "E", ErrUnfinished.Error()},
		"invalid":           {[]step{fail(status.New(codes.InvalidArgument, "no such pool"))}, "E", "no such pool"},
		"no result":         {[]step{finish(&pb.ExecuteResponse{})}, "E", "without a result"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			calls := make(chan string, 10)
			server := &strictServer{t: t, execute: func(name string, send func(*longrunningpb.Operation) error) error {
				calls <- map[string]string{"": "E", "op": "W"}[name]
				return c.steps[min(len(calls), len(c.steps))-1](send)
			}}
			result, err := server.start().Execute(t.Context(), Action{}, false, time.Minute, func(bool) {})
			var made []string
			for len(calls) > 0 {
				made = append(made, <-calls)
			}
			isRight := c.want == "" && err == nil && result.Status == 7 || c.want != "" && strings.Contains(fmt.Sprint(err), c.want)
			if !isRight || strings.Join(made, " ") != c.calls {
				t.Errorf("calls %v gave status %d and %v", made, result.Status, err)
			}
		})
	}
}

func FuzzResult(f *testing.F) {
	hash := NewBlob(nil).Hash()
	for _, digest := range []*pb.Digest{{Hash: hash}, {Hash: "../" + hash[3:]}, {Hash: hash, SizeBytes: 1 << 60}} {
		seed, _ := proto.Marshal(&pb.ActionResult{OutputFiles: []*pb.OutputFile{{Path: "o", Digest: digest}}, StderrDigest: digest})
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		message := &pb.ActionResult{}
		_ = proto.Unmarshal(data, message)
		result, err := resultOf(message)
		for _, blob := range result.Blobs() {
			if err == nil && (blob.Size < 0 || blob.Size > maxBlobBytes) {
				t.Fatalf("%d bytes would be fetched", blob.Size)
			}
		}
	})
}
