package domain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
)

func TestVariablesInTheHeaderSetTheOrder(t *testing.T) {
	for header, want := range map[string]string{"z,X,y": "[2 3 1]", "x3,x2,x1": "[3 2 1]", "c,b,a": "[1 2 3]", "x2,x2,x1": "[1 2 3]"} {
		path := filepath.Join(t.TempDir(), "points.csv")
		if err := os.WriteFile(path, []byte(header+"\n1,2,3\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if points, err := domain.ReadPoints(path, domain.ReadOptions{}); err != nil || fmt.Sprint(points.Coordinates) != want {
			t.Errorf("%s: got %v, %v; want %s", header, points, err, want)
		}
	}
}
