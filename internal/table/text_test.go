package table

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func wantValues(t *testing.T, data string, o Options, columns int, values ...float64) *Table {
	t.Helper()
	got, err := parse([]byte(data), o)
	if err != nil {
		t.Errorf("%.200q: %v", data, err)
		return &Table{}
	}
	if got.Columns != columns || !slices.Equal(got.Values, values) {
		t.Errorf("%.200q: got %d columns of %v, want %d of %v", data, got.Columns, got.Values, columns, values)
	}
	return got
}

func wantError(t *testing.T, data string, o Options, says string) {
	t.Helper()
	if got, err := parse([]byte(data), o); err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("%.200q: got %v and %v, want an error that says %q", data, got, err, says)
	}
}

func TestDialectsReadAsTheCleanFile(t *testing.T) {
	const clean = "x,y\n1.5,-2\n300,0.25\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range []string{
		clean, utf16, "\ufeff1.5,-2\n300,0.25",
		"x,y\r\n1.5,-2\r\n300,0.25\r\n", "x,y\r1.5,-2\r300,0.25\r",
		"x;y\n1,5;-2\n300;0,25\n", "1.5;-2\n300;0.25\n", "1,5\t-2\n300\t0,25\n", "1,5 -2\n300 0,25\n", "1.5|-2\n300|0.25\n",
		"  1.5   -2 \n300\t 0.25\n", "1.5, -2\n300 , 0.25\n", "1.5,-2,\n300,0.25,\n", ",1.5,-2\n,300,0.25\n",
		"\"x\",\"y\"\n\"1.5\",\"-2\"\n\"300\",\"0.25\"\n", "\"1,5\",-2\n300,\"0,25\"\n", "\"two\nlines\",y\n1.5,-2\n300,0.25\n",
		"Run 7 of 2024\n\nx,y\n(m),(s)\n\n1.5,-2\n,\n  \n300,0.25\n\n", "Run 7\nx y\n1.5 -2\n300 0.25\n", "sep=;\nx;y\n1,5;-2\n300;0,25\n",
		"x,y\nm,-\n1.5,-2\n300,0.25\n", "Gr\xf6\xdfe,y\n1.5,-2\n300,0.25\n",
		"# a \"comment\n1.5 -2\n% another\n// and another\n300 0.25\n",
		",x,y\n0,1.5,-2\n7,300,0.25\n", ",0,1\n0,1.5,-2\n1,300,0.25\n", "+15e-1,\u22122\n3.0D+02,.25\n",
	} {
		wantValues(t, data, Options{}, 2, 1.5, -2, 300, 0.25)
	}
}

func TestFaultyRowsAreNamedAndNeverDropped(t *testing.T) {
	for data, says := range map[string]string{
		"x,y\n1,2\n\n3,\n":          "row 2 (line 4), column 2 (y) is empty",
		"1\t\t3\n4\t5\t6\n":         "row 1, column 2 is empty",
		"1.0,abc\n3,4\n":            `row 1, column 2 is "abc"`,
		"abc,2\n3,4\n":              `row 1, column 1 is "abc"`,
		"1.5x\n2\n":                 `row 1, column 1 is "1.5x"`,
		"1.5\n2,3.5\n4,5\n":         "row 1, column 2 is empty",
		"1 2\n3 4 5\n6 7 8\n":       "row 1 has 2 columns, and the other rows have 3",
		"1.5,2\n3,4\n5,6,7\n":       "row 3 has 3 columns",
		"nan,nan\n1,2\n":            "row 1, column 1 is nan",
		"NA,NA\n1,2\n":              `row 1, column 1 is "NA"`,
		"1,2\n#N/A,3\n":             `row 2, column 1 is "#N/A"`,
		"1.5,1e999\n":               "must be finite",
		"x,y,z\n1,2,\n3,4,\n":       "column 3 (z) is empty",
		"x,y\n1,\n3,\n":             "column 2 (y) is empty",
		"x,y\n1,2\nx,y\n3,4\n":      "line 3",
		"1,2,\"a\n3,4,b\n5,6,c\n":   "line 1 has a quotation mark",
		"1.5,2\n3,\"4\n5,6\n":       "line 2 has a quotation mark",
		"\"1,200.5\",2\n3,4\n":      "without thousands separators",
		"1.5;2\n1,5;3\n":            "1.5 on line 1 and 1,5 on line 2",
		"1,200\t2\n3,400\t5\n":      "say `Decimal: \",\"`",
		"1.200;2\n3.400;5\n":        "say `Decimal: \".\"`",
		"1,5\n2,25\n":               "1,5 on line 1 is one number with a decimal comma, or two",
		"":                          "no rows",
		"x,y\n":                     "no rows",
		"\x7fELF\x00\x00\x01,2":     "not text",
		strings.Repeat("1.5,", 100): "`Transpose`",
	} {
		wantError(t, data, Options{}, says)
	}
}

func TestALoneCommaIsSettledByWhatIsKnown(t *testing.T) {
	const data = "1,5\n2,25\n"
	for _, o := range []Options{{Dim: 2}, {Labels: 1}, {Decimal: "."}, {Columns: []string{"1-2"}}} {
		wantValues(t, data, o, 2, 1, 5, 2, 25)
	}
	wantValues(t, "x,y\n"+data, Options{}, 2, 1, 5, 2, 25)
	wantValues(t, data+"3,-1\n", Options{}, 2, 1, 5, 2, 25, 3, -1)
	wantValues(t, data, Options{Decimal: ","}, 1, 1.5, 2.25)
	if got := wantValues(t, "x\n"+data+"3\n", Options{Dim: 1}, 1, 1.5, 2.25, 3); len(got.Notes) != 1 {
		t.Errorf("notes %q", got.Notes)
	}
	wantError(t, "x,y\n"+data, Options{Dim: 1}, "each row has 2 columns")
	wantValues(t, "1,200\t2\n", Options{Decimal: ","}, 2, 1.2, 2)
}

func TestPickingColumns(t *testing.T) {
	const data = "name,a,B,c-d\ncat,1,2,3\ndog,4,5,6\n"
	wantValues(t, data, Options{Columns: []string{"c-d", "b"}}, 2, 3, 2, 6, 5)
	wantValues(t, data, Options{Columns: []string{"4", "2-3"}, Dim: 3}, 3, 3, 1, 2, 6, 4, 5)
	wantValues(t, "# u v\n1 2\n", Options{Columns: []string{"v"}}, 1, 2)
	wantValues(t, "1 2 3\n4 5 6\n", Options{Transpose: true, Dim: 2}, 2, 1, 4, 2, 5, 3, 6)
	wantError(t, data, Options{}, "leave the column out with `Columns`")
	wantError(t, data, Options{Columns: []string{"e"}}, "1 to 4, or name, a, B, c-d")
	wantError(t, data, Options{Columns: []string{"0"}}, "no column")
	wantError(t, data, Options{Dim: 2}, "4 columns, but points of dimension 2")
	wantError(t, data, Options{Dim: 5}, "4 columns, but points of dimension 5")
	wantError(t, "a,a\n1,2\n", Options{Columns: []string{"a"}}, "several columns")
	wantError(t, "1\n2\n", Options{Labels: 1}, "its label")
}

func TestResolutionIsThatOfTheLastColumn(t *testing.T) {
	for data, want := range map[string]float64{
		"0.00001 126.2\n1 5.125\n": 0.001, "1 2\n1 30\n": 1, "1;2,50\n": 0.01, "1 1.5e-3\n": 1e-4, "1 2.5E+3\n": 100,
	} {
		if got, err := parse([]byte(data), Options{}); err != nil || got.Resolution != want {
			t.Errorf("%q: got %+v and %v, want %v", data, got, err, want)
		}
	}
}

func BenchmarkReadMillionRows(b *testing.B) {
	data := strings.Repeat("0.8444218515250481,0.7579544029403025,0.420571580830845\n", 1_000_000)
	for b.Loop() {
		if _, err := parse([]byte(data), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
