package tasks

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

var errClaimed = errors.New("another process has the task")

// claim locks a file until release is called or the process ends. If another holds
// the lock, it waits or returns errClaimed.
func claim(ctx context.Context, path string, wait bool) (release func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666)) // NFS locks only what is open for writing
	held, err := lock.TryLock()
	if err == nil && !held && wait {
		held, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK):
		// Some cluster file systems have no locks. At worst, a task is then done twice.
	case err != nil:
		return nil, err
	case !held:
		return nil, errClaimed
	}
	return func() { _ = lock.Close() }, nil
}
