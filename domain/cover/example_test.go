package cover_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
)

func ExampleCells() {
	parabola, err := domain.Parse("(t, 0.9*t^2)", domain.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	cells, err := cover.Cells(context.Background(), parabola, cover.CubeGrid(domain.Cube(2, 0, 1), 3), 1000)
	if err != nil {
		log.Fatal(err)
	}
	_, corner := cells.Find([]int32{0, 2})
	fmt.Println(cells.Len(), corner)
	// Output: 5 false
}

func ExampleMeasure() {
	koch, err := domain.Parse("koch", domain.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	m, err := cover.Measure(context.Background(), koch, cover.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("measured %.1f, known %.3f\n", *m.Dimension, *m.Known)
	// Output: measured 1.3, known 1.262
}
