package sheet

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// writeLaTeX needs no package, and works with every engine.
func writeLaTeX(w io.Writer, t Table) error {
	var b strings.Builder
	for _, fact := range t.Context {
		fmt.Fprintf(&b, "\\noindent %s: \\texttt{%s}\\par\n", latexText(fact.Name), latexText(fact.Text))
	}
	b.WriteString(`\noindent\begin{tabular}{`)
	for column := range t.Columns {
		if t.numeric(column) {
			b.WriteString("r")
		} else {
			b.WriteString("l")
		}
	}
	b.WriteString("}\n\\hline\n")
	for i, line := range t.lines(latexCell) {
		fmt.Fprintf(&b, "%s \\\\\n", strings.Join(line, " & "))
		if i == 0 {
			b.WriteString("\\hline\n")
		}
	}
	b.WriteString("\\hline\n\\end{tabular}\n")
	for _, note := range t.Notes {
		fmt.Fprintf(&b, "\\par\\noindent %s\n", latexText(note))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

var (
	decimal  = regexp.MustCompile(`^-?[\d.]+(e[+-]\d+)?$`)
	exponent = regexp.MustCompile(`e\+?(-?)0*(\d+)$`)
)

func latexCell(c Cell) string {
	if c.value == nil || !decimal.MatchString(c.Shown) {
		return latexText(c.Shown)
	}
	return "$" + exponent.ReplaceAllString(c.Shown, `\times10^{$1$2}`) + "$"
}

// Braces keep [ and * from being read as part of the \\ before them, and the others
// from forming ligatures.
var latexRunes = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'[': "{[}", ']': "{]}", '*': "{*}", '-': "-{}", '`': "{`}", '\'': "'{}", '"': `\texttt{"}`,
	'±': `$\pm$`, '×': `$\times$`, '·': `$\cdot$`, '−': `$-$`, '≥': `$\geq$`, '≤': `$\leq$`, '√': `$\surd$`,
	'α': `$\alpha$`, 'ε': `$\varepsilon$`, 'ξ': `$\xi$`, 'π': `$\pi$`, 'σ': `$\sigma$`, 'ℝ': `$\mathbf{R}$`,
	'²': `$^2$`, '³': `$^3$`, '₃': `$_3$`, '–': "--", '…': `\ldots{}`,
}

// latexText writes by its number any character that pdfLaTeX's default fonts lack.
func latexText(text string) string {
	var b strings.Builder
	for _, r := range oneLine(text) {
		if escaped, ok := latexRunes[r]; ok {
			b.WriteString(escaped)
		} else if r < 0x7f || r >= 'À' && r <= 'ÿ' && !strings.ContainsRune("ÐÞðþ", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "{[}U+%04X{]}", r)
		}
	}
	return b.String()
}
