package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// The library's messages write an option as in Go, between backticks: `Samples`, `Method: Smooth`,
// `On: "[0,1]^2"`, `Sizes: {250,1000}` or `Width: 512, Depth: 40`.
const (
	quoted = `"(?:[^"\\]|\\.)*"`
	field  = `([A-Z]\w*)(?:: (` + quoted + `|\{[^}]*\}|[^\s,` + "`" + `]+))?`
)

var (
	fieldPattern = regexp.MustCompile(field)
	// Quoted text is matched so that it is passed over, since it is the user's.
	optionsPattern = regexp.MustCompile(quoted + "|`" + field + "(?:, " + field + ")*`")
	wordStart      = regexp.MustCompile(`([a-z])([A-Z])`)
)

// irregular has the fields and constants whose names on the command line are not their own in kebab case.
var irregular = map[string]string{
	"N": "N", "L": "L", "ProofTime": "time", "Share": "shard", "Dir": "out", "Function": programFlag,
	"NoWordLimit": "0", "NoSmoothing": "none",
}

// A speller rewrites the options in the library's messages as the flags of a command line.
type speller struct {
	root *cobra.Command
	args []string
}

func (s speller) respell(message string) string {
	return s.respellOptions(message, " ", func(name, value string) string { return dashed(name) + argument(value) })
}

// respellOptions gives spell the name of each option's flag, and its Go value.
func (s speller) respellOptions(message, between string, spell func(name, value string) string) string {
	return optionsPattern.ReplaceAllStringFunc(message, func(span string) string {
		if span[0] == '"' || slices.ContainsFunc(s.args, func(arg string) bool { return strings.Contains(arg, span) }) {
			return span
		}
		var flags []string
		for _, option := range fieldPattern.FindAllStringSubmatch(span, -1) {
			name := kebabCase(option[1])
			if !s.isFlag(name) {
				return span
			}
			flags = append(flags, spell(name, option[2]))
		}
		return strings.Join(flags, between)
	})
}

func (s speller) isFlag(name string) bool {
	return slices.ContainsFunc(s.root.Commands(), func(c *cobra.Command) bool { return c.Flags().Lookup(name) != nil })
}

func kebabCase(name string) string {
	return cmp.Or(irregular[name], strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2")))
}

func dashed(name string) string {
	if len(name) == 1 && name != "p" || name == "out" {
		return "-" + name[:1]
	}
	return "--" + name
}

// argument returns what follows a flag that has the given Go value.
func argument(value string) string {
	switch {
	case value == "" || value == "true":
		return ""
	case value == "false":
		return "=false"
	case value[0] != '"':
		return " " + kebabCase(strings.Trim(value, "{}"))
	}
	text, _ := strconv.Unquote(value)
	if strings.ContainsAny(text, " ()[]*<>?&|") {
		return " '" + text + "'"
	}
	return " " + text
}
