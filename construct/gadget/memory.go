package gadget

import (
	"math/big"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
)

// A Memory holds a non-negative integer in every column for each of its keys.
type Memory struct {
	// Keys ascend, and are more than 2·Slack apart and above 2·Slack.
	Keys    []int
	Columns [][]int
	// Slack is how far a key may be off and still be recalled.
	Slack int
	// Slabs ≥ 1 trades width for depth in the search, and Packing ≥ 1 is the number
	// of entries that share a weight.
	Slabs, Packing int
	// DigitBits, if not 0, writes the words in a gapped alphabet, with digits of at most so many bits.
	DigitBits int
}

// Recall returns the columns' values at key, and found = 1. If key > Slack is at
// least Slack + 1 away from every key, all are 0.
//
// It is [Ranges.Find] on words of Packing entries. Fields of r bits are then decoded
// in 3⌈r/4⌉ layers an entry and 4 more, of width 18 for each column and the keys. With
// digits of m bits they take 2⌈r/m⌉ layers an entry, of width 2^(m+1) + 3, and the
// weights of the decoder do not grow with the words.
func (m Memory) Recall(key Signal) (values []Signal, found Signal) {
	if !m.hasEntries() || m.Slabs < 1 {
		values = invalid(len(m.Columns), "a memory needs a key, an entry in each column for each key, and at least 1 for its slabs and packing")
		return values, values[0]
	}
	ranges := Ranges{Slack: m.Slack}
	for keys := range slices.Chunk(m.Keys, m.Packing) {
		ranges.Lo, ranges.Hi = append(ranges.Lo, keys[0]), append(ranges.Hi, keys[len(keys)-1])
	}
	fields := m.fields()
	lengths := make([]int, len(fields))
	var alphabets []gapped // one for each field, or none for integer words
	digits := m.digits()
	for p, column := range fields {
		lengths[p] = whole.Bits(slices.Max(column))
		if digits > 0 {
			alphabets = append(alphabets, gappedFor(lengths[p], digits))
			ranges.Columns = append(ranges.Columns, alphabets[p].pack(column, m.Packing))
		} else {
			ranges.Columns = append(ranges.Columns, pack(column, lengths[p], m.Packing))
		}
	}
	if m.Packing == 1 {
		values, found = ranges.Find(key, m.Slabs)
		circuit.Mark("lookup", append(slices.Clip(values), found)...)
		return values, found
	}
	ranges.Columns = append(ranges.Columns, numbers(ranges.Lo))
	words, _ := ranges.Find(key, m.Slabs)
	circuit.Mark("lookup", words...)
	offset := relu(key.Sub(words[len(fields)]).Add(circuit.Int(m.firstOffset())))
	values, found = m.decode(offset, words[:len(fields)], lengths, alphabets)
	circuit.Mark("bit extraction", append(slices.Clip(values), found)...)
	return values, found
}

// digits returns how many a field has in a gapped word, or 0 for integer words. A shorter
// field has shorter digits, and not fewer, since all are read side by side.
func (m Memory) digits() int {
	if m.DigitBits == 0 || m.Packing == 1 {
		return 0
	}
	return max(1, whole.CeilDiv(m.FieldBits(), m.DigitBits))
}

func (m Memory) hasEntries() bool {
	return len(m.Keys) > 0 && m.Packing > 0 && m.DigitBits >= 0 && haveLength(m.Columns, len(m.Keys))
}

// firstOffset is the offset of a word's first key. It keeps them all clear of 0,
// which marks an empty entry.
func (m Memory) firstOffset() int { return 2*m.Slack + 1 }

// fields returns what is packed: the columns, and then each key's offset in its word.
func (m Memory) fields() [][]int {
	if m.Packing == 1 {
		return m.Columns
	}
	offsets := make([]int, len(m.Keys))
	for i, key := range m.Keys {
		offsets[i] = key - m.Keys[i-i%m.Packing] + m.firstOffset()
	}
	return append(slices.Clip(m.Columns), offsets)
}

// FieldBits returns the length of the longest entry of a word.
func (m Memory) FieldBits() int {
	if !m.hasEntries() {
		return 0
	}
	longest := 0
	for _, column := range m.fields() {
		longest = max(longest, whole.Bits(slices.Max(column)))
	}
	return longest
}

// WordBits returns the length of the longest integer that Recall handles.
func (m Memory) WordBits() int {
	if !m.hasEntries() {
		return 0
	}
	word := m.Packing * m.FieldBits()
	if digits := m.digits(); digits > 0 {
		const carries = 3 // of a digit's partial sums
		word = gappedFor(m.FieldBits(), digits).length(m.Packing) + carries
	}
	return max(word, whole.Bits(m.Keys[len(m.Keys)-1]+m.firstOffset()))
}

// pack writes each count fields of the given length into a word, the first on top.
func pack(fields []int, length, count int) []Number {
	words := make([]Number, 0, whole.CeilDiv(len(fields), count))
	var word, field big.Int
	for group := range slices.Chunk(fields, count) {
		word.SetInt64(0)
		for _, v := range group {
			word.Lsh(&word, uint(length)).Or(&word, field.SetInt64(int64(v)))
		}
		words = append(words, dyadic.New(&word, length*(count-len(group))))
	}
	return words
}

// decode takes one entry after another off the words, and keeps the one whose
// offset, in the last word, matches.
func (m Memory) decode(offset Signal, words []Signal, lengths []int, alphabets []gapped) (values []Signal, found Signal) {
	values = make([]Signal, len(m.Columns))
	fields, slack := make([]Signal, len(words)), circuit.Int(m.Slack)
	for left := m.Packing - 1; left >= 0; left-- {
		start := circuit.Latest(words...)
		for p, word := range words {
			fields[p] = word.After(start)
			if alphabets != nil {
				fields[p], words[p] = alphabets[p].next(fields[p])
			} else if left > 0 {
				fields[p], words[p] = Stair{Radix: 16, Ramp: Integers}.Divide(fields[p], 1<<lengths[p], dyadic.Pow2(lengths[p]*left))
			}
		}
		stored := fields[len(values)].After(circuit.Latest(fields...))
		miss := Outside(offset, stored.Sub(slack), stored.Add(slack))
		for p := range values {
			values[p] = own(values[p].Add(Mask(fields[p], miss, dyadic.Pow2(lengths[p]))))
		}
		found = own(found.Add(relu(one.Sub(miss))))
	}
	return values, found
}
