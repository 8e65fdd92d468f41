package train

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A checkpoint is how far a run is. Batches and rates are functions of it, so it is enough to go on from.
type checkpoint struct {
	Job  [sha256.Size]byte
	Step int
	Rate float64
	// Losses has the mean for each point of the curve, as far as it is summed.
	Losses  [curvePoints]float64
	Elapsed time.Duration
	// Ran has the phases that have ended, and Drawn counts their points.
	Ran   []Phase
	Drawn int64
	// State and More are held only on the way to or from the file. They are those of the next phase.
	State engine.State
	More  []float64

	began time.Time
}

// identity covers everything that decides the result, and so not the device or the threads.
func (s *session) identity() (sum [sha256.Size]byte) {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{s.Options, s.Engine.Precision, s.widths(), s.Tuple.Output(0).Fingerprint()}) // valid options are finite
	for i := 1; i < len(s.Tuple.Targets); i++ {
		fmt.Fprintln(hash, s.Tuple.Output(i).Fingerprint())
	}
	if s.Optimizer == Auto {
		_ = json.NewEncoder(hash).Encode(s.phases)
	}
	if s.Shape == Pattern || s.From != nil {
		fmt.Fprintln(hash, s.model().Hash(), s.From != nil)
	}
	for _, numbers := range [][]float64{s.probe.Points.Coordinates, s.probe.Labels} {
		_ = binary.Write(hash, binary.LittleEndian, numbers) // a hash takes anything
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// resume returns the job's checkpoint, or one for step 0.
func (s *session) resume() (*checkpoint, error) {
	if s.Checkpoint == "" {
		return &checkpoint{Rate: s.Rate}, nil
	}
	if err := atomicfile.Check(s.Checkpoint); err != nil {
		return nil, err
	}
	file, err := os.Open(s.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return &checkpoint{Job: s.identity(), Rate: s.Rate}, nil
	} else if err != nil {
		return nil, refusal.Errorf("reading the checkpoint: %w", err)
	}
	defer file.Close()
	c := &checkpoint{}
	switch err := gob.NewDecoder(bufio.NewReader(file)).Decode(c); {
	case err != nil || c.Step < 0:
		return nil, refusal.Errorf("%s is damaged, or not a checkpoint; remove it to start again, or name another file", s.Checkpoint)
	case c.Job != s.identity() || len(c.Ran) >= len(s.phases) || c.Step < stepsOf(c.Ran) || c.Step > stepsOf(s.phases):
		return nil, refusal.Errorf("%s is the checkpoint of a run with other data or options; repeat that run's command to resume it, or remove the file", s.Checkpoint)
	}
	return c, nil
}

func (s *session) save(c *checkpoint, d descent) error {
	if s.Checkpoint == "" {
		return nil
	}
	now, err := d.state()
	if err != nil {
		return err
	}
	whole := *c
	whole.Elapsed, whole.State, whole.More = time.Since(c.began), now.State, now.More
	return atomicfile.Write(s.Checkpoint, func(w io.Writer) error { return gob.NewEncoder(w).Encode(whole) })
}
