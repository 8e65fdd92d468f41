//go:build acceptance

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// Every table of every kind of report compiles in a plain article, within its margins.
func TestTablesCompileAndFitAPage(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Fatalf("%v; Debian has it in texlive-latex-base", err)
	}
	dir := t.TempDir()
	in := func(names ...string) string { return filepath.Join(append([]string{dir}, names...)...) }
	for name, args := range map[string][]string{
		"one":     smallComparison("--perturb", "--rows", "constructed,trained-same-parameters"),
		"lists":   smallComparison("-N", "1,4", "-L", "2", "--seeds", "3"),
		"sweep":   smallSweep("--smoothness", "1,2", "--precision", "float32,float64", "--on", "[-1,1]", "--where", "x^2 <= 0.5"),
		"trained": trainedSweep("--error", "0.1,0.01", "--method", "smooth,continuous"),
		"regress": smallRegression(),
		"eval":    {"eval", "--target", "franke", "-N", "2", "-L", "1", "--samples", "500"},
	} {
		succeeds(t, append(args, "-o", in(name))...)
		succeeds(t, "report", in(name))
	}
	succeeds(t, "report", in("lists"), in("sweep"), in("trained"))
	tables, _ := filepath.Glob(in("*", "report", "*.tex"))
	if len(tables) < 18 {
		t.Errorf("only %q", tables)
	}
	for _, table := range tables {
		text, _ := os.ReadFile(table)
		if flag := regexp.MustCompile(`-\{\}-\{\}[a-z]+`).Find(text); flag != nil {
			t.Errorf("%s gives advice about %s", table, flag)
		}
		if err := os.WriteFile(in("paper.tex"), []byte(`\documentclass{article}\begin{document}`+string(text)+`\end{document}`), 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := exec.Command("pdflatex", "-halt-on-error", "-output-directory", dir, in("paper.tex")).CombinedOutput()
		if err != nil || regexp.MustCompile(`Overfull|Missing character`).Match(log) {
			t.Errorf("%s: %v\n%s", table, err, log)
		}
	}
}
