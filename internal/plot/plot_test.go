package plot

import (
	"bytes"
	"encoding/xml"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/refusal"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func saved(t rapid.TB, dir string, f Figure, extension string) []byte {
	path := filepath.Join(dir, "figure"+extension)
	if err := f.Save(path); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	return data
}

func TestTextStaysTextInSVG(t *testing.T) {
	figure := Figure{Title: "x<1 && \"</text>\" ]]>\x00\ufffe$a^b$", Panels: []Panel{{Series: []Series{{Label: "<!--\xff"}}}}}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(saved(t, t.TempDir(), figure, ".svg"), &svg); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"x<1 && \"</text>\" ]]>  $a^b$", "<!--\ufffd"} {
		if !slices.Contains(svg.Texts, want) {
			t.Errorf("no %q in %q", want, svg.Texts)
		}
	}
}

func TestFormats(t *testing.T) {
	figure := Figure{Title: "−1 中", Panels: []Panel{{Y: Axis{Log: true}, Series: []Series{{X: []float64{1, 2}, Y: []float64{1e-9, 1}}}}}}
	if !bytes.HasPrefix(saved(t, t.TempDir(), figure, ".PDF"), []byte("%PDF")) {
		t.Error("not a PDF")
	}
	if err := figure.Save(filepath.Join(t.TempDir(), "figure.jpg")); !refusal.Is(err) {
		t.Errorf("got %v", err)
	}
}

func TestOnePixelOfAMapShows(t *testing.T) {
	m := &Map{XMax: 1, YMax: 1, Columns: 240, Values: make([]float64, 240*240)}
	m.Values[200*240+40] = 1
	figure := Figure{Panels: []Panel{{Map: m}}}
	t.Run("png", func(t *testing.T) { darkInUpperLeft(t, saved(t, t.TempDir(), figure, ".png")) })
	for extension, renderer := range map[string][]string{".pdf": {"pdftoppm", "-r", "300", "-png"}, ".svg": {"rsvg-convert", "-d", "300", "-p", "300"}} {
		t.Run(extension[1:], func(t *testing.T) {
			render := exec.Command(renderer[0], renderer[1:]...)
			if render.Err != nil {
				t.Skip(render.Err)
			}
			render.Stdin = bytes.NewReader(saved(t, t.TempDir(), figure, extension))
			picture, _ := render.Output()
			darkInUpperLeft(t, picture)
		})
	}
}

func darkInUpperLeft(t *testing.T, picture []byte) {
	img, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		t.Fatal(err)
	}
	darkest := color.RGBAModel.Convert(shades[len(shades)-1])
	for y := range img.Bounds().Dy() / 3 {
		for x := range img.Bounds().Dx() / 2 {
			if color.RGBAModel.Convert(img.At(x, y)) == darkest {
				return
			}
		}
	}
	t.Error("the pixel is lost or blurred")
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	dir := t.TempDir()
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 1e-11, 5e-324, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64}))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 3).Draw(t, "n")
		numbers := func() []float64 { return rapid.SliceOfN(number, n, n).Draw(t, "numbers") }
		series := Series{Style: Style(rapid.IntRange(0, int(Ring)).Draw(t, "style")), X: numbers(), Y: numbers(), Low: numbers(), High: numbers()}
		panel := Panel{X: Axis{Log: rapid.Bool().Draw(t, "log x")}, Y: Axis{Log: rapid.Bool().Draw(t, "log y")}, Series: []Series{series}}
		if svg := saved(t, dir, Figure{Panels: []Panel{panel}}, ".svg"); bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Fatal("a coordinate is not finite")
		}
	})
}

func TestLabels(t *testing.T) {
	for v, want := range map[float64]string{0.1 + 0.2: "0.3", -2e-5: "−2×10⁻⁵", 1.5e7: "1.5×10⁷", 20000: "20000", 1e-3: "0.001"} {
		if got := label(v); got != want {
			t.Errorf("%v: got %q, want %q", v, got, want)
		}
	}
}

func TestABandKeepsItsColourInPDF(t *testing.T) {
	render := exec.Command("pdftoppm", "-png")
	if render.Err != nil {
		t.Skip(render.Err)
	}
	band := Series{Style: Line, Colour: 1, X: []float64{0, 1}, Y: []float64{0, 0}, Low: []float64{0, 0}, High: []float64{1, 1}}
	render.Stdin = bytes.NewReader(saved(t, t.TempDir(), Figure{Panels: []Panel{{Series: []Series{band}}}}, ".pdf"))
	picture, _ := render.Output()
	img, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		t.Fatal(err)
	}
	// A quarter of the way from white to 0xd5.
	if red, _, _, _ := img.At(img.Bounds().Dx()/2, img.Bounds().Dy()/2).RGBA(); red>>8 < 0xf0 || red>>8 > 0xf8 {
		t.Errorf("the band's red is %#x", red>>8)
	}
}
