package domain

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/table"
)

// ReadOptions says how to read a point file. The zero value reads every column
// of a table or array, and x, y and z of a PLY or OBJ file.
type ReadOptions struct {
	// Columns picks and orders the columns: names, numbers from 1, or ranges such as 2-5.
	Columns []string
	// Names are the coordinates to look for, if the file has a header and Columns is nil.
	// A file that lacks one is refused. LabelNames then name the labels, among the columns that are left.
	Names, LabelNames []string
	// Labels is the number of a table's columns that are labels. The default is 1.
	Labels int
	// Header says whether a first row of numbers, such as 0,1,2, names the columns. If nil, it is a point.
	Header *bool
	// Dim is the number of columns needed, or 0 for any. Another number is refused.
	Dim int
	// Transpose reads a file that has a point in each column.
	Transpose bool
	// Decimal is the decimal mark of a text file, "." or ",". Only an ambiguous file needs it.
	Decimal string
	// Context, if not nil, can cancel the reading. It gets a notice of each line or column
	// that is skipped and each assumption made.
	Context context.Context
}

func (o ReadOptions) read(path string, labels int) (*table.Table, error) {
	ctx := cmp.Or(o.Context, context.Background())
	t, err := table.Read(ctx, path, table.Options{
		Columns: o.Columns, Dim: o.Dim, Labels: labels, Transpose: o.Transpose, Decimal: o.Decimal,
		Names: o.Names, LabelNames: o.LabelNames, Header: o.Header,
	})
	if err != nil {
		return nil, err
	}
	if o.Columns == nil && o.Names == nil {
		orderByName(t, labels)
	}
	for _, note := range t.Notes {
		progress.Notify(ctx, table.Name(path)+": "+note)
	}
	return t, nil
}

// ReadPoints reads one or more finite points from CSV or a relative of it, from
// .npy or .npz, or from PLY or OBJ. The file may be gzipped.
func ReadPoints(path string, o ReadOptions) (*List, error) {
	t, err := o.read(path, 0)
	if err != nil {
		return nil, err
	}
	return &List{Dims: t.Columns, Coordinates: t.Values, Names: t.Names}, nil
}

// A Table is points with a label each, or with several.
type Table struct {
	Points *List
	// Labels go row after row.
	Labels []float64
	// Resolution is the place value of the finest digit that a label was written
	// with: 0.001 for 126.201. It is 0 if the labels were not read as decimal text.
	Resolution float64
	// Names has the names of the coordinates and then the labels', or is nil.
	Names []string
	// Place names row i, counted from 0, as the file shows it: "row 3 (line 4)".
	Place func(i int) string
}

// LabelList returns the labels as a list with a row for each point, sharing their memory.
func (t *Table) LabelList() *List {
	l := &List{Dims: len(t.Labels) / max(1, int(t.Points.Len())), Coordinates: t.Labels}
	if len(t.Names) == t.Points.Dims+l.Dims {
		l.Names = t.Names[t.Points.Dims:]
	}
	return l
}

// Pick returns a copy of the given rows, counted from 0.
func (t *Table) Pick(rows []int) *Table {
	picked, labels := *t, t.LabelList()
	picked.Points, picked.Labels = &List{Dims: t.Points.Dims, Names: t.Points.Names}, nil
	for _, row := range rows {
		picked.Points.Coordinates = append(picked.Points.Coordinates, t.Points.Row(row)...)
		picked.Labels = append(picked.Labels, labels.Row(row)...)
	}
	if t.Place != nil {
		picked.Place = func(i int) string { return t.Place(rows[i]) }
	}
	return &picked
}

// ReadTable reads a point file with labels, and gives a notice of which columns they are:
// the last of o.Columns, or else those that are named as labels, or else the last.
// o.Dim counts those columns.
func ReadTable(path string, o ReadOptions) (*Table, error) {
	if o.Labels < 0 {
		return nil, refusal.Errorf("`Labels` is 1 or more, not %d", o.Labels)
	}
	count := max(1, o.Labels)
	t, err := o.read(path, count)
	if err != nil {
		return nil, err
	}
	dims := t.Columns - count
	points := &List{Dims: dims, Coordinates: t.Values[:0]}
	if t.Names != nil {
		points.Names = t.Names[:dims:dims]
	}
	labels := make([]float64, 0, t.Rows()*count)
	for row := range slices.Chunk(t.Values, t.Columns) {
		labels = append(labels, row[dims:]...)
		points.Coordinates = append(points.Coordinates, row[:dims]...)
	}
	return &Table{Points: points, Labels: labels, Resolution: t.Resolution, Names: t.Names, Place: t.Place}, nil
}

// WriteCSV writes a line for each point, with numbers that read back exactly.
func WriteCSV(w io.Writer, points *List) error {
	if err := points.Validate(); err != nil {
		return err
	}
	return table.WriteCSV(context.Background(), w, points.Coordinates, points.Dims)
}

// WritePoints writes a .csv file, or a .npy file of shape [points, Dims], whole or not at all.
func WritePoints(path string, points *List) error {
	if err := points.Validate(); err != nil {
		return err
	}
	return table.Write(context.Background(), path, points.Coordinates, points.Dims)
}
