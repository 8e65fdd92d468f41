package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu/internal/progress"
)

// These are cobra's annotations, with a group's names between spaces.
const oneRequired, exclusive = "cobra_annotation_one_required", "cobra_annotation_mutually_exclusive"

// checkFlags comes after parsing. It takes the place of cobra's own checks, whose messages name no way out.
func checkFlags(cmd *cobra.Command, args []string) (err error) {
	noteDropped(cmd, args)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if err == nil {
			err = checkFlag(cmd, flag)
		}
	})
	return err
}

func checkFlag(cmd *cobra.Command, flag *pflag.Flag) error {
	if slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true") && !flag.Changed {
		_, usage := pflag.UnquoteUsage(flag)
		return fmt.Errorf("%s needs %s (%s)", cmd.Name(), dashed(flag.Name), usage)
	}
	for _, group := range flag.Annotations[oneRequired] {
		if all, given := flagsOf(cmd, group); given == nil {
			return fmt.Errorf("%s needs one of %s", cmd.Name(), english.WordSeries(all, "or"))
		}
	}
	for _, group := range flag.Annotations[exclusive] {
		if _, given := flagsOf(cmd, group); len(given) > 1 {
			return fmt.Errorf("%s do not go together; keep one", english.WordSeries(given, "and"))
		}
	}
	if text := flag.Value.String(); flag.Value.Type() == "string" && strings.Contains(text, ",") && listTakers(cmd, flag) != nil {
		return notAList(cmd, flag, text)
	}
	return nil
}

func flagsOf(cmd *cobra.Command, group string) (all, given []string) {
	for name := range strings.FieldsSeq(group) {
		all = append(all, dashed(name))
		if cmd.Flags().Changed(name) {
			given = append(given, dashed(name))
		}
	}
	return all, given
}

// noteDropped tells of each flag whose last value took the place of another.
func noteDropped(cmd *cobra.Command, args []string) {
	again, values := pflag.NewFlagSet("", pflag.ContinueOnError), map[*pflag.Flag][]string{}
	again.AddFlagSet(cmd.Flags())
	_ = again.ParseAll(args, func(flag *pflag.Flag, value string) error { // they were parsed before
		values[flag] = append(values[flag], value)
		return nil
	})
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if given := slices.Compact(values[flag]); len(given) > 1 && !repeats(flag) {
			progress.Notify(cmd.Context(), fmt.Sprintf("%s takes one value for %s, so only the last counts: %q.", cmd.Name(), dashed(flag.Name), given[len(given)-1]))
		}
	})
}

// repeats reports whether giving a flag again adds to it.
func repeats(flag *pflag.Flag) bool {
	_, isSlice := flag.Value.(pflag.SliceValue)
	return isSlice || flag.Value.Type() == "list" || strings.Contains(flag.Usage, "repeat it")
}

// parserTypes says what the parser's own types of flag take.
var parserTypes = map[string]string{
	"int": "a whole number", "uint64": "a whole number from 0 to 2^64 − 1", "intSlice": "whole numbers, such as 1,2",
	"float64": "a number, such as 0.2 or 1e-3", "duration": "a duration, such as 30s or 5m",
	"bool": "true or false", "boolfunc": "true or false",
}

// explainValue rewords the parser's error for a value that a flag cannot take.
func explainValue(cmd *cobra.Command, err error) error {
	bad, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	flag, text, why := bad.GetFlag(), bad.GetValue(), bad.Unwrap().Error()
	if first, _, isList := strings.Cut(text, ","); isList && !repeats(flag) && flag.Value.Set(first) == nil {
		return notAList(cmd, flag, text)
	}
	if errors.Is(err, strconv.ErrRange) {
		why = "it is too large"
	} else if takes, ok := parserTypes[flag.Value.Type()]; ok {
		why = "it takes " + takes
	}
	return fmt.Errorf("invalid argument %q for %s; %s", text, dashed(flag.Name), why)
}

func notAList(cmd *cobra.Command, flag *pflag.Flag, text string) error {
	message := fmt.Sprintf("%s takes one value for %s, and %q is a list", cmd.Name(), dashed(flag.Name), text)
	if strings.Trim(text, "-0123456789,") == "" {
		message += " or has a decimal comma"
	}
	if takers := listTakers(cmd, flag); takers != nil {
		message += "; for a list use " + english.WordSeries(takers, "or")
	}
	return errors.New(message)
}

// listTakers names the commands in which a flag takes a list.
func listTakers(cmd *cobra.Command, flag *pflag.Flag) (names []string) {
	for _, other := range cmd.Root().Commands() {
		if same := other.Flags().Lookup(flag.Name); same != nil && same.Value.Type() == "list" {
			names = append(names, other.Name())
		}
	}
	return names
}

// takes is cobra.ExactArgs with a message that names the arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		if len(names) == 0 {
			return fmt.Errorf("%s takes only flags, not %q; %s", cmd.Name(), args[0], placeOf(cmd, args[0]))
		}
		return errors.New(cmd.Name() + " takes " + strings.Join(names, " and "))
	}
}

// placeOf guesses where an argument too many was meant to go.
func placeOf(cmd *cobra.Command, arg string) string {
	if _, err := strconv.ParseFloat(strings.TrimSuffix(arg, ","), 64); err == nil {
		return "write a list with commas and no spaces, as in 2,4,8, and put a formula in quotes"
	}
	if _, err := os.Stat(arg); err == nil && cmd.Flags().Lookup("data") != nil {
		return "give a table with --data, and any other file with its flag"
	}
	return "put a formula in quotes"
}
