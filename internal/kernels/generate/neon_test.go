package main

import (
	"encoding/binary"
	"os"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

func TestEachEncodedWordIsTheInstructionBesideIt(t *testing.T) {
	encoded, count := regexp.MustCompile(`WORD \$(\w+) // (.*)`), 0
	for name := range files {
		text, err := os.ReadFile("../" + name + "_arm64.gen.s")
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range encoded.FindAllStringSubmatch(string(text), -1) {
			count++
			word, _ := strconv.ParseUint(match[1], 0, 32)
			in, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(word)))
			if got := arm64asm.GNUSyntax(in); err != nil || got != match[2] {
				t.Errorf("%s decodes as %q (%v)", match[0], got, err)
			}
		}
	}
	if count == 0 {
		t.Error("no word was found")
	}
}
