package table

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
)

func gzipped(content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func zipped(content string, names ...string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for _, name := range names {
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, content)
	}
	_ = archive.Close()
	return out.String()
}

func TestPackedFiles(t *testing.T) {
	array, text := npyFile("|u1", "False", "(2, 2)", "\x01\x02\x03\x04"), "x,y\n1,2\n3,4\n"
	for _, data := range []string{gzipped(text), gzipped(text[:8]) + gzipped(text[8:]), gzipped(array), zipped(array, "arr_0.npy"), zipped(text, "a.csv", "__MACOSX/._a.csv")} {
		wantValues(t, data, Options{}, 2, 1, 2, 3, 4)
		wantError(t, data[:len(data)-5], Options{}, "cannot unpack")
	}
	wantError(t, zipped(array, "x.npy", "y.npy"), Options{}, `2 arrays or files, ["x" "y"]`)
	wantError(t, zipped(array), Options{}, "0 arrays")
}

func TestOtherProgramsFilesAreNamed(t *testing.T) {
	for data, says := range map[string]string{
		zipped("", "[Content_Types].xml", "xl/workbook.xml"):                   "(xlsx or ods); save the sheet as CSV",
		zipped("", "model/data.pkl", "model/data/0"):                           "PyTorch file; save the tensor with numpy.save",
		"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80":        "PyTorch",
		"MATLAB 5.0 MAT-file Platform: posix\x00\x01IM":                        ".mat file; save the matrix with writematrix",
		encode(little, []int32{0, 1, 1, 0, 2}) + "A\x00" + encode(little, 1.0): ".mat file",
		gzipped("X\n\x00\x00\x00\x03"):                                         "R data",
		"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n":                                    "mesh",
		"solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nendloop":       "mesh",
	} {
		wantError(t, data, Options{}, says)
	}
}

func TestOBJVertices(t *testing.T) {
	const data = "# a mesh\nmtllib a.mtl\no Part 2\nv 1 2 3 # first\nvn 0 0 1\nvt 0.5 0.5\nv\t4 5 6 1\nf 1/1/1 2/1/1 1/1/1\nv 7 8 9"
	for _, o := range []Options{{}, {Columns: []string{"2-4"}}, {Columns: []string{"x", "y", "z"}}} {
		wantValues(t, data, o, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	}
	wantError(t, data+"\nv 1 2", Options{}, "row 4 (line 10), column 4 (z) is empty")
	wantValues(t, "v g s\n1 2 3\n", Options{}, 3, 1, 2, 3)
}

func TestRowNamesAreSkippedWithANote(t *testing.T) {
	for _, data := range []string{
		"\"a\" \"b\"\n\"7\" 1.5 2\n\"3\" 3 4\n", "a b\n1 1.5 2\n2 3 4\n", "a\tb\nMazda RX4\t1.5\t2\nFiat 128\t3\t4\n", "\"a\";\"b\"\n\"1\";1,5;2\n\"2\";3;4\n",
		"\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n", "Unnamed: 0,a,b\n0,1.5,2\n1,3,4\n", ",UNNAMED: 0.1,Unnamed: 0,a,b\n0,0,0,1.5,2\n1,1,1,3,4\n",
	} {
		got := wantValues(t, data, Options{}, 2, 1.5, 2, 3, 4)
		if !slices.Equal(got.Names, []string{"a", "b"}) || !strings.Contains(strings.Join(got.Notes, ""), "index") {
			t.Errorf("%q: names %q, notes %q", data, got.Names, got.Notes)
		}
	}
	wantValues(t, "Unnamed: 0,0,1\n0,1.5,2\n", Options{}, 2, 1.5, 2)
	wantValues(t, "Data\n1,0.5\n2,0.7\n", Options{}, 2, 1, 0.5, 2, 0.7)
	wantValues(t, "My points\n4 5 6\n7 8 9\n", Options{}, 3, 4, 5, 6, 7, 8, 9)
}

func TestAFirstRowThatCountsMayBeAHeader(t *testing.T) {
	const data = "0,1\n0.5,2\n"
	if got := wantValues(t, data, Options{}, 2, 0, 1, 0.5, 2); len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "may be a header") {
		t.Errorf("notes %q", got.Notes)
	}
	for _, got := range []*Table{
		wantValues(t, data, Options{Header: new(true)}, 2, 0.5, 2), wantValues(t, data, Options{Header: new(false)}, 2, 0, 1, 0.5, 2),
		wantValues(t, "x,y\n"+data, Options{Header: new(true)}, 2, 0, 1, 0.5, 2), wantValues(t, "0\n0.5\n1\n", Options{}, 1, 0, 0.5, 1),
	} {
		if got.Notes != nil {
			t.Errorf("%v: notes %q", got.Values, got.Notes)
		}
	}
	wantError(t, "0.5,1\n", Options{Header: new(true)}, "no rows")
}

func TestWhichColumnIsTheLabel(t *testing.T) {
	for header, want := range map[string][]float64{
		"a,b,c": {1, 2, 3}, "x,y,z": {1, 2, 3}, "x1,x2,x3": {1, 2, 3}, "y,speed,drag": {1, 2, 3}, "t,x,y": {1, 2, 3},
		"y,x1,x2": {2, 3, 1}, "X_1,Y,X_2": {1, 3, 2}, "f,x,y": {2, 3, 1}, "Label,a,b": {2, 3, 1},
	} {
		got := wantValues(t, header+"\n1,2,3\n", Options{Labels: 1}, 3, want...)
		if label := strings.Split(header, ",")[int(want[2])-1]; len(got.Notes) != 1 || !strings.Contains(got.Notes[0], `"`+label+`"`) {
			t.Errorf("%s: notes %q", header, got.Notes)
		}
	}
	wantError(t, "price,x1,x2\n1,2,3\n", Options{Labels: 1}, `the label may be "price"`)
	wantValues(t, "y,x1,x2\n1,2,3\n", Options{Labels: 1, Columns: []string{"1-3"}}, 3, 1, 2, 3)
}

func TestColumnsAreFoundByName(t *testing.T) {
	o := Options{Names: []string{"mass", "speed"}}
	wantValues(t, "id,Speed,mass\ncar,1,2\n", o, 2, 2, 1)
	wantValues(t, "1.0,2\n", o, 2, 1, 2)
	wantError(t, "mass,velocity\n1,2\n", o, `0 columns named "speed"`)
	wantError(t, "mass,speed,speed\n1,2,3\n", o, `2 columns named "speed"`)
	wantValues(t, "m,v\n1,2\n", Options{Names: o.Names, Columns: []string{"m", "v"}}, 2, 1, 2)
	o.Labels = 1
	wantValues(t, "lift,speed,mass\n1,2,3\n", o, 3, 3, 2, 1)
	wantError(t, "drag,speed,mass,lift\n1,2,3,4\n", o, "2 columns, and needs 1 label")
	o.LabelNames = []string{"drag"}
	wantValues(t, "drag,speed,mass,lift\n1,2,3,4\n", o, 3, 3, 2, 1)
}

func TestSeveralLabels(t *testing.T) {
	o := Options{Labels: 2}
	for header, want := range map[string][]float64{"a,b,c,d": {1, 2, 3, 4}, "y1,Y_2,x1,x2": {3, 4, 1, 2}, "x1,f1,x2,f2": {1, 3, 2, 4}, "y1,y2,y3,y4": {1, 2, 3, 4}} {
		if got := wantValues(t, header+"\n1,2,3,4\n", o, 4, want...); len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "the labels are") {
			t.Errorf("%s: notes %q", header, got.Notes)
		}
	}
	wantError(t, "lift,drag,x1,x2\n1,2,3,4\n", o, "named as a coordinate")
	wantError(t, "a,b\n1,2\n", o, "a point and then its 2 labels")
	wantError(t, "a,b,c\n1,2,3\n", Options{Labels: 2, Dim: 4}, "2 coordinates and 2 labels are needed")
	o.Names, o.LabelNames = []string{"speed"}, []string{"lift", "drag"}
	wantValues(t, "drag,speed,other,lift\n1,2,3,4\n", o, 3, 2, 4, 1)
	wantValues(t, "u,speed,v\n1,2,3\n", o, 3, 2, 1, 3)
	wantError(t, "drag,speed,v\n1,2,3\n", o, "the labels lift, drag are needed")
}
