package formula

import (
	"slices"
	"strings"
)

// Parse reads a formula in the variables x1, x2, … (or x, y, z for the first
// three), or the name of a standard test function. An error shows where the
// text went wrong.
func Parse(text string) (*Formula, error) {
	if f, err := parseTestFunction(text); f != nil || err != nil {
		return f, err
	}
	return parseExpression(text, false)
}

func parseExpression(text string, isCondition bool) (*Formula, error) {
	s, err := readSource(text)
	if err != nil {
		return nil, err
	}
	s.isCondition = isCondition
	formulas, err := lower(s, coordinates, []string{text})
	if err != nil {
		return nil, err
	}
	return formulas[0], nil
}

// ParseTuple reads a list of formulas in the parameters t1, t2, … (or t for the
// first), such as "(cos(2*pi*t), sin(2*pi*t))". Lets before the list serve all
// of it. A single formula is a list of one.
func ParseTuple(text string) ([]*Formula, error) { return parseList(text, parameters) }

// ParseOutputs is [Parse] for a formula or a tuple of them, one for each output of a
// network, such as "(x2, -sin(x1))". Lets before the tuple serve all of it.
func ParseOutputs(text string) ([]*Formula, error) {
	if f, err := parseTestFunction(text); err != nil {
		return nil, err
	} else if f != nil {
		return []*Formula{f}, nil
	}
	return parseList(text, coordinates)
}

func parseList(text string, v variables) ([]*Formula, error) {
	s, err := readSource(text)
	if err != nil {
		return nil, err
	}
	marks := s.tupleMarks()
	if len(marks) <= 2 {
		return lower(s, v, []string{text})
	}
	// The parser knows lists by their square brackets.
	s.plain[marks[0]], s.plain[marks[len(marks)-1]] = '[', ']'
	lets := string(s.written[:marks[0]])
	texts := make([]string, len(marks)-1)
	if len(texts) > maxInputs || len(texts)*len(lets) > 10*maxLength {
		return nil, s.errorAt(marks[0], "the list is too long: it may have %d coordinates, and its lets, counted once for each, %d bytes", maxInputs, 10*maxLength)
	}
	for i := range texts {
		part := strings.TrimSpace(string(s.written[marks[i]+1 : marks[i+1]]))
		if part == "" {
			return nil, s.errorAt(marks[i+1], "coordinate %d is empty", i+1)
		}
		texts[i] = lets + part
	}
	return lower(s, v, texts)
}

// tupleMarks returns the positions of the parentheses and commas of the list that
// ends the text, or nil if none does.
func (s *source) tupleMarks() []int {
	var marks []int
	depth := 0
	for i, t := range slices.Backward(s.tokens) {
		if t.Value == ")" {
			depth++
		}
		if depth == 1 && (t.Value == "(" || t.Value == "," || t.Value == ")") {
			marks = append(marks, t.From)
		}
		if t.Value == "(" {
			depth--
		}
		if depth == 0 && (i == 0 || s.tokens[i-1].Value == ";") {
			slices.Reverse(marks)
			return marks
		}
		if depth == 0 {
			break
		}
	}
	return nil
}

// ParseCondition is [Parse] for a condition, such as "x^2 + y^2 <= 1 and y >= 0". Its
// value is 1 where it holds and 0 where it fails.
func ParseCondition(text string) (*Formula, error) { return parseExpression(text, true) }
