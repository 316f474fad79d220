package limit

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

func lockFile(name string) *flock.Flock { return flock.New(name+".lock", flock.SetPermissions(0o666)) }

// WaitForLock takes the lock NAME.lock, which all processes share. It goes on without the lock after the
// timeout, if the context ends, or if the file cannot be made. The caller calls unlock in any case.
func WaitForLock(ctx context.Context, name string, timeout time.Duration) (unlock func()) {
	_ = os.MkdirAll(filepath.Dir(name), 0o777)
	lock, taken := lockFile(name), make(chan struct{})
	go func() {
		_ = lock.Lock()
		close(taken)
	}()
	unlock = func() {
		<-taken
		_ = lock.Close()
	}
	select {
	case <-taken:
		return unlock
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	go unlock()
	return func() {}
}
