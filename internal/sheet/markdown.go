package sheet

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

func writeMarkdown(w io.Writer, t Table) error {
	var b strings.Builder
	for _, fact := range t.Context {
		fmt.Fprintf(&b, "%s: %s\n\n", markdownText(fact.Name), markdownText(fact.Text))
	}
	for i, line := range t.lines(func(c Cell) string { return markdownText(c.Shown) }) {
		fmt.Fprintf(&b, "| %s |\n", strings.Join(line, " | "))
		if i > 0 {
			continue
		}
		for column := range line {
			if t.numeric(column) {
				b.WriteString("|--:")
			} else {
				b.WriteString("|---")
			}
		}
		b.WriteString("|\n")
	}
	for _, note := range slices.Concat(t.Notes, t.Advice) {
		fmt.Fprintf(&b, "\n%s\n", markdownText(note))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&$~^#]")

func markdownText(text string) string { return markup.ReplaceAllString(oneLine(text), `\$0`) }
