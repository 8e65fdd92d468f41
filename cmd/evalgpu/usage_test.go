package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestErrorsOfUsageNameTheWayOut(t *testing.T) {
	for line, message := range map[string]string{
		"construct --target x":             "construct needs -o (the network's file)",
		"train --target x":                 "train needs one of --hidden, --like or --from",
		"report dir --format latex --json": "--format and --json do not go together",
		"train --hold-out 20%":             `"20%" for --hold-out; it takes a number`,
		"eval -N 4.5":                      "for -N; it takes a whole number",
		"eval -N 99999999999999999999":     "too large",
		"eval --strict=no":                 "true or false",
		"train --labels lift,drag":         "with --columns",
		"eval --method smooth,exact":       "for a list use sweep",
		"sweep -N 2 4 8":                   "with commas",
	} {
		refuses(t, message, strings.Fields(line)...)
	}
}

func TestEveryFlagWordsItsOwnErrors(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			err := cmd.Flags().Set(flag.Name, "?")
			if err != nil && regexp.MustCompile(`strconv|time: `).MatchString(explainValue(cmd, err).Error()) {
				t.Errorf("%s: %v", cmd.Name(), explainValue(cmd, err))
			}
		})
	}
}

func TestADroppedValueGetsANotice(t *testing.T) {
	_, stdout, stderr := execute(t, strings.Fields("sweep --target x --target x^2 --target x^3 -N 1 -N 2 -L 1 --samples 100 --samples 100")...)
	if stderr != "sweep takes one value for --target, so only the last counts: \"x^3\".\n" || !strings.Contains(stdout, "x^3") {
		t.Error(stdout, stderr)
	}
}
