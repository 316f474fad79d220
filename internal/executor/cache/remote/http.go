package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	pb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/proto"

	"github.com/twincc/twincc/internal/executor/reapi"
)

// httpServer has an entry's bytes at /cas/ under their SHA-256, and at /ac/ an action result that points to them.
// A server that checks what it is given accepts nothing else there.
type httpServer struct {
	url, token string
	client     *http.Client
}

// maxAnswerBytes bounds any answer but a blob.
const maxAnswerBytes = 1 << 20

func newHTTPServer(address, token string) httpServer {
	// A redirect could take the token to another host.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return httpServer{strings.TrimSuffix(address, "/"), token, &http.Client{CheckRedirect: noRedirects}}
}

func (s httpServer) name() string {
	address, err := url.Parse(s.url)
	// A password with a slash or a question mark in it is taken for the port and what follows.
	if err != nil || address.Host == "" || address.User == nil && strings.Contains(s.url, "@") || strings.Contains(address.Path, "@") {
		return "the cache server"
	}
	return address.Scheme + "://" + address.Host + address.Path
}

func (s httpServer) get(ctx context.Context, key string) ([]byte, error) {
	answer, err := s.exchange(ctx, http.MethodGet, "/ac/"+key, nil, maxAnswerBytes)
	if err != nil {
		return nil, err
	}
	digest, ok := pointsTo(answer)
	if !ok {
		return nil, reapi.ErrNotFound
	}
	entry, err := s.exchange(ctx, http.MethodGet, "/cas/"+digest.Hash(), nil, digest.Size)
	if err == nil && reapi.NewBlob(entry).Digest != digest {
		return nil, reapi.ErrNotFound
	}
	return entry, err
}

// pointsTo reads an action result.
func pointsTo(encoded []byte) (reapi.Digest, bool) {
	var result pb.ActionResult
	if proto.Unmarshal(encoded, &result) != nil || len(result.GetOutputFiles()) != 1 {
		return reapi.Digest{}, false
	}
	digest, err := reapi.DigestOf(result.GetOutputFiles()[0].GetDigest())
	return digest, err == nil
}

func (s httpServer) put(ctx context.Context, key string, entry []byte) error {
	blob := reapi.NewBlob(entry)
	result, err := proto.Marshal(&pb.ActionResult{OutputFiles: []*pb.OutputFile{{Path: outputName, Digest: blob.Message()}}})
	if err != nil {
		return err
	}
	if _, err := s.exchange(ctx, http.MethodPut, "/cas/"+blob.Hash(), entry, maxAnswerBytes); err != nil {
		return err
	}
	_, err = s.exchange(ctx, http.MethodPut, "/ac/"+key, result, maxAnswerBytes)
	return err
}

func (s httpServer) exchange(ctx context.Context, method, path string, body []byte, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the address is not a URL")
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, describe(ctx, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, limit))
	switch status := response.StatusCode; {
	case err != nil:
		return nil, describe(ctx, err)
	case status/100 == 2:
		return answer, nil
	case method == http.MethodGet && status == http.StatusNotFound:
		return nil, reapi.ErrNotFound
	case method == http.MethodPut && (status/100 == 4 || status == http.StatusInsufficientStorage):
		return nil, reapi.ErrRefused
	default:
		return nil, fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
}

// describe quotes neither the request nor the server, since either may hold a credential.
func describe(ctx context.Context, err error) error {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch errno, isErrno := errors.AsType[syscall.Errno](err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isErrno:
		return errno
	case isUntrusted:
		return errors.New("its certificate is not trusted; if its authority is your own, name that in SSL_CERT_FILE")
	}
	return errors.New("it cannot be reached, or does not speak HTTP")
}
