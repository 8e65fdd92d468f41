// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Write fills a temporary file beside path and renames it to path. If anything
// fails, what was at path stays.
func Write(path string, fill func(io.Writer) error) error {
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	err = fill(buffered)
	if err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Check reports whether Write could create path, so that long work need not be
// done in vain.
func Check(path string) error {
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func createBeside(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, refusal.Errorf("cannot write %s: it exists and is not an ordinary file", path)
	}
	name := filepath.Join(filepath.Dir(path), ".evalgpu-"+rand.Text()[:12])
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, refusal.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return file, err
}
