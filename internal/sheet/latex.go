package sheet

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/evalgpu/evalgpu/internal/typeset"
)

// A page holds a table of so many points across, as LaTeX's article class does, and so many lines.
const pageWidth, pageLines = 345, 42

// writeLaTeX needs no package, and works with every engine. A table that is too wide or too
// long for a page comes in several parts, and each repeats the keys.
func writeLaTeX(w io.Writer, t Table) error {
	var b strings.Builder
	b.WriteString("\\begingroup\\footnotesize\\parindent0pt\\tabcolsep3pt\\def\\arraystretch{1.15}\n")
	page := layOut(t)
	for _, fact := range t.Context {
		fmt.Fprintf(&b, "{\\raggedright %s: %s\\par}\\nobreak\n", latexText(fact.Name), latexText(cmp.Or(fact.Printed, fact.Text)))
	}
	if page.shared != nil {
		fmt.Fprintf(&b, "{\\raggedright in every row: %s\\par}\\nobreak\n", strings.Join(page.shared, "; "))
	}
	size, parts := page.parts()
	for _, columns := range parts {
		for first := 0; first == 0 || first < len(t.Rows); {
			first = page.writePart(&b, size, columns, first)
		}
	}
	for _, note := range t.Notes {
		fmt.Fprintf(&b, "{\\raggedright %s\\par}\n", latexText(note))
	}
	b.WriteString("\\endgroup\n")
	_, err := io.WriteString(w, b.String())
	return err
}

// writePart writes as many rows as a page holds, from the first on, and returns the next.
func (p page) writePart(b *strings.Builder, size string, columns []column, first int) (next int) {
	line := func(cell func(column) string) {
		var cells []string
		for _, c := range columns {
			cells = append(cells, cell(c))
		}
		fmt.Fprintf(b, "%s \\\\\n", strings.Join(cells, " & "))
	}
	fmt.Fprintf(b, "\\vskip3pt{%s\\begin{tabular}{@{}", size)
	for _, c := range columns {
		b.WriteString(c.align)
	}
	b.WriteString("@{}}\n\\hline\n")
	line(func(c column) string { return c.heading })
	b.WriteString("\\hline\n")
	next = first
	for lines := 0; next < p.rows && lines < pageLines; next++ {
		if p.groups != nil && (next == first || p.groups[next] != p.groups[next-1]) {
			fmt.Fprintf(b, "\\multicolumn{%d}{@{}l}{\\rlap{\\parbox[t]{\\linewidth}{\\raggedright\\itshape\\rule{0pt}{3ex}%s\\strut}}} \\\\\n", len(columns), p.groups[next])
			lines += 1 + linesOf(p.groups[next], 80)
		}
		height := 1
		for _, c := range columns {
			height = max(height, c.lines[next])
		}
		lines += height
		line(func(c column) string { return c.cells[next] })
	}
	b.WriteString("\\hline\n\\end{tabular}}\\par\\smallskip\n")
	return max(next, 1)
}

// Braces keep [ and * from being read as part of the \\ before them, and the others
// from forming ligatures.
var latexRunes = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'[': "{[}", ']': "{]}", '*': "{*}", '-': "-{}", '`': "{`}", '\'': "'{}", '"': `\texttt{"}`,
	'±': `$\pm$`, '×': `$\times$`, '·': `$\cdot$`, '−': `$-$`, '≥': `$\geq$`, '≤': `$\leq$`, '√': `$\surd$`,
	'α': `$\alpha$`, 'ε': `$\varepsilon$`, 'ξ': `$\xi$`, 'π': `$\pi$`, 'σ': `$\sigma$`, 'ℝ': `$\mathbf{R}$`,
	'≠': `$\neq$`, '–': "--", '…': `\ldots{}`,
}

func latexText(text string) string {
	var b strings.Builder
	for _, run := range typeset.Runs(oneLine(text)) {
		if run.Level == 0 {
			b.WriteString(latexLetters(run.Text))
		} else {
			fmt.Fprintf(&b, "${}%c{%s}$", "_ ^"[run.Level+1], strings.ReplaceAll(run.Text, "−", "-"))
		}
	}
	return b.String()
}

// latexLetters writes by its number any character that pdfLaTeX's default fonts lack.
func latexLetters(text string) string {
	var b strings.Builder
	for _, r := range text {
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
