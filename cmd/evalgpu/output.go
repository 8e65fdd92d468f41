package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/progress"
)

// An output prints a command's result, as JSON or as text.
type output struct {
	cmd  *cobra.Command
	json bool
}

func addOutputFlags(cmd *cobra.Command) *output {
	out := &output{cmd: cmd}
	cmd.Flags().BoolVar(&out.json, "json", false, "print one JSON object")
	return out
}

func (o *output) print(result any, asText func(*page)) error {
	hideBars(o.cmd.Context())
	if call := pythonCallOf(o.cmd.Context()); call != nil {
		if err := call.keep(o.cmd, result); err != nil {
			return err
		}
	}
	if o.json {
		text, err := marshal(o.cmd.Context(), result)
		if err == nil {
			_, err = o.cmd.OutOrStdout().Write(text)
		}
		return err
	}
	var text bytes.Buffer
	p := &page{ctx: o.cmd.Context(), table: tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)}
	p.showLowerBounds, _ = o.cmd.Flags().GetBool(lowerBoundsFlag) // false for a command without the flag
	asText(p)
	_ = p.table.Flush() // a buffer takes anything
	_, err := o.cmd.OutOrStdout().Write(trailingSpace.ReplaceAll(text.Bytes(), nil))
	return err
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

var jsonString = regexp.MustCompile(quoted)

// marshal returns a result as indented JSON, with the options in its notes respelled.
func marshal(ctx context.Context, result any) ([]byte, error) {
	encode := func(v any) ([]byte, error) {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err := encoder.Encode(v)
		return text.Bytes(), err
	}
	text, err := encode(result)
	return jsonString.ReplaceAllFunc(text, func(literal []byte) []byte {
		var message string
		if !bytes.ContainsRune(literal, '`') || json.Unmarshal(literal, &message) != nil {
			return literal
		}
		literal, _ = encode(progress.Respell(ctx, message)) // a string always encodes
		return bytes.TrimSpace(literal)
	}), err
}

func withNotices(ctx context.Context, stderr io.Writer) context.Context {
	return evalgpu.WithNotices(ctx, func(text string) {
		hideBars(ctx)
		fmt.Fprintln(stderr, printable(progress.Respell(ctx, text)))
	})
}

// A page is rows of aligned cells. Each group of rows is aligned by itself.
type page struct {
	ctx   context.Context
	table *tabwriter.Writer

	showLowerBounds bool
}

func (p *page) row(cells ...string) {
	for i := range cells {
		cells[i] = printable(progress.Respell(p.ctx, cells[i]))
	}
	fmt.Fprintln(p.table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func (p *page) gap() { p.row() }

const pageWidth = 100

func (p *page) paragraph(format string, args ...any) {
	line := ""
	p.gap()
	for word := range strings.FieldsSeq(progress.Respell(p.ctx, fmt.Sprintf(format, args...))) {
		if line != "" && utf8.RuneCountInString(line+word) > pageWidth {
			p.row(strings.TrimSpace(line))
			line = ""
		}
		line += word + " "
	}
	p.row(strings.TrimSpace(line))
}

// printable keeps text from a user or a file from steering the terminal or breaking the table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
