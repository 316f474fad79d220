package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/twincc/twincc/internal/cli/setting"
	"github.com/twincc/twincc/internal/executor/budget"
	"github.com/twincc/twincc/internal/executor/cache/store"
)

// settings are first taken before any command runs, so that no child inherits a credential.
var settings = sync.OnceValue(setting.Take)

const defaultCacheSize = "5GB"

var errNoCacheFolder = errors.New("there is no folder for the cache; set TWINCC_CACHE_DIR, XDG_CACHE_HOME or HOME")

func cacheConfig() (store.Config, error) {
	size, sizeErr := settings().Size("TWINCC_CACHE_SIZE", defaultCacheSize)
	server, serverErr := cacheServer()
	folder, folderErr := cacheFolder()
	return store.Config{Dir: folder, MaxBytes: size, Remote: server}, cmp.Or(sizeErr, serverErr, folderErr)
}

func cacheFolder() (string, error) {
	if folder := settings()["TWINCC_CACHE_DIR"]; folder != "" {
		return filepath.Abs(folder)
	}
	home, err := os.UserCacheDir()
	if err != nil {
		return "", errNoCacheFolder
	}
	return filepath.Abs(filepath.Join(home, "twincc"))
}

// cacheForCompiling returns nil if the cache is off, or has nowhere to be.
func cacheForCompiling() (*store.Config, error) {
	if on, err := settings().Switch("TWINCC_CACHE", true); !on {
		return nil, err
	}
	config, err := cacheConfig()
	if errors.Is(err, errNoCacheFolder) {
		return nil, nil
	}
	return &config, err
}

// leastMemory is less than any compiler needs. A smaller budget is a number whose unit was forgotten.
const leastMemory = 1_000_000

// budgetConfig goes by no variable that depends on how the command was started, as $TMPDIR and $XDG_RUNTIME_DIR do.
func budgetConfig() (*budget.Config, error) {
	config := &budget.Config{Folders: []string{"/dev/shm", "/tmp"}}
	if folder := settings()["TWINCC_RUNTIME_DIR"]; folder != "" {
		config.Folders = []string{folder}
	}
	typed := settings()["TWINCC_MEMORY"]
	if typed == "" {
		return config, nil
	}
	var err error
	config.Memory, err = settings().Size("TWINCC_MEMORY", "")
	if err == nil && config.Memory < leastMemory {
		err = fmt.Errorf("TWINCC_MEMORY is %q, which is less than 1MB; give a size with its unit, such as 8GB", typed)
	}
	return config, err
}
