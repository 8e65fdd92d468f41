package sheet

import (
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/numeral"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

const awkward = "[x]*\\input{a}%$&#_^~<b>|`\"--\n,ℝ é 中"

func written(format int, text string, v float64) string {
	t := Table{Columns: []string{"name", "error"}, Context: []Fact{{Name: "target", Text: text}}}
	t.Add(Text(text), Number(&v, func(v float64) string { return strconv.FormatFloat(v, 'g', 2, 64) }))
	var b strings.Builder
	_ = Formats[format].Write(&b, t)
	return b.String()
}

func TestCSVReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, v := rapid.StringOf(rapid.RuneFrom([]rune(awkward+"=+@ \t"))).Draw(t, "text"), rapid.Float64().Draw(t, "v")
		lines, err := csv.NewReader(strings.NewReader(written(0, text, v))).ReadAll()
		if err != nil || len(lines) != 2 {
			t.Fatal(lines, err)
		}
		got := lines[1]
		if back, _ := strconv.ParseFloat(got[1], 64); back != v || strings.TrimPrefix(got[0], "'") != text || got[2] != got[0] {
			t.Fatalf("got %q", got)
		}
		if strings.IndexAny(strings.TrimSpace(got[0]), "=+-@") == 0 {
			t.Fatalf("a spreadsheet would run %q", got[0])
		}
	})
}

func TestMarkdown(t *testing.T) {
	want := "target: a\\*b\\|\\<i\\> c\n\n| name | error |\n|---|--:|\n| a\\*b\\|\\<i\\> c | 0.12 |\n"
	if got := written(1, "a*b|<i>\nc", 0.123); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLaTeX(t *testing.T) {
	want := `{[}x{]}{*}\textbackslash{}input\{a\}\%\$\&\#\_\textasciicircum{}\textasciitilde{}\textless{}b\textgreater{}\textbar{}` +
		"{`}" + `\texttt{"}-{}-{} ,$\mathbf{R}$ é {[}U+4E2D{]}`
	if got := written(2, awkward, -1.23e-5); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestLaTeXCompiles(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip(err)
	}
	text := awkward
	for r := range rune(0x180) {
		text += string(r)
	}
	for r := range latexRunes {
		text += string(r)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t.tex"), []byte(`\documentclass{article}\begin{document}`+written(2, text, 1e21)+`\end{document}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := exec.Command("pdflatex", "-halt-on-error", "-output-directory", dir, filepath.Join(dir, "t.tex")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, log)
	}
}

// Each column has one notation, and a bound stays on its side.
func TestLaTeXHasOnePrecisionInAColumn(t *testing.T) {
	table := Table{Columns: []string{"n", "lower", "upper", "same", "slope"}, Notes: []string{"A note."}, Advice: []string{"Use a flag."}}
	for _, r := range [][4]float64{{1200000, 0.12399, 0.099951, -1}, {7, 0.01, 1.0001e-9, 0.25}} {
		table.Add(Whole(int(r[0])), Lower(&r[1]), Upper(&r[2]), Text("yes"), Number(&r[3], func(v float64) string { return strconv.FormatFloat(v, 'f', 2, 64) }))
	}
	var b strings.Builder
	_ = writeLaTeX(&b, table)
	for text, want := range map[string]bool{
		`$1\,200\,000$ & $0.1239$ & $1.00{\times}10^{-1}$ & $-1.00$ \\`: true,
		`$7$ & $0.0100$ & $1.01{\times}10^{-9}$ & $0.25$ \\`:            true,
		"in every row: same: yes":                                       true, "A note.": true, "flag": false,
	} {
		if strings.Contains(b.String(), text) != want {
			t.Errorf("%q in\n%s", text, &b)
		}
	}
}

func TestLaTeXKeepsABoundThatIsShownAsAWholeNumber(t *testing.T) {
	table := Table{Columns: []string{"lower", "upper", "value"}}
	table.Add(Lower(new(2.000001)), Upper(new(1.999996)), Number(new(0.999996), numeral.Short))
	var b strings.Builder
	_ = writeLaTeX(&b, table)
	if !strings.Contains(b.String(), `$2$ & $2$ & $1$`) {
		t.Error(&b)
	}
}

func TestARoundedBoundIsStillOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := math.Pow(10, rapid.Float64Range(-3, 3).Draw(t, "log"))
		for _, format := range []byte("ef") {
			lower, _ := strconv.ParseFloat(Lower(&v).rounded(format, 5), 64)
			upper, _ := strconv.ParseFloat(Upper(&v).rounded(format, 5), 64)
			if !(lower <= v && v <= upper && upper-lower <= 1.1e-5*max(v, 1)) {
				t.Fatalf("%v is written between %v and %v", v, lower, upper)
			}
		}
	})
}
