// Package bridge is the command's end of the pipes to the Python package, whose end is python/evalgpu/_link.py.
// A message is a line of JSON. The float64 arrays that it announces follow it, in the machine's byte order.
// Both ends ship in one wheel, so this is no public protocol.
package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/coprocess"
)

// A Message goes to Python.
type Message map[string]any

// A Link may send from several goroutines at once.
type Link struct {
	in      *bufio.Reader
	out     *bufio.Writer
	sending sync.Mutex
}

// NewLink returns the link over a process's standard input and output.
func NewLink(in io.Reader, out io.Writer) *Link {
	return &Link{in: bufio.NewReader(in), out: bufio.NewWriter(out)}
}

// Send adds the arrays' lengths to the message.
func (l *Link) Send(m Message, arrays ...[]float64) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	lengths := make([]int, len(arrays))
	for i, array := range arrays {
		lengths[i] = len(array)
	}
	m["lengths"] = lengths
	if err := json.NewEncoder(l.out).Encode(m); err != nil {
		return err
	}
	for _, array := range arrays {
		_, _ = l.out.Write(bytesOf(array)) // its error is kept for Flush
	}
	return l.out.Flush()
}

// Receive reads a message.
func (l *Link) Receive(into any) error {
	line, err := l.in.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}

func (l *Link) receiveArray(into []float64) error {
	_, err := io.ReadFull(l.in, bytesOf(into))
	return err
}

func bytesOf(array []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), 8*len(array))
}

// Write sends text for Python's standard error.
func (l *Link) Write(text []byte) (int, error) {
	return len(text), l.Send(Message{"stderr": string(text)})
}

// OnEnd calls ended once Python closes its end, or dies, even while nothing is being read.
func (l *Link) OnEnd(ended func()) {
	in := l.in
	reader, writer := io.Pipe()
	l.in = bufio.NewReader(reader)
	go func() {
		_, _ = io.Copy(writer, in)
		ended()
		_ = writer.Close()
	}()
}

// A Function is a callable of the Python process.
type Function struct {
	Link   *Link
	Name   string
	asking sync.Mutex
}

func (f *Function) String() string { return f.Name }

// At makes a round trip for one point.
func (f *Function) At(x []float64) float64 { return formula.BatchFunc(f.Values).At(x) }

// Values asks in the same batches as a program is asked. Python keeps a callable's error, and ends the link.
func (f *Function) Values(ctx context.Context, x, y []float64) error {
	f.asking.Lock()
	defer f.asking.Unlock()
	dim := len(x) / len(y)
	for values := range slices.Chunk(y, coprocess.BatchSize(dim)) {
		if err := f.Link.Send(Message{"dimension": dim}, x[:len(values)*dim]); err != nil {
			return err
		}
		if err := f.Link.receiveArray(values); err != nil {
			return err
		}
		x = x[len(values)*dim:]
	}
	return ctx.Err()
}
