// Package table reads and writes tables of numbers: CSV and its relatives,
// NumPy's .npy and .npz, and the vertices of a PLY or OBJ file.
package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// maxBytes is the limit of a file, and maxCells that of a table. Both are lower where memory is short.
func maxBytes() int64 { return int64(min(2<<30, memory.Budget()/2)) }
func maxCells() int   { return memory.Fitting(1<<28, 16) }

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options says how to read a file. The zero value reads every column.
type Options struct {
	// Columns picks and orders the columns: names, numbers from 1, or ranges such as 2-5.
	Columns []string
	// Dim is the number of columns that the caller needs, or 0 for any.
	Dim int
	// Labels is the number of columns of labels, which come after one or more coordinates.
	Labels int
	// Names are the coordinates to find in a header, unless Columns picks them. LabelNames
	// then says which of the other columns are the labels, and in which order.
	Names, LabelNames []string
	// Header says whether a first row of numbers names the columns. If nil, it is data.
	Header *bool
	// Transpose reads a file that has a point in each column.
	Transpose bool
	// Decimal is the decimal mark of a text file, "." or ",". Empty finds it out.
	Decimal string

	anyShape bool            // the rows are not yet points, so there may be few, and one column is unlikely
	ctx      context.Context // of Read, or nil
}

type labelsKey struct{}

// WithLabelsLast is for a caller that has joined points and labels itself. Under the context that it returns,
// the last count columns of a table are its labels, whatever the names suggest. A count of 0 says nothing.
func WithLabelsLast(ctx context.Context, count int) context.Context {
	return context.WithValue(ctx, labelsKey{}, count)
}

// labelsLast returns that count, where it decides.
func (o Options) labelsLast() (count int) {
	if o.ctx != nil && o.Labels > 0 && o.Columns == nil {
		count, _ = o.ctx.Value(labelsKey{}).(int)
	}
	return count
}

// reportRow is called for each row. Now and then it reports progress, and a cancelled context.
func reportRow(ctx context.Context, stage string, row, rows int) error {
	if ctx == nil || row%4096 != 0 {
		return nil
	}
	progress.Report(ctx, stage, int64(row), int64(rows))
	return ctx.Err()
}

const reading, writing = "reading the points", "writing"

// A Table is a matrix of finite numbers, with what its file said about them.
type Table struct {
	Columns int
	Values  []float64 // row-major
	Names   []string  // of the columns; nil if the file has none
	Lines   []int     // the file's line for each row; nil if rows are not lines
	// Resolution is the place value of the finest digit written in the last
	// column: 0.001 for 126.201. It is 0 for a binary file.
	Resolution float64
	// Notes tells of whatever was skipped or assumed.
	Notes []string
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return len(t.Values) / t.Columns }

// Place names a row, counted from 0, as someone looking at the file would.
func (t *Table) Place(row int) string {
	if t.Lines == nil {
		return fmt.Sprintf("row %d", row+1)
	}
	return place(row, t.Lines[row])
}

func place(row, line int) string {
	if line == row+1 {
		return fmt.Sprintf("row %d", line)
	}
	return fmt.Sprintf("row %d (line %d)", row+1, line)
}

// Name returns a path as a message gives it.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// Read reads the file at path, or [Stdin]. Its content, not its name, decides the format.
func Read(ctx context.Context, path string, o Options) (*Table, error) {
	data, err := load(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, refusal.Errorf("cannot read %s: %w", Name(path), err)
	}
	o.ctx = ctx
	t, err := parse(data, o)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, refusal.Errorf("%s: %w", Name(path), err)
	}
	return t, nil
}

func load(path string) (_ []byte, err error) {
	file := os.Stdin
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readAll(file, info.Size())
}

func parse(data []byte, o Options) (*Table, error) {
	if o.Decimal != "" && o.Decimal != "." && o.Decimal != "," {
		return nil, fmt.Errorf("the decimal mark is \".\" or \",\", not %q", o.Decimal)
	}
	data, err := unpack(data)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte(npyMagic)):
		return readNPY(data, o)
	case binaryPLY.Match(data):
		return readPLY(data, o)
	}
	t, err := decodeText(data)
	switch {
	case err != nil:
		return nil, err
	case asciiPLY.Match(t.body):
		return readPLY(t.body, o)
	case isOBJ(t):
		return readOBJ(t, o)
	case o.Transpose:
		return readTextTransposed(t, o)
	}
	return readText(t, o)
}

// gather makes a table of the picked columns of a matrix that at reads.
func gather(o Options, rows int, picked []int, at func(row, column int) float64) (*Table, error) {
	if rows > maxCells()/len(picked) {
		return nil, tooManyCells()
	}
	t := &Table{Columns: len(picked), Values: make([]float64, 0, rows*len(picked))}
	for row := range rows {
		if err := reportRow(o.ctx, reading, row, rows); err != nil {
			return nil, err
		}
		for _, column := range picked {
			v := at(row, column)
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return nil, fmt.Errorf("row %d, column %d is %v; every number must be finite", row+1, column+1, v)
			}
			t.Values = append(t.Values, v)
		}
	}
	return t, nil
}

func tooManyCells() error {
	return fmt.Errorf("it holds more than %d numbers; split it, thin it out or pick fewer `Columns`", maxCells())
}

var errNoRows = errors.New("it holds no rows of numbers")
