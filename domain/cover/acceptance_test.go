//go:build acceptance

package cover_test

import (
	"testing"

	"github.com/evalgpu/evalgpu/domain/cover"
)

func TestDimensionsOfLargeSets(t *testing.T) {
	wantDimension(t, set("menger"), cover.Options{}, 2.727, 0.05)
	for _, name := range []string{"sphere", "torus", "swiss-roll"} {
		wantDimension(t, set(name), cover.Options{}, 2, 0.05)
	}
	wantDimension(t, moved("helix", 10, 0), cover.Options{}, 1, 0.05)
	wantDimension(t, moved("helix", 100, 0), cover.Options{}, 1, 0.05)
	wantDimension(t, moved("sierpinski", 10, 0), cover.Options{}, 1.585, 0.05)
}
