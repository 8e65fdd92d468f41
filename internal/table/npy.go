package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

const npyMagic = "\x93NUMPY"

var errNPYHeader = errors.New("its .npy header is damaged or cut short")

// An array is the content of a .npy file.
type array struct {
	dtype   string
	fortran bool
	dims    []int
	names   []string // of a structured array's fields, which are its last axis
	body    []byte
}

func readNPY(data []byte, o Options) (*Table, error) {
	a, err := splitNPY(data)
	if err != nil {
		return nil, err
	}
	kind := strings.TrimLeft(a.dtype, "<>|=")
	if usual, ok := dtypeAliases[kind]; ok {
		kind = usual
	}
	number, ok := scalars[kind]
	switch {
	case strings.HasPrefix(kind, "c"):
		return nil, fmt.Errorf("its dtype %s is complex; save the array's .real, or its two parts as columns", a.dtype)
	case !ok:
		return nil, fmt.Errorf("its dtype %s is not a plain real number; save the array with astype(float)", a.dtype)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if a.dtype[0] == '>' {
		order = binary.BigEndian
	}
	if slices.Contains(a.dims, 0) {
		return nil, errNoRows
	}
	need := float64(number.size)
	for _, n := range a.dims {
		need *= float64(n)
	}
	if need > float64(len(a.body)) {
		return nil, fmt.Errorf("its shape %v needs %.0f bytes of data and it has %d; it is cut short", a.dims, need, len(a.body))
	}
	rows, columns, err := a.matrix(o)
	if err != nil {
		return nil, err
	}
	s := shape{rows: rows.len(), columns: columns.len(), names: a.names}
	picked, notes, err := s.pick(o)
	if err != nil {
		return nil, err
	}
	t, err := gather(o, rows.len(), picked, func(row, column int) float64 {
		return number.decode(order, a.body[(rows.offset(row)+columns.offset(column))*number.size:])
	})
	if err != nil {
		return nil, err
	}
	if kind == "i8" || kind == "u8" {
		if i := slices.IndexFunc(t.Values, func(v float64) bool { return math.Abs(v) >= 1<<53 }); i >= 0 {
			return nil, fmt.Errorf("row %d, column %d is an integer of 2^53 or more, which float64 may round; subtract an offset, or save it with astype(float)",
				i/t.Columns+1, picked[i%t.Columns]+1)
		}
	}
	if len(rows)+len(columns) > 2 {
		notes = append(notes, fmt.Sprintf("The shape %v is read as %s of %d.", a.dims, numeral.Plural(rows.len(), "row"), columns.len()))
	}
	t.Names, t.Notes = s.namesOf(picked), notes
	return t, nil
}

// dtypeAliases are the names that numpy.dtype also takes, and that other writers use.
var dtypeAliases = map[string]string{
	"?": "b1", "b": "i1", "B": "u1", "h": "i2", "H": "u2", "i": "i4", "I": "u4", "q": "i8", "Q": "u8", "e": "f2", "f": "f4", "d": "f8",
	"bool": "b1", "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4", "int64": "i8", "uint64": "u8",
	"float16": "f2", "float32": "f4", "float64": "f8", "float": "f8", "double": "f8", "int": "i8", "l": "i8", "L": "u8",
}

// The header is a Python dict, with its keys in any order. npyio reads only NumPy's own spelling of it.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:u?['"]([^'"]+)['"]|[\[(])`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\dL\s,]*)\)`)
	npyLength  = regexp.MustCompile(`\d+`)
	npyField   = regexp.MustCompile(`\('(\w+)', '([^']+)'\)`)
	npyFields  = regexp.MustCompile(`'descr': \[(?:` + npyField.String() + `(?:, )?)+\]`)
)

func splitNPY(data []byte) (a array, err error) {
	const version, length = 6, 8 // offsets
	if len(data) < length+4 {
		return a, errNPYHeader
	}
	size, rest := int64(binary.LittleEndian.Uint16(data[length:])), data[length+2:]
	if data[version] > 1 {
		size, rest = int64(binary.LittleEndian.Uint32(data[length:])), data[length+4:]
	}
	if data[version] > 3 {
		return a, fmt.Errorf("it has version %d of the .npy format, and only 1 to 3 are known; save it as CSV", data[version])
	}
	if size > int64(len(rest)) {
		return a, errNPYHeader
	}
	header := string(rest[:size])
	descr, fortran, dims := npyDescr.FindStringSubmatch(header), npyFortran.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || fortran == nil || dims == nil {
		return a, errNPYHeader
	}
	a = array{dtype: descr[1], fortran: fortran[1] == "True", body: rest[size:]}
	for _, digits := range npyLength.FindAllString(dims[1], -1) {
		n, _ := strconv.Atoi(digits) // saturates
		a.dims = append(a.dims, n)
	}
	if a.dtype == "" {
		return a.withFields(header)
	}
	return a, nil
}

// withFields reads a vector of records as a matrix with named columns.
func (a array) withFields(header string) (array, error) {
	var dtypes []string
	for _, field := range npyField.FindAllStringSubmatch(npyFields.FindString(header), -1) {
		a.names, dtypes = append(a.names, field[1]), append(dtypes, field[2])
	}
	if len(slices.Compact(dtypes)) != 1 || len(a.dims) != 1 {
		return a, errors.New("it is a structured array, and not a vector with plainly named fields of one type; make it plain with numpy.lib.recfunctions.structured_to_unstructured")
	}
	a.dtype, a.fortran, a.dims = dtypes[0], false, append(a.dims, len(a.names))
	return a, nil
}

// axes are some of an array's, run through as one with the last fastest.
type axes []axis

type axis struct{ len, stride int }

func (as axes) len() int {
	n := 1
	for _, a := range as {
		n *= a.len
	}
	return n
}

func (as axes) offset(i int) (offset int) {
	if len(as) == 1 {
		return i * as[0].stride
	}
	for _, a := range slices.Backward(as) {
		offset, i = offset+i%a.len*a.stride, i/a.len
	}
	return offset
}

func (a array) axes() axes {
	all, stride := make(axes, len(a.dims)), 1
	for i := range all {
		if !a.fortran {
			i = len(all) - 1 - i
		}
		all[i] = axis{a.dims[i], stride}
		stride *= a.dims[i]
	}
	return all
}

// matrix says which axes count the points, and which their coordinates.
func (a array) matrix(o Options) (rows, columns axes, err error) {
	if a.names != nil && o.Transpose {
		return nil, nil, errors.New("its fields are the columns; leave out `Transpose`")
	}
	all := a.axes()
	if len(all) > 2 {
		all = slices.DeleteFunc(all, func(a axis) bool { return a.len == 1 })
	}
	cut := min(1, len(all))
	switch {
	case len(all) == 1 && all.len() == o.Dim && !o.Transpose:
		cut = 0 // the one point that the vector can be
	case len(all) <= 2 || o.Transpose:
	case all[1:].len() == o.Dim: // such as images
	case all[len(all)-1].len == o.Dim, !slices.ContainsFunc(all[:len(all)-1], func(a axis) bool { return a.len <= all[len(all)-1].len }):
		cut = len(all) - 1 // a grid of points
	default:
		return nil, nil, fmt.Errorf("its shape is %v; reshape the array to [points, dimension]", a.dims)
	}
	if o.Transpose {
		return all[cut:], all[:cut], nil
	}
	return all[:cut], all[cut:], nil
}
