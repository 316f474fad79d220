package remote

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Config{URL: server.URL, Timeout: time.Hour}
}

func TestRefusedWritesAreCountedAndReadsGoOn(t *testing.T) {
	for _, refusal := range []int{http.StatusForbidden, http.StatusInsufficientStorage} {
		var files sync.Map
		config := serve(t, func(w http.ResponseWriter, r *http.Request) {
			stored, _ := files.Load(r.URL.Path)
			body, _ := io.ReadAll(r.Body)
			switch {
			case r.Method == http.MethodGet:
				_, _ = w.Write(stored.([]byte))
			case string(body) == "second":
				w.WriteHeader(refusal)
			default:
				files.Store(r.URL.Path, body)
			}
		})
		s := New(config)
		for _, entry := range []string{"first", "second", "third"} {
			s.Put(entry, []byte(entry))
		}
		if entry, _ := s.Get("first"); string(entry) != "first" || s.Refused() != 2 || s.Err() != nil {
			t.Errorf("after %d: read %q, %d refused, %v", refusal, entry, s.Refused(), s.Err())
		}
	}
}

func TestAnInterruptEndsTheWaitAndIsNoFailure(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	config := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	})
	config.Context = ctx
	s := New(config)
	if _, ok := s.Get("key"); ok || s.Err() != nil {
		t.Errorf("found: %t, failure: %v", ok, s.Err())
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	config := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	address := strings.TrimPrefix(config.URL, "http://")
	// With a slash or a question mark in it, the password is not where a URL has one.
	for _, user := range []string{"user:hush", "user:hush%", address + "/hush", address + "/?hush", address + "#hush"} {
		config.URL = "http://" + user + "@" + address + "/cache"
		s := New(config)
		s.Get("key")
		if s.Err() == nil || strings.Contains(s.Err().Error()+s.Name(), "hush") {
			t.Errorf("%s: %v", config.URL, s.Err())
		}
	}
}

func TestAnUntrustedCertificateIsNamedAsTheCause(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	s := New(Config{URL: server.URL, Timeout: time.Hour})
	if _, ok := s.Get("key"); ok || s.Err() == nil || !strings.Contains(s.Err().Error(), "certificate is not trusted") {
		t.Errorf("found: %t, failure: %v", ok, s.Err())
	}
}
