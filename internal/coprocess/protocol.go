// Package coprocess asks another program for a target's values, by the protocol of docs/programs.md.
package coprocess

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"
)

// A request has at most so many points and so many coordinates, which bounds a program's memory and its time to answer.
const maxPoints, maxCoordinates = 1 << 14, 1 << 20

// BatchSize returns the most points of a dimension that go in one request.
func BatchSize(dim int) int { return max(min(maxPoints, maxCoordinates/dim), 1) }

// AppendRequest appends the counts of the points and of their coordinates, and then the points x.
func AppendRequest(b []byte, x []float64, points int) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(points))
	b = binary.LittleEndian.AppendUint64(b, uint64(len(x)/points))
	for _, v := range x {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	return b
}

// errEnded says that the output ended before the answer did.
var errEnded = errors.New("ended without an answer")

// ReadAnswer reads the count of the values, which tells an answer from stray text, and then the values y.
func ReadAnswer(r io.Reader, y []float64) error {
	answer := make([]byte, 8+8*len(y))
	want := binary.LittleEndian.AppendUint64(nil, uint64(len(y)))
	for read := 0; read < len(answer); {
		n, err := r.Read(answer[read:])
		read += n
		if !bytes.HasPrefix(want, answer[:min(read, len(want))]) {
			return wrongStart(answer[:read], len(y))
		}
		if err != nil && read < len(answer) {
			return errEnded
		}
	}
	for i := range y {
		y[i] = math.Float64frombits(binary.LittleEndian.Uint64(answer[8+8*i:]))
	}
	return nil
}

func wrongStart(answer []byte, points int) error {
	line, _, _ := bytes.Cut(answer[:min(len(answer), 80)], []byte("\n"))
	if utf8.Valid(line) && !bytes.Contains(line, []byte{0}) {
		return fmt.Errorf("printed the text %q on its standard output, which is for binary answers alone; print to standard error", line)
	}
	return fmt.Errorf("began an answer with the bytes % x, and not with the count of its %d values as a 64-bit integer; an answer is that count, and one float64 for each point",
		answer[:min(len(answer), 8)], points)
}
