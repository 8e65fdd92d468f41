// Package typeset writes a formula's source as mathematics, in plain Unicode text.
package typeset

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/evalgpu/evalgpu/formula"
)

// Formula typesets a target. Text that is no formula, such as a program's command, stays as it is.
func Formula(source string) string {
	f, err := formula.Parse(source)
	if err != nil {
		return source
	}
	if f.Box() != nil { // a test function's name
		name, n, counted := strings.Cut(strings.TrimSpace(source), ":")
		name = strings.ToUpper(name[:1]) + strings.Replace(name[1:], "-", " ", 1) + " function"
		if counted {
			return name + " (" + n + ")"
		}
		return name
	}
	return expression(parse(source))
}

var bracketed = regexp.MustCompile(`^[(\[].*,.*[)\]](\^\d+)?$`)

// Set typesets a box or a parametric set. A name or a path stays as it is.
func Set(source string) string {
	if !bracketed.MatchString(source) {
		return source
	}
	return Condition(times.ReplaceAllString(source, "$1 × ["))
}

var times = regexp.MustCompile(`(\]|\d)\s*[x×]\s*\[`)

// Condition typesets any text in the formulas' syntax.
func Condition(source string) string { return expression(parse(source)) }

// A node is a token, or brackets around other nodes.
type node struct {
	text, closing string
	inner         []node
}

var token = regexp.MustCompile(`(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[\pL_][\pL\d_]*|\*\*|[<>=!]=|&&|\|\||\S`)

func parse(source string) []node {
	open := []node{{}}
	for _, text := range token.FindAllString(source, -1) {
		n := node{text: strings.ReplaceAll(text, "**", "^")}
		switch {
		case text == "(" || text == "[":
			open = append(open, n)
			continue
		case (text == ")" || text == "]") && len(open) > 1:
			n, open = open[len(open)-1], open[:len(open)-1]
			n.closing = text
		}
		open[len(open)-1].inner = append(open[len(open)-1].inner, n)
	}
	return open[0].inner
}

func index(nodes []node, text string) int {
	return slices.IndexFunc(nodes, func(n node) bool { return n.text == text })
}

// expression puts lets after their result, and a conditional into words.
func expression(nodes []node) string {
	var lets []string
	for end := index(nodes, ";"); end > 0; end = index(nodes, ";") {
		lets, nodes = append(lets, expression(nodes[1:end])), nodes[end+1:]
	}
	if lets != nil {
		return expression(nodes) + ", where " + strings.Join(lets, ", ")
	}
	if at := slices.IndexFunc(nodes, func(n node) bool { return n.text == "," || n.text == "=" }); at >= 0 {
		return expression(nodes[:at]) + signs[nodes[at].text] + expression(nodes[at+1:])
	}
	ask, otherwise := index(nodes, "?"), index(nodes, ":")
	if ask >= 0 && otherwise > ask && index(nodes[ask+1:otherwise], "?") < 0 {
		return terms(nodes[ask+1:otherwise]) + " if " + terms(nodes[:ask]) + ", else " + expression(nodes[otherwise+1:])
	}
	return terms(nodes)
}

var signs = map[string]string{
	"+": " + ", "-": " − ", "−": " − ", "*": "·", "×": " × ", ",": ", ", "=": " = ", "?": " ? ", ":": " : ", "pi": "π",
	"<": " < ", ">": " > ", "<=": " ≤ ", ">=": " ≥ ", "==": " = ", "!=": " ≠ ",
	"and": " and ", "&&": " and ", "or": " or ", "||": " or ", "not": "not ", "!": "not ",
}

var (
	number   = regexp.MustCompile(`^[\d.]+$`)
	symbol   = regexp.MustCompile(`^(pi|π|[a-df-z]|[xt]\d+)$`)
	indexed  = regexp.MustCompile(`^[xt]\d+$`)
	exponent = regexp.MustCompile(`^−?[\d./]+$`)
)

func terms(nodes []node) string {
	var b strings.Builder
	at := func(i int) node {
		if i < 0 || i >= len(nodes) {
			return node{}
		}
		return nodes[i]
	}
	for i := 0; i < len(nodes); i++ {
		n, before, next := nodes[i], at(i-1), at(i+1)
		switch {
		case n.closing != "":
			b.WriteString(n.text + expression(n.inner) + n.closing)
		case n.text == "abs":
			b.WriteString("|" + expression(next.inner) + "|")
			i++
		case n.text == "sqrt" && at(i+2).text != "^" && (len(next.inner) == 1 || len(next.inner) == 2 && next.inner[0].text == "abs"):
			b.WriteString("√" + expression(next.inner))
			i++
		case n.text == "sqrt":
			b.WriteString("√")
		case n.text == "^" && at(i+2).text != "^" && at(i-2).text != "^" && exponent.MatchString(bare(next)):
			b.WriteString(Raise(bare(next)))
			i++
		case n.text == "*" && adjoin(at(i-2), before, next):
		case (n.text == "-" || n.text == "−") && !before.isValue():
			b.WriteString("−")
		case indexed.MatchString(n.text):
			b.WriteString(n.text[:1] + translate(n.text[1:], digits, subscripts))
		case signs[n.text] != "":
			b.WriteString(signs[n.text])
		default:
			b.WriteString(n.text)
		}
	}
	return b.String()
}

// bare writes a node without its brackets.
func bare(n node) string {
	if n.closing == "" {
		return n.text
	}
	return expression(n.inner)
}

func (n node) isValue() bool {
	if n.closing != "" || n.text == "pi" {
		return true
	}
	return signs[n.text] == "" && strings.IndexFunc(n.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) >= 0
}

// adjoin reports whether a product needs no sign, as 2πx does, and 1/2·x does not.
func adjoin(earlier, left, right node) bool {
	if earlier.text == "/" || earlier.text == "^" {
		return false
	}
	return (number.MatchString(left.text) || symbol.MatchString(left.text)) && symbol.MatchString(right.text) ||
		number.MatchString(left.text) && right.text == "("
}
