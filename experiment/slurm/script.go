package slurm

import (
	"fmt"
	"strings"
)

// Slurm does not bind a job to its CPUs or hide other jobs' GPUs on every cluster,
// so the script does.
const preamble = `#!/bin/sh
set -eu
export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}"
export CUDA_VISIBLE_DEVICES="${CUDA_VISIBLE_DEVICES:-}"
`

// script deals the tasks out to the array's elements in turn.
func script(workDir string, command, names []string, elements int) string {
	var b strings.Builder
	b.WriteString(preamble)
	b.WriteString("case \"${SLURM_ARRAY_TASK_ID:-0}\" in\n")
	for element := range elements {
		var share []string
		for i := element; i < len(names); i += elements {
			share = append(share, names[i])
		}
		fmt.Fprintf(&b, "  %d) set -- %s ;;\n", element, quote(share...))
	}
	fmt.Fprintf(&b, "  *) exit 1 ;;\nesac\ncd %s\nexec %s \"$@\"\n", quote(workDir), quote(command...))
	return b.String()
}

// sbatch reads the script too: it takes options from lines that start with #, and
// rejects CR LF. An empty string after each line break prevents both.
var quoter = strings.NewReplacer(`'`, `'\''`, "\n", "\n''", "\r", "\r''")

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + quoter.Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}

// logPattern names the elements' logs in sbatch's language, where % starts a
// placeholder, and a backslash anywhere turns all placeholders off.
func logPattern(dir string) string {
	if strings.Contains(dir, `\`) {
		return strings.ReplaceAll(dir, `\`, `\\`) + "/jobs.log"
	}
	return strings.ReplaceAll(dir, "%", "%%") + "/%A_%a.log"
}
