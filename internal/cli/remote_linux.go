package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/sys/unix"

	cacheserver "github.com/twincc/twincc/internal/executor/cache/remote"
	"github.com/twincc/twincc/internal/executor/cluster"
	"github.com/twincc/twincc/internal/executor/reapi"
)

const (
	// A cache only saves work, so a command gives it little time in all. A cluster is given more, for each request.
	defaultCacheTimeout   = 5 * time.Second
	defaultRequestTimeout = 15 * time.Second
	defaultActionTimeout  = 10 * time.Minute
)

// executorClient is nil if there is no cluster. The executor and the cache share its connection.
var executorClient = sync.OnceValues(func() (*reapi.Client, error) {
	if settings()["TWINCC_REMOTE_EXECUTOR"] == "" {
		return nil, nil
	}
	return grpcClient("TWINCC_REMOTE_EXECUTOR")
})

// cacheClient is nil unless the shared cache is a server of the Remote Execution API, and not the executor.
var cacheClient = sync.OnceValues(func() (*reapi.Client, error) {
	if address := settings()["TWINCC_REMOTE_URL"]; !reapi.Speaks(address) || address == settings()["TWINCC_REMOTE_EXECUTOR"] {
		return nil, nil
	}
	return grpcClient("TWINCC_REMOTE_URL")
})

// grpcClient is for the server whose address is in a setting.
func grpcClient(setting string) (*reapi.Client, error) {
	s := settings()
	timeout, timeoutErr := s.Duration("TWINCC_REMOTE_TIMEOUT", defaultRequestTimeout)
	headers, headersErr := requestHeaders()
	if err := cmp.Or(timeoutErr, headersErr); err != nil {
		return nil, err
	}
	if s["TWINCC_REMOTE_TLS_KEY"] != "" && s["TWINCC_REMOTE_TLS_CERTIFICATE"] == "" {
		return nil, errors.New("TWINCC_REMOTE_TLS_KEY is set without TWINCC_REMOTE_TLS_CERTIFICATE")
	}
	client, err := reapi.New(reapi.Config{
		URL: s[setting], Instance: s["TWINCC_REMOTE_INSTANCE"], Headers: headers, Timeout: timeout, Version: version(), Build: buildID(),
		CA: s["TWINCC_REMOTE_TLS_CA"], Certificate: s["TWINCC_REMOTE_TLS_CERTIFICATE"], Key: s["TWINCC_REMOTE_TLS_KEY"],
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return client, nil
}

// buildID is the same for the commands of one terminal or CI job, which is as near as a command comes to knowing its build.
func buildID() string {
	host, _ := os.Hostname()
	session, _ := unix.Getsid(0)
	sum := sha256.Sum256(fmt.Append(nil, host, os.Getuid(), session))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// pairs reads NAME=VALUE between commas, semicolons or line breaks. A name ends at the first of the separators.
// The error does not quote the setting, which may hold a credential.
func pairs(setting, separators string) ([]reapi.Property, error) {
	var all []reapi.Property
	for i, item := range strings.FieldsFunc(settings()[setting], func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }) {
		item = strings.TrimSpace(item)
		at := strings.IndexAny(item, separators)
		if at > 0 {
			all = append(all, reapi.Property{Name: strings.TrimSpace(item[:at]), Value: strings.TrimSpace(item[at+1:])})
		} else if item != "" {
			return nil, fmt.Errorf("%s: item %d is not NAME=VALUE", setting, i+1)
		}
	}
	return all, nil
}

func requestHeaders() (map[string]string, error) {
	given, err := pairs("TWINCC_REMOTE_HEADERS", "=:")
	headers := map[string]string{}
	if token := settings()["TWINCC_REMOTE_TOKEN"]; token != "" {
		headers["authorization"] = "Bearer " + token
	}
	for _, header := range given {
		headers[strings.ToLower(header.Name)] = header.Value
	}
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, errors.New("TWINCC_REMOTE_HEADERS or TWINCC_REMOTE_TOKEN has a character that a header cannot hold")
		}
	}
	return headers, err
}

// cacheServer returns the shared cache: the one that is named, or else the cluster's.
func cacheServer() (cacheserver.Config, error) {
	s := settings()
	readOnly, readOnlyErr := s.Switch("TWINCC_REMOTE_READ_ONLY", false)
	timeout, timeoutErr := s.Duration("TWINCC_REMOTE_TIMEOUT", defaultCacheTimeout)
	server := cacheserver.Config{URL: s["TWINCC_REMOTE_URL"], Token: s["TWINCC_REMOTE_TOKEN"], ReadOnly: readOnly, Timeout: timeout}
	var err error
	switch scheme, _, _ := strings.Cut(strings.ToLower(server.URL), "://"); {
	case server.URL == "" || server.URL == s["TWINCC_REMOTE_EXECUTOR"]:
		server.URL = s["TWINCC_REMOTE_EXECUTOR"]
		server.GRPC, err = executorClient()
	case reapi.Speaks(server.URL):
		server.GRPC, err = cacheClient()
	case scheme != "http" && scheme != "https":
		err = errors.New("TWINCC_REMOTE_URL does not begin with http://, https://, grpc:// or grpcs://")
	}
	return server, cmp.Or(readOnlyErr, timeoutErr, err)
}

// clusterConfig returns nil if there is no cluster.
func clusterConfig() (*cluster.Config, error) {
	client, err := executorClient()
	if client == nil {
		return nil, err
	}
	platform, platformErr := pairs("TWINCC_REMOTE_PLATFORM", "=")
	timeout, timeoutErr := settings().Duration("TWINCC_REMOTE_ACTION_TIMEOUT", defaultActionTimeout)
	caches, cachesErr := settings().Switch("TWINCC_CACHE", true)
	storage, storageErr := cacheClient()
	folder, err := cacheFolder()
	if err != nil {
		folder = filepath.Join(os.TempDir(), "twincc."+strconv.Itoa(os.Getuid()))
	}
	config := &cluster.Config{
		Client: client, Storage: storage, Platform: platform, ActionTimeout: timeout, Uncached: !caches, Folder: cluster.FolderIn(folder),
	}
	return config, cmp.Or(platformErr, timeoutErr, cachesErr, storageErr)
}

// printRemoteStats prints nothing if no command with this cache folder has used a cluster.
func printRemoteStats(w io.Writer, cache string) error {
	stats := cluster.FolderIn(cache).Stats()
	if stats == (cluster.Stats{}) {
		return nil
	}
	fmt.Fprintf(w, "\nremote actions: %d ran on workers, %d came from the server's cache, %d ran here\n\n",
		stats.Ran, stats.Cached, stats.Local)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PHASE\tTIME\tBYTES")
	fmt.Fprintf(table, "upload\t%.2f s\t%s\n", stats.Upload.Seconds(), humanize.Bytes(uint64(stats.UploadedBytes)))
	fmt.Fprintf(table, "queue\t%.2f s\t-\nrun\t%.2f s\t-\n", stats.Queue.Seconds(), stats.Run.Seconds())
	fmt.Fprintf(table, "download\t%.2f s\t%s\n", stats.Download.Seconds(), humanize.Bytes(uint64(stats.DownloadedBytes)))
	return table.Flush()
}

func resetRemoteStats(cache string) { cluster.FolderIn(cache).ResetStats() }
