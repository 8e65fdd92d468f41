package main

import "testing"

func TestMessagesInPythonsSpelling(t *testing.T) {
	s := speller{rootCommand(), []string{"eval", "--samples=5", "--target-program=solve --seed 3"}}
	for message, want := range map[string]string{
		"give `N: 16, L: 8`, or `Sizes: {250,1000}`":               "give N=16, L=8, or sizes=[250, 1000]",
		"try `Method: Smooth` or `WordBits: NoWordLimit`":          `try method="smooth" or word_bits=0`,
		"`On: \"[0,1]^2\"`, `Strict: true`, `From`":                `on="[0,1]^2", strict=True, from_=`,
		"x on /tmp/a/.0123456789abcdef.npy: see 'evalgpu devices'": "x on <array>: see evalgpu.devices()",
		"give it again with `Function`":                            "give it again with target=",
		"--samples needs -o, and not --prove=false":                "samples= needs out=, and not prove=False",
		`invalid argument "--x" for "-N, --N" flag`:                `invalid argument "--x" for N= flag`,
		`the program solve --seed 3 read "a --time"`:               `the program solve --seed 3 read "a --time"`,
		"x--time and x-L are formulas, --array no flag":            "x--time and x-L are formulas, --array no flag",
	} {
		if got := s.respellForPython(message); got != want {
			t.Errorf("%s became %s, and should be %s", message, got, want)
		}
	}
}
