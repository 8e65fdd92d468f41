package main

import (
	"fmt"
	"strings"
)

// A list is a flag with values between commas. Giving it again adds to it.
type list[T any] struct {
	values *[]T
	parse  func(string) (T, error)
}

func listOf[T any](values *[]T, parse func(string) (T, error)) list[T] { return list[T]{values, parse} }

func (l list[T]) Type() string { return "list" }

func (l list[T]) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(*l.values), "[]"), " ", ",")
}

func (l list[T]) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		v, err := l.parse(strings.TrimSpace(item))
		if err != nil {
			return fmt.Errorf("it takes a list such as 2,4,8, and cannot use %q", item)
		}
		*l.values = append(*l.values, v)
	}
	return nil
}

// namesOf is a list of names in lower case, which whoever takes the list checks.
func namesOf[T ~string](values *[]T) list[T] {
	return listOf(values, func(text string) (T, error) { return T(strings.ToLower(text)), nil })
}
