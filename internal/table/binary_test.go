package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/refusal"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func encode(order binary.ByteOrder, values ...any) string {
	var data []byte
	for _, v := range values {
		var err error
		if data, err = binary.Append(data, order, v); err != nil {
			panic(err)
		}
	}
	return string(data)
}

var little, big = binary.LittleEndian, binary.BigEndian

func npyFile(dtype, fortran, shape, body string) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", dtype, fortran, shape)
	return "\x93NUMPY\x01\x00" + encode(little, uint16(len(header))) + header + body
}

func TestNPYTypesAndOrders(t *testing.T) {
	for dtype, values := range map[string]any{
		"f8": []float64{-1, 2, 3, 4, 5, 6}, "f4": []float32{-1, 2, 3, 4, 5, 6}, "f2": []uint16{0xbc00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600},
		"i8": []int64{-1, 2, 3, 4, 5, 6}, "i4": []int32{-1, 2, 3, 4, 5, 6}, "i2": []int16{-1, 2, 3, 4, 5, 6}, "i1": []int8{-1, 2, 3, 4, 5, 6},
	} {
		wantValues(t, npyFile("<"+dtype, "False", "(3, 2)", encode(little, values)), Options{}, 2, -1, 2, 3, 4, 5, 6)
		wantValues(t, npyFile(">"+dtype, "True", "(3, 2)", encode(big, values)), Options{}, 2, -1, 4, 2, 5, 3, 6)
		wantValues(t, npyFile("<"+dtype, "True", "(2, 3)", encode(little, values)), Options{Transpose: true}, 2, -1, 2, 3, 4, 5, 6)
	}
	wantValues(t, npyFile("|u1", "False", "(2,)", "\xff\x01"), Options{}, 1, 255, 1)
	wantValues(t, npyFile("|b1", "False", "(2,)", "\x00\x01"), Options{Dim: 2}, 2, 0, 1)
	wantValues(t, npyFile("<u2", "False", "(1,)", "\xff\xff"), Options{}, 1, 65535)
	wantValues(t, npyFile("<u4", "False", "(1,)", "\xff\xff\xff\xff"), Options{}, 1, math.MaxUint32)
	wantValues(t, npyFile("<f2", "False", "(2,)", "\x01\x00\xff\x7b"), Options{}, 1, 0x1p-24, 65504)
}

func TestNPYHeadersThatNumPyReads(t *testing.T) {
	body := encode(little, []float64{1, 2, 3, 4})
	for _, header := range []string{
		`{'shape': (2, 2), 'descr': '<f8', 'fortran_order': False}`, `{"descr":"<f8","fortran_order":False,"shape":(2,2,)}`,
		"{'descr': 'float64',\n 'fortran_order': False, 'shape': (2L, 2L), }\n", `{'descr': '<d', 'fortran_order': False, 'shape': (1, 2, 1, 2)}`,
	} {
		wantValues(t, "\x93NUMPY\x01\x00"+encode(little, uint16(len(header)))+header+body, Options{}, 2, 1, 2, 3, 4)
		wantValues(t, "\x93NUMPY\x03\x00"+encode(little, uint32(len(header)))+header+body+"\x00\x00", Options{}, 2, 1, 2, 3, 4)
	}
	wantValues(t, npyFile("<f8", "False", "()", body), Options{}, 1, 1)
	if runtime.GOARCH == "amd64" {
		wantValues(t, npyFile("<f16", "False", "(1,)", encode(little, uint64(3<<62), uint16(0xc000))+"paddin"), Options{}, 1, -3)
	}
	wantError(t, strings.Replace(npyFile("<f8", "False", "(4,)", body), "'<f8'", "[('a'", 1), Options{}, "structured")
}

func TestNPYFieldsAreNamedColumns(t *testing.T) {
	file := func(fields, shape string) string {
		header := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': %s, }\n", fields, shape)
		return "\x93NUMPY\x01\x00" + encode(little, uint16(len(header))) + header + encode(little, []float64{1, 2, 3, 4})
	}
	const fields = "('b', '<f8'), ('a', '<f8')"
	wantValues(t, file(fields, "(2,)"), Options{Names: []string{"a", "b"}}, 2, 2, 1, 4, 3)
	wantError(t, file(fields, "(2,)"), Options{Transpose: true}, "leave out")
	wantError(t, file(fields, "(3,)"), Options{}, "cut short")
	wantError(t, file(fields, "(1, 2)"), Options{}, "structured")
	for _, other := range []string{"('a', '<i8')", "('a', '<f8', (1,))", "('', '|V8')", "('a', [('c', '<f8')])"} {
		wantError(t, file("('b', '<f8'), "+other, "(2,)"), Options{}, "structured")
	}
}

func TestNPYOfMoreAxes(t *testing.T) {
	const twelve = "\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b"
	wantValues(t, npyFile("|u1", "False", "(3, 2, 2)", twelve), Options{Dim: 4}, 4, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	wantValues(t, npyFile("|u1", "True", "(3, 2, 2)", twelve), Options{Dim: 2}, 2, 0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11)
	wantValues(t, npyFile("|u1", "False", "(2, 3, 2)", twelve), Options{Transpose: true}, 2, 0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11)
}

func TestNPYRefusals(t *testing.T) {
	six := encode(little, []float64{1, 2, 3, math.NaN(), 5, 6})
	for data, says := range map[string]string{
		npyFile("<f8", "False", "(3, 2)", six):                                  "row 2, column 2 is NaN",
		npyFile("<f8", "False", "(4, 2)", six):                                  "cut short",
		npyFile("<f8", "False", "(4611686018427387904, 4)", ""):                 "cut short",
		npyFile("<f8", "False", "(0, 4611686018427387904)", ""):                 "no rows",
		npyFile("<f8", "False", "(-3, -2)", six):                                "damaged",
		npyFile("<f8", "False", "(2, 3, 4)", strings.Repeat(six, 4)):            "reshape",
		npyFile("<c16", "False", "(3,)", six):                                   "dtype <c16",
		npyFile("|O", "False", "(3,)", six):                                     "dtype |O",
		npyFile("<u8", "False", "(1,)", encode(little, uint64(1<<53+1))):        "2^53",
		npyFile("|u1", "False", "(3, 100)", strings.Repeat("\x01", 300)):        "read it with `Transpose`",
		"\x93NUMPY\x02\x00\xff\xff\xff\xff{'descr': '<f8', 'fortran_order': Fa": "damaged",
	} {
		wantError(t, data, Options{}, says)
	}
	wantError(t, npyFile("<f8", "False", "(2, 3)", six), Options{Dim: 2}, "looks transposed")
}

func plyFiles() []string {
	header := func(format string) string {
		return "ply\nformat " + format + " 1.0\ncomment two points\nelement camera 1\nproperty list uchar short view\n" +
			"element vertex 2\nproperty uchar red\nproperty float x\nproperty double y\nproperty list uchar int near\nproperty short z\n" +
			"element face 0\nproperty list uchar int vertex_indices\nend_header\n"
	}
	body := []any{
		uint8(2), int16(8), int16(9),
		uint8(255), float32(0.5), 2.25, uint8(1), int32(1), int16(-3),
		uint8(10), float32(4), 5.0, uint8(0), int16(6),
	}
	ascii := header("ascii") + "2 8 9\n255 0.5 2.25 1 1 -3\n10 4 5 0 6"
	return []string{
		ascii, strings.ReplaceAll(ascii, "\n", "\r\n"), "\ufeff" + strings.ReplaceAll(ascii, "\n", "\r"),
		strings.ReplaceAll(header("binary_big_endian"), "\n", "\r") + encode(big, body...),
		header("binary_little_endian") + encode(little, body...), header("binary_big_endian") + encode(big, body...),
	}
}

func TestPLY(t *testing.T) {
	for _, data := range plyFiles() {
		wantValues(t, data, Options{}, 3, 0.5, 2.25, -3, 4, 5, 6)
		wantValues(t, data, Options{Columns: []string{"z", "red"}}, 2, -3, 255, 6, 10)
		wantError(t, strings.Replace(data, "vertex 2", "vertex 3", 1), Options{}, "cut short")
		wantError(t, strings.Replace(data, "vertex 2", "vertex 4000000000", 1), Options{}, "cut short")
		wantError(t, strings.Replace(data, "double y", "quad y", 1), Options{}, "line 9")
		wantError(t, strings.Replace(data, "element vertex", "element point", 1), Options{}, "no vertex element")
	}
	wantError(t, strings.Replace(plyFiles()[0], "2.25", "nan", 1), Options{}, "row 1, column 3 is NaN")
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	files := append(plyFiles(), npyFile("<f4", "True", "(2, 1)", "12345678"), "Title\n,x,y\n0,1.5,\"2\"\n# note\n1,3,4\n", "a;b\n1,5;2\n", "1 2\n3 4\n",
		"o a\nv 1 2 3\nv 4 5 6 1\nf 1 2\n", "\"a\"\n\"1\" 2\n", "Unnamed: 0,0\n0,1\n", npyFile("|u1", "False", "(2, 2, 1)", "1234"))
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Dim: rapid.IntRange(0, 2).Draw(t, "dim"), Transpose: rapid.IntRange(0, 4).Draw(t, "transpose") == 0}
		b := rapid.SampledFrom([]byte("\x00\xff\n\",; 09-#")).Draw(t, "byte")
		file := rapid.SampledFrom(files).Draw(t, "file")
		for i := range len(file) {
			for _, data := range []string{file[:i], file[:i] + file[i+1:], file[:i] + string([]byte{b}) + file[i+1:]} {
				if got, err := parse([]byte(data), o); err == nil && (got.Rows() == 0 || len(got.Values)%got.Columns != 0) {
					t.Fatalf("%q gives %+v", data, got)
				}
			}
		}
	})
}

func TestWrittenFilesReadBackExactly(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		columns, rows := rapid.IntRange(1, 4).Draw(t, "columns"), rapid.IntRange(1, 5).Draw(t, "rows")
		number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 2, 1.234, 1e21}))
		values := rapid.SliceOfN(number, rows*columns, rows*columns).Draw(t, "values")
		path := filepath.Join(folder, rapid.SampledFrom([]string{"a.csv", "a.NPY"}).Draw(t, "name"))
		if err := Write(context.Background(), path, values, columns); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(context.Background(), path, Options{}); err != nil || got.Columns != columns || !slices.Equal(got.Values, values) {
			t.Fatalf("got %+v and %v", got, err)
		}
	})
}

func TestBadPathsAreRefused(t *testing.T) {
	folder := t.TempDir()
	_, absent := Read(t.Context(), filepath.Join(folder, "absent"), Options{})
	_, isFolder := Read(t.Context(), folder, Options{})
	for _, err := range []error{
		absent, isFolder, Write(t.Context(), filepath.Join(folder, "a.txt"), []float64{1}, 1),
		Write(t.Context(), filepath.Join(folder, "no", "a.csv"), []float64{1}, 1), Write(t.Context(), filepath.Join(folder, "a.npy"), []float64{1}, 2),
	} {
		if !refusal.Is(err) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}
