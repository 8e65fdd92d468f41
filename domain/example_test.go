package domain_test

import (
	"fmt"
	"log"
	"os"

	"github.com/evalgpu/evalgpu/domain"
)

func ExampleParse() {
	set, err := domain.Parse("[-1, 1] x [0, 2^3] x [0, 8]", domain.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set, set.Dim())
	// Output: [-1,1]x[0,8]^2 3
}

func ExamplePiece() {
	cantor, err := domain.Parse("cantor", domain.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, third := range cantor.Pieces()[0].Split() {
		fmt.Printf("%.4f to %.4f\n", third.Box()[0].Lo, third.Box()[0].Hi)
	}
	// Output:
	// 0.0000 to 0.3333
	// 0.6667 to 1.0000
}

func ExampleWriteCSV() {
	points := &domain.List{Dims: 3, Coordinates: []float64{1, 0.1, 1e-9, 2, 1.0 / 3, -5}}
	if err := domain.WriteCSV(os.Stdout, points); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1,0.1,1e-09
	// 2,0.3333333333333333,-5
}
