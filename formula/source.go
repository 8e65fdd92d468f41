package formula

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// The limits of a formula.
const (
	maxLength  = 250_000 // bytes of text
	maxNesting = 1000    // parentheses within one another
	maxInputs  = 10_000  // the highest variable's number
)

// A source is a formula's text, checked to hold only the tokens of a formula.
// The parser is that of a larger language, and would take the rest in silence.
// Positions count runes.
type source struct {
	isCondition bool // the text must be one, and not a number
	written     []rune
	plain       []rune // for the parser: typeset signs are in ASCII, and all spaces are ' '
	tokens      []lexer.Token
}

var typeset = map[rune]rune{'−': '-', '–': '-', '×': '*', '·': '*', '⋅': '*', '÷': '/'}

var operators = strings.Fields("+ - * / ^ ** < <= > >= == != ? : , ; = let and or not && || !")

// advice is the way out for symbols that formulas lack.
var advice = map[string]string{
	"%": "write mod(a, b)", "|": "write abs(x) for |x|, and or between conditions", "&": "write and",
	"[": "use round brackets, and x1 for the first variable", "{": "use round brackets", ".": "write sin(x) for np.sin(x) or math.sin(x)",
	"if": "write a < b ? c : d", "?.": "write ?0.5 for ?.5", "\\": "write sin(pi*x) for \\sin(\\pi x)",
	"²": "write ^2", "³": "write ^3", "√": "write sqrt(x)", "≤": "write <=", "≥": "write >=", "≠": "write !=",
}

func readSource(text string) (*source, error) {
	if len(text) > maxLength {
		return nil, refusal.Errorf("the formula has %d bytes, and the limit is %d; name its repeated parts with let", len(text), maxLength)
	}
	if strings.TrimSpace(text) == "" {
		return nil, refusal.Errorf("the formula is empty; give one such as sin(2*pi*x)")
	}
	s := &source{written: []rune(text), plain: []rune(text)}
	for i, r := range s.plain {
		switch ascii, ok := typeset[r]; {
		case ok:
			s.plain[i] = ascii
		case unicode.IsSpace(r):
			s.plain[i] = ' '
		case !unicode.IsLetter(r) && !strings.ContainsRune("0123456789_.()+-*/^<>=!?:,;&|", r):
			return nil, s.unsupported(i, string(r))
		}
		if i > 0 && s.plain[i-1] == '/' && (r == '/' || r == '*') {
			return nil, s.errorAt(i-1, "/%c is not an operator; write a/b, or floor(a/b) to round down", r)
		}
	}
	tokens, err := lexer.Lex(file.NewSource(string(s.plain)))
	if err != nil {
		return nil, s.explain(err)
	}
	s.tokens = slices.DeleteFunc(tokens, func(t lexer.Token) bool { return t.Kind == lexer.EOF })
	if err := s.checkTokens(); err != nil {
		return nil, err
	}
	return s, s.checkParentheses()
}

const missingOperator = "an operator is missing; write products with *, as in 2*x, and calls with parentheses, as in sin(x)"

func (s *source) checkTokens() error {
	var previous lexer.Token
	for i, t := range s.tokens {
		afterOperand := previous.Kind == lexer.Number || previous.Kind == lexer.Identifier || previous.Value == ")"
		startsOperand := t.Kind == lexer.Number || t.Kind == lexer.Identifier || t.Value == "(" && previous.Kind != lexer.Identifier
		switch {
		case t.Kind == lexer.Operator && !slices.Contains(operators, t.Value):
			return s.unsupported(t.From, t.Value)
		case t.Value == "=" && (i < 2 || s.tokens[i-2].Value != "let"):
			return s.errorAt(t.From, "= belongs to let, as in let a = x^2; sin(a). Give the right-hand side alone, or compare with ==")
		case afterOperand && startsOperand:
			return s.errorAt(t.From, missingOperator)
		case t.Kind == lexer.Number:
			if err := s.checkNumber(t); err != nil {
				return err
			}
		}
		previous = t
	}
	if previous.Kind == lexer.Operator && previous.Value != ";" {
		return s.errorAt(previous.To, "the formula ends too early")
	}
	return nil
}

func (s *source) checkNumber(t lexer.Token) error {
	value, err := strconv.ParseFloat(t.Value, 64)
	digits, _, _ := strings.Cut(strings.ToLower(t.Value), "e")
	switch {
	case errors.Is(err, strconv.ErrRange) || err == nil && value == 0 && strings.ContainsAny(digits, "123456789"):
		return s.errorAt(t.From, "this number is outside the range of float64")
	case err != nil:
		return s.errorAt(t.From, "%s is not a decimal number; write products with *, as in 2*e", t.Value)
	case value >= 1<<63 && !strings.ContainsAny(t.Value, ".eE"):
		return s.errorAt(t.From, "this integer is too long; write %g", value)
	}
	return nil
}

func (s *source) checkParentheses() error {
	var open []int
	for _, t := range s.tokens {
		switch {
		case t.Value == "(" && len(open) == maxNesting:
			return s.errorAt(t.From, "more than %d parentheses are open; name the inner parts with let", maxNesting)
		case t.Value == "(":
			open = append(open, t.From)
		case t.Value == ")" && len(open) == 0:
			return s.errorAt(t.From, "this ) has no (")
		case t.Value == ")":
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return s.errorAt(open[len(open)-1], "this ( is never closed")
	}
	return nil
}

func (s *source) parse() (ast.Node, error) {
	tree, err := parser.ParseWithConfig(string(s.plain), &conf.Config{})
	if err != nil {
		return nil, s.explain(err)
	}
	return tree.Node, nil
}

// explain puts an error of the lexer or the parser in a formula's terms.
func (s *source) explain(err error) error {
	var e *file.Error
	switch {
	case !errors.As(err, &e):
		return err
	case strings.HasPrefix(e.Message, "bad number syntax"):
		return s.errorAt(e.From, missingOperator)
	case strings.HasSuffix(e.Message, "nesting depth"):
		return s.errorAt(e.From, "more than %d operations and lets are nested here; group them with parentheses", parser.MaxNesting)
	case strings.HasPrefix(e.Message, "unexpected token EOF"):
		return s.errorAt(len(s.written), "the formula ends too early")
	case strings.HasPrefix(e.Message, "unexpected token"):
		return s.errorAt(e.From, "unexpected %q", string(s.written[e.From:e.To]))
	}
	return s.errorAt(e.From, "%s", e.Message)
}

func (s *source) unsupported(at int, symbol string) error {
	if way, ok := advice[symbol]; ok {
		return s.errorAt(at, "a formula cannot contain %q; %s", symbol, way)
	}
	return s.errorAt(at, "a formula cannot contain %q", symbol)
}

// errorAt shows the text around a position, with a caret under it.
func (s *source) errorAt(at int, format string, args ...any) error {
	const reach = 60
	at = min(at, len(s.written))
	before, after := string(s.written[max(0, at-reach):at]), string(s.written[at:min(len(s.written), at+reach)])
	if at > reach {
		before = "…" + before
	}
	if at+reach < len(s.written) {
		after += "…"
	}
	line := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, before+after)
	return refusal.Errorf("%s\n  %s\n  %*s^", fmt.Sprintf(format, args...), line, utf8.RuneCountInString(before), "")
}
