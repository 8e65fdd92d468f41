package subsample_test

import (
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

func TestALargeCloudGivesAFewPointsFromEndToEnd(t *testing.T) {
	line := &domain.List{Dims: 1}
	for i := range 1000 {
		line.Coordinates = append(line.Coordinates, float64(i))
	}
	cloud, err := domain.NewCloud("line", line)
	if err != nil {
		t.Fatal(err)
	}
	if points := subsample.Of(cloud, 10, 0); len(points) != 10 || points[0][0] != 0 || points[9][0] != 900 {
		t.Errorf("ten points of the cloud are %v", points)
	}
	if points := subsample.Of(cloud, 5000, 0); len(points) != 1000 {
		t.Errorf("%d of the cloud's 1000 points came back", len(points))
	}
}
