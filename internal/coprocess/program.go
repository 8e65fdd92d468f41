package coprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

const (
	// DefaultTimeout is how long a program has for one request.
	DefaultTimeout = time.Minute
	// grace is how long it has to end by itself.
	grace = 5 * time.Second
)

// A Program is a [formula.BatchTarget]. Its process starts with the first request, and lives until Close
// or until it fails. After a failure, every call returns the same error.
type Program struct {
	Timeout time.Duration

	line string
	args []string

	mu      sync.Mutex
	process *process
	request []byte
	failure error
	closed  chan struct{}
	close   sync.Once
}

// New splits a command line into words as a POSIX shell would, but expands nothing.
func New(line string) (*Program, error) {
	parser := &shellwords.Parser{}
	args, err := parser.Parse(line)
	switch {
	case err != nil || parser.Position >= 0:
		return nil, refusal.Errorf("no shell runs the command %q, so its quotes must match, and any of ; & | < > ( ) must be inside them; put more in a script", line)
	case len(args) == 0:
		return nil, refusal.Errorf("the program's command is empty")
	}
	return &Program{Timeout: DefaultTimeout, line: line, args: args, closed: make(chan struct{})}, nil
}

func (p *Program) String() string { return "the program " + p.line }

// At makes a round trip for one point.
func (p *Program) At(x []float64) float64 { return formula.BatchFunc(p.Values).At(x) }

// Values asks for the values y at the points x.
func (p *Program) Values(ctx context.Context, x, y []float64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(y) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	dim := len(x) / len(y)
	for values := range slices.Chunk(y, BatchSize(dim)) {
		if p.failure == nil {
			p.failure = p.ask(ctx, x[:len(values)*dim], values)
		}
		if err := cmp.Or(ctx.Err(), p.failure); err != nil {
			return err
		}
		x = x[len(values)*dim:]
	}
	return nil
}

var errClosed = errors.New("the target's program was stopped")

// ask waits for the answer even if ctx ends, since other callers share the stream. Close ends the wait.
func (p *Program) ask(ctx context.Context, x, y []float64) (err error) {
	if p.process == nil {
		if p.process, err = start(p.args); err != nil {
			return refusal.Errorf("cannot start %s: %w", p, err)
		}
	}
	p.request = AppendRequest(p.request[:0], x, len(y))
	written, answered := make(chan struct{}), make(chan error, 1)
	go func() { // apart from the reading, since a program may answer before it has read all
		_, _ = p.process.stdin.Write(p.request) // a broken pipe shows in the answer
		close(written)
	}()
	go func() {
		err := ReadAnswer(p.process.stdout, y)
		if err == nil {
			<-written
		}
		answered <- err
	}()
	slow, late := time.After(p.Timeout/6), time.After(p.Timeout)
	for {
		select {
		case err := <-answered:
			return p.fail(err)
		case <-slow:
			progress.Notify(ctx, fmt.Sprintf("Still waiting for %s to answer for %d points.", p, len(y)))
			continue
		case <-p.closed:
			err = errClosed
		case <-late:
			err = fmt.Errorf("gave no whole answer for %d points in %v; it must write float64 values and flush each answer, and if it is only slow, raise `TargetTimeout`", len(y), p.Timeout)
		}
		p.process.stop(0)
		<-answered // so that y is no longer written to
		return p.fail(err)
	}
}

// fail stops the process, and words an error, if there is one, with what the process left.
func (p *Program) fail(err error) error {
	if err == nil || errors.Is(err, errClosed) {
		return err
	}
	if errors.Is(err, errEnded) {
		p.process.stop(grace)
		err = fmt.Errorf("%w (%v)", err, p.process.cmd.ProcessState)
	}
	p.process.stop(0)
	if text := strings.TrimSpace(string(p.process.stderr)); text != "" {
		return refusal.Errorf("%s %w. Its standard error:\n%s", p, err, text)
	}
	return refusal.Errorf("%s %w", p, err)
}

// Close ends the process and those that it started. It returns the program's failure, if it had one.
func (p *Program) Close() error {
	p.close.Do(func() { close(p.closed) })
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure == nil && p.process != nil {
		p.process.stop(grace)
	}
	failure := p.failure
	p.failure = errClosed
	if errors.Is(failure, errClosed) {
		return nil
	}
	return failure
}

// A process is a running program, in a process group of its own.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail // read it only after ended
	ended  chan struct{}
}

func start(args []string) (_ *process, err error) {
	p := &process{cmd: exec.Command(args[0], args[1:]...), ended: make(chan struct{})}
	// Unlike Cmd.StdoutPipe, this one can still be read when the process has ended.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p.stdout, p.cmd.Stdout, p.cmd.Stderr = reader, writer, &p.stderr
	p.cmd.SysProcAttr, p.cmd.WaitDelay = ownGroup(), 250*time.Millisecond
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	go func() {
		_ = p.cmd.Wait() // its ProcessState says how
		killGroup(p.cmd.Process)
		close(p.ended)
	}()
	return p, nil
}

// stop closes the input, and kills the process unless it then ends within patience.
func (p *process) stop(patience time.Duration) {
	_ = p.stdin.Close()
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
	_ = p.stdout.Close()
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(b []byte) (int, error) {
	const kept = 4096
	*t = append(*t, b...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(b), nil
}
