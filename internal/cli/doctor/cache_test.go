package doctor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twincc/twincc/internal/executor/cache/remote"
)

func TestExamineCache(t *testing.T) {
	for name, c := range map[string]struct {
		// put and get are the server's statuses, or 0 if it does as it is asked.
		put, get            int
		readOnly            bool
		problem, notWritten string
	}{
		"works":          {},
		"only read":      {readOnly: true, notWritten: "READ_ONLY is set"},
		"refuses writes": {put: http.StatusForbidden, notWritten: "refuses"},
		"wrong token":    {put: http.StatusUnauthorized, get: http.StatusUnauthorized, problem: "401"},
		"forgets":        {put: http.StatusOK, problem: "does not give it back"},
	} {
		var files sync.Map
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stored, isStored := files.Load(r.URL.Path)
			switch status := map[string]int{http.MethodPut: c.put, http.MethodGet: c.get}[r.Method]; {
			case status != 0:
				w.WriteHeader(status)
			case r.Method == http.MethodPut:
				data, _ := io.ReadAll(r.Body)
				files.Store(r.URL.Path, data)
			case isStored:
				_, _ = w.Write(stored.([]byte))
			default:
				w.WriteHeader(http.StatusNotFound)
			}
		}))
		got := ExamineCache(t.Context(), remote.Config{URL: server.URL, ReadOnly: c.readOnly, Timeout: time.Minute})
		server.Close()
		says := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
		if !says(got.Problem, c.problem) || !says(got.NotWritten, c.notWritten) || (Report{Cache: got, Compilers: []Compiler{{Trials: []Trial{{}}}}}).Works() != (c.problem == "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
