package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

var errNPYHeader = errors.New("its .npy header is damaged or cut short")

func readNPY(data []byte, o Options) (*Table, error) {
	header, body, err := splitNPY(data)
	if err != nil {
		return nil, err
	}
	dtype := strings.Trim(header.Descr.Type, `'"`)
	kind := strings.TrimLeft(dtype, "<>|=")
	number, ok := scalars[kind]
	if !ok {
		return nil, fmt.Errorf("its dtype %s is not a plain real number; save the array with astype(float)", dtype)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	rows, columns, err := matrixShape(header.Descr.Shape, o)
	if err != nil {
		return nil, err
	}
	if need := float64(rows) * float64(columns) * float64(number.size); need != float64(len(body)) {
		return nil, fmt.Errorf("its shape %v needs %.0f bytes of data and it has %d; it is cut short or damaged",
			header.Descr.Shape, need, len(body))
	}

	rowStep, columnStep := columns, 1
	if header.Descr.Fortran {
		rowStep, columnStep = 1, rows
	}
	if o.Transpose {
		rows, columns, rowStep, columnStep = columns, rows, columnStep, rowStep
	}
	picked, err := shape{rows: rows, columns: columns}.pick(o)
	if err != nil {
		return nil, err
	}
	t, err := gather(rows, picked, func(row, column int) float64 {
		return number.decode(order, body[(row*rowStep+column*columnStep)*number.size:])
	})
	if err == nil && (kind == "i8" || kind == "u8") {
		if i := slices.IndexFunc(t.Values, func(v float64) bool { return math.Abs(v) >= 1<<53 }); i >= 0 {
			return nil, fmt.Errorf("row %d, column %d is an integer of 2^53 or more, which float64 may round; subtract an offset, or save it with astype(float)",
				i/t.Columns+1, picked[i%t.Columns]+1)
		}
	}
	return t, err
}

// splitNPY parses the header. npyio trusts its declared length, and panics on
// a malformed one.
func splitNPY(data []byte) (header npy.Header, body []byte, err error) {
	const version, length = 6, 8 // offsets
	if len(data) < length+4 || data[version] > 1 && int64(binary.LittleEndian.Uint32(data[length:])) > int64(len(data)) {
		return header, nil, errNPYHeader
	}
	defer func() {
		if recover() != nil {
			err = errNPYHeader
		}
	}()
	rest := bytes.NewBuffer(data)
	reader, err := npy.NewReader(rest)
	if err != nil {
		return header, nil, fmt.Errorf("%w (%w)", errNPYHeader, err)
	}
	return reader.Header, rest.Bytes(), nil
}

// matrixShape reads a vector as a column, or as the one point that it can only be.
func matrixShape(dims []int, o Options) (rows, columns int, err error) {
	switch {
	case slices.ContainsFunc(dims, func(n int) bool { return n < 0 }):
		return 0, 0, errNPYHeader
	case len(dims) == 2:
		return dims[0], dims[1], nil
	case len(dims) == 1 && dims[0] == o.Dim && !o.Transpose:
		return 1, dims[0], nil
	case len(dims) == 1:
		return dims[0], 1, nil
	}
	return 0, 0, fmt.Errorf("its shape is %v; reshape the array to [points, dimension]", dims)
}
