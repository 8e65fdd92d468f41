package report_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "sweep")
	defer os.RemoveAll(dir)
	p, _ := problem.Spec{Target: "x^2"}.Resolve()
	pinned, _ := tasks.Pin(p)
	folder, _ := tasks.Create(ctx, dir, &sweep.Sweep{Problem: pinned, N: []int{2, 3, 4}, L: []int{2}, Samples: 1000})
	everyOther := func(i int) bool { return i%2 == 0 }
	_ = folder.Run(ctx, tasks.Options{Share: everyOther})

	folder, _ = report.Open(dir)
	found, _ := report.Of(ctx, folder, tasks.Resources{})
	figures, _ := found.Figures(ctx)
	fmt.Println(found.Tables[0].Name, len(found.Tables[0].Rows))
	fmt.Println(figures[0].Title, figures[0].Notes[0], figures[0].Save(filepath.Join(dir, "rates.svg")))
	// Output:
	// errors 2
	// x² Incomplete: 1 of 3 tasks missing. <nil>
}
