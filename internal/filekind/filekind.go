// Package filekind recognizes other programs' files, so that a refusal can say
// what a file is and how to convert it.
package filekind

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// A Kind is a format that holds neither points nor a network in a form that can be read.
type Kind struct {
	name                string
	toPoints, toNetwork string // the ways out, if there are special ones
}

// NotPoints is the error for such a file in place of a point file.
func (k *Kind) NotPoints() error {
	return fmt.Errorf("it is %s; %s", k.name, cmp.Or(k.toPoints, "save its points as CSV or .npy"))
}

// NotNetwork is the error for such a file in place of a network.
func (k *Kind) NotNetwork() error {
	return fmt.Errorf("it is %s; %s", k.name, cmp.Or(k.toNetwork, "a network is an .onnx file, or a .safetensors file from evalgpu"))
}

// ExportStateDict is the way from a state_dict to a network.
const ExportStateDict = `in Python, load it into the model with model.load_state_dict, run torch.onnx.export(model.eval(), (example,), "model.onnx"), and give that file`

var (
	spreadsheet = &Kind{name: "a spreadsheet (xlsx or ods)", toPoints: "save the sheet as CSV"}
	pytorch     = &Kind{"a PyTorch file", "save the tensor with numpy.save(path, tensor.numpy())", "export the model with torch.onnx.export, and give the .onnx file"}
	stateDict   = &Kind{"a PyTorch state_dict, which has a model's weights but not its layers", pytorch.toPoints, ExportStateDict}
	matlab      = &Kind{"a MATLAB .mat file", "save the matrix with writematrix(A, 'points.csv')", "export the network with exportONNXNetwork"}
	keras       = &Kind{name: "a Keras model", toNetwork: "export it with model.export(path, format=\"onnx\"), and give the .onnx file"}
	pickle      = &Kind{"a Python pickle", "load it in Python, and save the array with numpy.save", "load it in Python, and export the model as .onnx"}
	r           = &Kind{name: "an R data file", toPoints: "save the table with write.csv"}
	mesh        = &Kind{name: "an OFF or STL mesh", toPoints: "save it as PLY or OBJ"}
	packed      = &Kind{name: "compressed with bzip2, xz or zstd", toPoints: "unpack it", toNetwork: "unpack it"}
)

// signatures are how files begin. The first that fits counts.
var signatures = []struct {
	prefixes []string
	kind     *Kind
}{
	{[]string{"MATLAB 5.0 MAT-file", "MATLAB 7.3 MAT-file"}, matlab},
	{[]string{"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"}, pytorch}, // before version 1.6
	{[]string{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"}, pickle},
	{[]string{"\xd0\xcf\x11\xe0"}, &Kind{name: "an Excel .xls file, or another of Office", toPoints: spreadsheet.toPoints}},
	{[]string{"\x89HDF\r\n"}, &Kind{"an HDF5 file", "read the array with h5py, and save it with numpy.save", "export the model as .onnx"}},
	{[]string{"PAR1\x15", "ARROW1\x00"}, &Kind{name: "a Parquet or Arrow file", toPoints: "read it with pandas, and save it with to_csv"}},
	{[]string{"RDX2\n", "RDX3\n", "X\n\x00\x00"}, r},
	{[]string{"OFF\n", "OFF\r", "COFF\n", "COFF\r", "NOFF\n", "NOFF\r"}, mesh},
	{[]string{"BZh91AY&SY", "\xfd7zXZ\x00", "\x28\xb5\x2f\xfd"}, packed},
}

// members are the files that tell one kind of zip archive from another.
var members = map[string]*Kind{"workbook.xml": spreadsheet, "workbook.bin": spreadsheet, "content.xml": spreadsheet, "data.pkl": pytorch, "model.weights.h5": keras}

// Of returns the kind of a file, or nil if it is none of these.
func Of(file io.ReaderAt, size int64) *Kind {
	buffer := make([]byte, 256)
	n, _ := file.ReadAt(buffer, 0) // a short file is no fault
	head := string(buffer[:n])
	for _, s := range signatures {
		for _, prefix := range s.prefixes {
			if strings.HasPrefix(head, prefix) && !isSafetensors(head) {
				return s.kind.narrowed(io.NewSectionReader(file, 0, size))
			}
		}
	}
	if isMAT4(head) {
		return matlab
	}
	if strings.HasPrefix(head, "solid") && strings.Contains(head, "facet normal") {
		return mesh
	}
	if !strings.HasPrefix(head, "PK") {
		return nil
	}
	if archive, err := zip.NewReader(file, size); err == nil {
		for _, member := range archive.File {
			if kind := members[path.Base(member.Name)]; kind != nil {
				content, err := member.Open()
				if err != nil {
					return kind
				}
				defer content.Close()
				return kind.narrowed(content)
			}
		}
	}
	return nil
}

// Table returns the kind of a file that is named as a table is, and otherwise nil.
func Table(name string) *Kind {
	if !slices.Contains([]string{".csv", ".tsv", ".txt", ".dat", ".npy", ".npz"}, strings.ToLower(path.Ext(name))) {
		return nil
	}
	return &Kind{name: "a table, and not a network", toNetwork: "`Data` takes a table, to train on or to measure a network against"}
}

// narrowed tells a state_dict from PyTorch's other files, by the names at the start of
// its pickle. A whole model has the attribute _parameters, or TorchScript's classes.
func (k *Kind) narrowed(pickled io.Reader) *Kind {
	data, _ := io.ReadAll(io.LimitReader(pickled, 1<<12)) // what cannot be read has no names
	names := string(data)
	if k == pytorch && strings.Contains(names, "weight") && !strings.Contains(names, "_parameters") && !strings.Contains(names, "__torch__") {
		return stateDict
	}
	return k
}

// A safetensors file begins with a length, which can look like a short signature.
func isSafetensors(head string) bool { return len(head) > 8 && head[4:9] == "\x00\x00\x00\x00{" }

// Version 4 of .mat has no signature. It begins with five 32-bit numbers: the type, 0 for
// doubles; rows; columns; 0 for real; and the length of the name.
func isMAT4(head string) bool {
	const zero = "\x00\x00\x00\x00"
	return len(head) > 20 && head[:4] == zero && head[12:16] == zero && head[16] > 0 && head[17:20] == zero[1:]
}
