// Command bench times evalgpu beside other libraries, in one run, on the same
// networks, points and cores. `make bench` installs the peers and runs it.
//
// Usage:
//
//	bench [flags] [CASE…]
//
// A case is one of the standard ones, or a network file with the set to draw its
// points from, as FILE or FILE=SET. The default is all the standard ones.
//
// With -base it also times the jobs of jobs.go beside that earlier build, and a case may be
// the start of their names. Run it from the repository's root. GOMAXPROCS limits the threads.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/benchcase"
)

// constructed names the networks of the headline figure.
var constructed = []string{"wave1d", "wave2d", "square", "curve10"}

func main() {
	var r race
	flag.StringVar(&r.python, "python", "python3", "an interpreter that has the peers")
	flag.StringVar(&r.device, "device", "cpu", "cpu or cuda")
	flag.DurationVar(&r.time, "time", 500*time.Millisecond, "the length of one timed run")
	var v versus
	flag.StringVar(&v.base, "base", "", "a commit, or a build of one, to time the jobs beside")
	flag.Float64Var(&v.scale, "scale", 1, "the factor on the jobs' large sizes")
	flag.Parse()
	v.python = r.python
	networks, chosen := choose(flag.Args(), v.base != "")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if networks != nil {
		err = r.all(ctx, networks)
	}
	if chosen != nil && err == nil {
		err = v.all(ctx, chosen)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// choose tells the jobs among the cases from the networks.
func choose(cases []string, withJobs bool) (networks []string, chosen []job) {
	switch {
	case len(cases) == 0 && withJobs:
		return benchcase.Suite(), jobs
	case len(cases) == 0:
		return benchcase.Suite(), nil
	}
	for _, name := range cases {
		named := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !withJobs || !strings.HasPrefix(j.name, name) })
		if len(named) == 0 {
			networks = append(networks, name)
		}
		chosen = append(chosen, named...)
	}
	return networks, chosen
}

// all prints a Markdown table, a row at a time.
func (r race) all(ctx context.Context, names []string) error {
	fmt.Println("| Network | evalgpu, points/s (range) | Peers, points/s (batch) | Ratio to the fastest |\n|---|---|---|---|")
	var device string
	var ratios, ofConstructed []float64
	for _, name := range names {
		c, err := benchcase.Named(ctx, name)
		if err != nil {
			return err
		}
		result, err := r.run(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		own := result.own
		fmt.Printf("| %s | %s (%s to %s) | %s | %.2f |\n", c.Name, si(own.PointsPerSecond), si(own.Slowest), si(own.Fastest), result.peers, result.ratio())
		ratios = append(ratios, result.ratio())
		if slices.Contains(constructed, name) {
			ofConstructed = append(ofConstructed, result.ratio())
		}
		if own.Precision != engine.Exact {
			device = own.Device
		}
	}
	fmt.Printf("\nGeometric mean of the ratios: %.2f, on %s.\n", stat.GeometricMean(ratios, nil), device)
	if len(ofConstructed) == len(constructed) {
		fmt.Printf("Over %s: %.2f.\n\n", strings.Join(constructed, ", "), stat.GeometricMean(ofConstructed, nil))
	}
	return nil
}

func si(v float64) string { return humanize.SIWithDigits(v, 2, "") }
