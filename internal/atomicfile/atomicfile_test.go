package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	write := func(text string, failure error) error {
		return Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, failure)
		})
	}
	if err := errors.Join(write("old", nil), Check(path)); err != nil {
		t.Fatal(err)
	}
	if err := write("new", io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the failure became %v", err)
	}
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, among %d entries", content, len(entries))
	}
	for _, bad := range []string{folder, filepath.Join(folder, "absent", "file")} {
		if err := Check(bad); !refusal.Is(err) {
			t.Errorf("Check(%s) = %v", bad, err)
		}
	}
}
