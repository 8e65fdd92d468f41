// Package table reads and writes tables of numbers: CSV and its relatives,
// NumPy's .npy, and the vertices of a PLY file.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

const (
	maxBytes = 2 << 30 // of a file
	maxCells = 1 << 28 // of a table
)

// Options says how to read a file. The zero value reads every column.
type Options struct {
	// Columns picks and orders the columns: names, numbers from 1, or ranges such as 2-5.
	Columns []string
	// Dim is the number of columns that the caller needs, or 0 for any.
	Dim int
	// Labelled says that the last column is a label, so there are two or more.
	Labelled bool
	// Transpose reads a file that has a point in each column.
	Transpose bool
	// Decimal is the decimal mark of a text file, "." or ",". Empty finds it out.
	Decimal string

	anyShape bool // do not refuse what looks transposed
}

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

// Read reads the file at path. Its content, not its name, decides the format.
func Read(path string, o Options) (*Table, error) {
	data, err := load(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, refusal.Errorf("cannot read %s: %w", path, err)
	}
	t, err := parse(data, o)
	if err != nil {
		return nil, refusal.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("it is larger than %d GiB; split it or thin it out", maxBytes>>30)
	if info.Size() > maxBytes {
		return nil, tooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(file, maxBytes+1)); err != nil {
		return nil, err
	} else if n > maxBytes {
		return nil, tooLarge
	}
	return data.Bytes(), nil
}

func parse(data []byte, o Options) (*Table, error) {
	if o.Decimal != "" && o.Decimal != "." && o.Decimal != "," {
		return nil, fmt.Errorf("the decimal mark is \".\" or \",\", not %q", o.Decimal)
	}
	switch {
	case bytes.HasPrefix(data, []byte("\x93NUMPY")):
		return readNPY(data, o)
	case bytes.HasPrefix(data, []byte("ply\n")), bytes.HasPrefix(data, []byte("ply\r\n")):
		return readPLY(data, o)
	case o.Transpose:
		return readTextTransposed(data, o)
	}
	return readText(data, o)
}

// gather makes a table of the picked columns of a matrix that at reads.
func gather(rows int, picked []int, at func(row, column int) float64) (*Table, error) {
	if rows > maxCells/len(picked) {
		return nil, errTooManyCells
	}
	t := &Table{Columns: len(picked), Values: make([]float64, 0, rows*len(picked))}
	for row := range rows {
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

var (
	errTooManyCells = fmt.Errorf("it holds more than %d numbers; split it, thin it out or pick fewer --columns", maxCells)
	errNoRows       = errors.New("it holds no rows of numbers")
)
