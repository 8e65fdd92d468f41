package sheet

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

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
