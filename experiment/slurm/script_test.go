//go:build unix

package slurm

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScriptPassesAnyTextAndConfinesTheJob(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$`()#;*%!\r\né"))).Draw(t, "word")
		text := script("/", []string{"/bin/sh", "-c", `printf '%s|' "$GOMAXPROCS" "${CUDA_VISIBLE_DEVICES-all}" "$@"`, "sh", word}, []string{"a", "b", "c", "d", "e"}, 3)
		element := exec.Command("/bin/sh")
		element.Stdin, element.Env = strings.NewReader(text), []string{"SLURM_ARRAY_TASK_ID=1", "SLURM_CPUS_ON_NODE=6"}
		if got, err := element.Output(); err != nil || string(got) != "6||"+word+"|b|e|" {
			t.Fatalf("got %q, %v", got, err)
		}
		if strings.Contains(text, "\n#") || strings.Contains(text, "\r\n") {
			t.Fatalf("sbatch would misread %q", text)
		}
	})
}
