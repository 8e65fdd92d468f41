// Command gpu-check tries evalgpu on the GPUs of the machine that it is copied to.
// It runs the conformance suite, checks eval against the CPU, times the standard
// networks, and writes a report. It needs only the driver.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
)

func main() {
	path := flag.String("o", "gpu-check.md", "the report's `file`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *path, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "gpu-check:", err)
		os.Exit(1)
	}
}

// A checker writes the report as it goes.
type checker struct {
	io.Writer
	passed, failed int
	// simulated is set if the driver is the tests' stand-in, which is slow and has no speed to report.
	simulated bool
}

func run(ctx context.Context, path string, stdout io.Writer) error {
	if err := errors.Join(engine.Options{Device: "cuda"}.Validate(), atomicfile.Check(path)); err != nil {
		return err
	}
	var report bytes.Buffer
	c := &checker{Writer: io.MultiWriter(stdout, &report)}
	began := time.Now()
	fmt.Fprintf(c, "# gpu-check, %s\n\n", began.Format(time.DateOnly))
	if driver, err := os.ReadFile("/proc/driver/nvidia/version"); err == nil {
		fmt.Fprintln(c, "-", strings.Join(strings.Fields(strings.Split(string(driver), "\n")[0]), " "))
	}
	var cards []string
	for _, d := range engine.Devices() {
		if strings.HasPrefix(d.ID, "cuda") {
			fmt.Fprintf(c, "- %s: %s\n", d.ID, d.Detail)
			if c.simulated = c.simulated || d.Simulated; d.Usable {
				cards = append(cards, d.ID)
			}
		}
	}
	c.conformance(ctx, cards)
	c.evals(ctx)
	c.training(ctx)
	if !c.simulated {
		c.speeds(ctx)
	}
	fmt.Fprintf(c, "\n%d passed, %d failed, in %.0f s.\n", c.passed, c.failed, time.Since(began).Seconds())
	if err := ctx.Err(); err != nil {
		return err
	}
	err := atomicfile.Write(path, func(w io.Writer) error { _, err := report.WriteTo(w); return err })
	if c.failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d checks failed", c.failed))
	}
	return err
}

// record reports one check, with what it found if it passed.
func (c *checker) record(name, found string, err error) {
	if err != nil {
		c.failed++
		fmt.Fprintf(c, "- **FAILED** %s: %v\n", name, err)
		return
	}
	c.passed++
	fmt.Fprintf(c, "- %s: %s\n", name, found)
}
