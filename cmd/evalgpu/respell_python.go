package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// flagPattern matches a flag in the command's own messages, and in pflag's, which quote it.
var flagPattern = regexp.MustCompile(`"(?:-\w, )?--[\w-]+"|` + quoted + `|\B(?:--[a-zA-Z][\w-]*(?:=false)?|-[NLo]\b)`)

// arrayFile matches the path of a file that Python made of an array, in this call or for a network that remembers it.
var arrayFile = regexp.MustCompile(`[^\s"]*[/\\]\.[0-9a-f]{16}\.(?:npy|csv)`)

const arrayName = "<array>"

// pythonPhrases replace the advice that only a command line can follow.
var pythonPhrases = strings.NewReplacer(
	arrayName+", which is neither here nor beside it; give that file's path", "an array, which it does not hold; give the same array",
	"'evalgpu construct -o'", "result.model.save(path)",
	"a report with --json", "a report from result.json",
	"'evalgpu devices'", "evalgpu.devices()",
)

// respellForPython writes options and flags as keyword arguments.
func (s speller) respellForPython(message string) string {
	message = pythonPhrases.Replace(arrayFile.ReplaceAllString(message, arrayName))
	message = s.respellOptions(message, ", ", func(name, value string) string {
		if name == programFlag {
			name = "target"
		}
		return keyword(name) + "=" + pythonValue(value)
	})
	return flagPattern.ReplaceAllStringFunc(message, func(span string) string {
		flag := strings.Trim(span, `"`)
		if _, long, ok := strings.Cut(flag, ", "); ok {
			flag = long
		}
		name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if name == "o" {
			name = "out"
		}
		inValue := func(arg string) bool { return strings.Index(arg, flag) > 0 && strings.Contains(arg, " "+flag) }
		if !strings.HasPrefix(flag, "-") || !s.isFlag(name) || slices.ContainsFunc(s.args, inValue) {
			return span
		}
		return keyword(name) + "=" + pythonValue(value)
	})
}

func keyword(flag string) string {
	if flag == "from" {
		return "from_"
	}
	return strings.ReplaceAll(flag, "-", "_")
}

// pythonValue translates a Go value.
func pythonValue(value string) string {
	if strings.HasPrefix(value, "{") {
		items := strings.Split(strings.Trim(value, "{}"), ",")
		for i, item := range items {
			items[i] = pythonValue(strings.TrimSpace(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	if value == "" || value[0] == '"' {
		return value
	}
	value = kebabCase(value)
	if _, err := strconv.ParseFloat(value, 64); err == nil && value != "inf" {
		return value
	}
	return cmp.Or(map[string]string{"true": "True", "false": "False"}[value], strconv.Quote(value))
}
