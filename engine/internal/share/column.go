package share

import "slices"

// A Number is what a backend stores its values in.
type Number interface{ float32 | float64 | int64 }

// A Column has a neuron's values at some points. A floating-point value is one digit, and an exact one has as many as it needs.
type Column[T Number] struct {
	Digits []Digit[T]
	// at, if set, says where each point's value is in the digits.
	at []int32
}

// A Digit has one place of each value of a column.
type Digit[T Number] struct {
	Place  int
	Values []T
}

// Digit returns the values in a place. If the column has none there yet, it gets n that hold anything.
func (c *Column[T]) Digit(place, n int) (values []T, isNew bool) {
	for _, d := range c.Digits {
		if d.Place == place {
			return d.Values, false
		}
	}
	c.Digits = resize(c.Digits, len(c.Digits)+1)
	d := &c.Digits[len(c.Digits)-1]
	d.Place, d.Values = place, resize(d.Values, n)
	return d.Values, true
}

// Gather fills lanes with one of the digits of the points from first on.
func (c *Column[T]) Gather(lanes []T, digit, first int) {
	values := c.Digits[digit].Values
	if c.at == nil {
		copy(lanes, values[first:])
		return
	}
	for lane, i := range c.at[first:][:len(lanes)] {
		lanes[lane] = values[i]
	}
}

// equal reports whether two columns without an index have the same digits.
func (c *Column[T]) equal(other *Column[T]) bool {
	return slices.EqualFunc(c.Digits, other.Digits, func(a, b Digit[T]) bool { return a.Place == b.Place && slices.Equal(a.Values, b.Values) })
}

// copyFrom fills an empty column with another's digits, and shares its index.
func (c *Column[T]) copyFrom(other *Column[T]) {
	for _, d := range other.Digits {
		values, _ := c.Digit(d.Place, len(d.Values))
		copy(values, d.Values)
	}
	c.at = other.at
}

// reset empties the column, and keeps its memory.
func (c *Column[T]) reset() { c.Digits, c.at = c.Digits[:0], nil }

func resize[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }
