package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A value is a flag that parse reads. Its kind is what the help calls it.
type value[T any] struct {
	to    *T
	kind  string
	parse func(string) (T, error)
}

func (v value[T]) Type() string { return v.kind }

// String writes a list as it is typed.
func (v value[T]) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(*v.to), "[]"), " ", ",")
}

func (v value[T]) Set(text string) (err error) {
	*v.to, err = v.parse(text)
	return err
}

// count is a positive whole number that may be written as 1e7.
func count[T int | int64](to *T) value[T] { return value[T]{to, "count", parseCount[T]} }

func parseCount[T int | int64](text string) (T, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v >= 1 && v <= 1<<53) || v != math.Trunc(v) {
		return 0, errors.New("it takes a whole number from 1 to 2^53, such as 1000 or 1e7")
	}
	return T(v), nil
}

// positive is a number whose zero stands for "not given", and so cannot be typed.
func positive(to *float64) value[float64] { return value[float64]{to, "number", parsePositive} }

func parsePositive(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v > 0 && v <= math.MaxFloat64) {
		return 0, errors.New("it takes a positive number, such as 2.5 or 1e-3")
	}
	return v, nil
}

// listOf has values between commas. Giving the flag again adds to it.
func listOf[T any](to *[]T, parse func(string) (T, error)) value[[]T] {
	return value[[]T]{to, "list", func(text string) ([]T, error) {
		list := *to
		for item := range strings.SplitSeq(text, ",") {
			v, err := parse(strings.TrimSpace(item))
			if err != nil {
				return nil, fmt.Errorf("it takes a list such as 2,4,8, and cannot use %q", item)
			}
			list = append(list, v)
		}
		return list, nil
	}}
}

// namesOf is a list of names in lower case, which whoever takes the list checks.
func namesOf[T ~string](to *[]T) value[[]T] {
	return listOf(to, func(text string) (T, error) { return T(strings.ToLower(text)), nil })
}

// parseShard reads "i/n", which picks every nth task from the ith on. Schedulers
// count from 0 or from 1, so 0/n is the same shard as n/n.
func parseShard(text string) (tasks.Share, error) {
	first, second, _ := strings.Cut(text, "/")
	shard, err1 := strconv.Atoi(first)
	shards, err2 := strconv.Atoi(second)
	if err1 != nil || err2 != nil || shards < 1 || shard < 0 || shard > shards {
		return nil, refusal.Errorf("a shard is i/n, such as 3/8, with i from 1 to n or from 0 to n−1")
	}
	return func(i int) bool { return (i+1)%shards == shard%shards }, nil
}
