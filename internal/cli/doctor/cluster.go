package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/twincc/twincc/internal/executor/cluster"
)

// Cluster is the user's remote executor.
type Cluster struct {
	*cluster.Config
	// Settings are the variables that name it. Only twincc itself is given them, and it passes them to no child.
	Settings []string
}

// Server is what a cluster's server said.
type Server struct {
	Name, Version string
	// TakesResults is set if this client may write to the shared cache.
	TakesResults bool
	// Storage names the server that holds its blobs, if that is another.
	Storage string
	// Problem is empty if it can run actions.
	Problem string
}

func (c *Cluster) greet(ctx context.Context) *Server {
	capabilities, err := c.Client.Capabilities(ctx)
	server := &Server{Name: c.Client.Name(), Version: capabilities.Version, TakesResults: capabilities.TakesResults}
	if err == nil && !capabilities.Executes {
		err = errors.New("it is only a cache, and runs no actions; name it in TWINCC_REMOTE_URL instead")
	}
	storage := c.Client
	if err == nil {
		storage, err = c.FindStorage(ctx)
	}
	if err != nil {
		server.Problem = err.Error()
		return server
	}
	if storage != c.Client {
		server.Storage = storage.Name()
	}
	// Builds need not wait out an earlier failure.
	c.ForgetFailures()
	return server
}

// RemoteTrial is the outcome of a build on the workers.
type RemoteTrial struct {
	// Problem is empty if all that can run there did.
	Problem string
}

// tryCluster repeats a build that worked here. Its folder is a new cache's, which knows of no earlier failure.
func (e examiner) tryCluster(ctx context.Context, command []string, object, folder string) *RemoteTrial {
	if e.cluster == nil {
		return nil
	}
	local, _ := os.ReadFile(object)
	e.env = append(slices.Clip(e.cluster.Settings), "TWINCC_CACHE_DIR="+folder)
	said, problem := e.run(ctx, slices.Concat([]string{e.self, "-v"}, command)...)
	_, reason, _ := strings.Cut(firstLineWith(said, " runs here, because "), " runs here, because ")
	made, _ := os.ReadFile(object)
	switch {
	case problem != "" || reason != "":
		return &RemoteTrial{cmp.Or(problem, reason)}
	case cluster.FolderIn(folder).Stats().Ran == 0:
		// This kind of compile has no action that can leave the machine.
		return nil
	case !slices.Equal(local, made):
		return &RemoteTrial{"the object differs from the one that was built here"}
	}
	return &RemoteTrial{}
}
