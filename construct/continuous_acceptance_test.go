//go:build acceptance

package construct

import (
	"fmt"
	"testing"
)

func TestAllShapes(t *testing.T) {
	for dim := 1; dim <= 6; dim++ {
		for _, n := range []int{1, 2, 3, 6, 7, 8, 15, 16, 24, 25, 40, 64, 79, 241, 729} {
			for _, l := range []int{1, 2, 3, 4, 9, 20, 39, 81, 800, 2000} {
				for _, smoothing := range []Smoothing{Gate, Median, NoSmoothing} {
					if n*l > 800 && (n > 1 || dim > 2) || smoothing == Median && (dim > 4 || n*l > 200) {
						continue
					}
					t.Run(fmt.Sprint(dim, n, l, smoothing), func(t *testing.T) {
						checkTable(t, dim, ContinuousOptions{N: n, L: l, Smoothing: smoothing}, 30)
					})
				}
			}
		}
	}
}
