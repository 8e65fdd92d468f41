package slurm

import (
	"context"
	"os/exec"
	"regexp"
	"strconv"
)

// defaultArraySize is Slurm's own default for MaxArraySize.
const defaultArraySize = 1001

var arrayLimits = regexp.MustCompile(`(?m)(?:^MaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)`)

// arrayLimit asks the cluster how many elements an array may have. It is 0 where
// arrays are turned off. If there is no answer, sbatch will have the last word.
func arrayLimit(ctx context.Context) int {
	config, _ := exec.CommandContext(ctx, "scontrol", "show", "config").Output()
	limit := -1
	for _, match := range arrayLimits.FindAllSubmatch(config, -1) {
		if n, err := strconv.Atoi(string(match[1])); err == nil && (limit < 0 || n < limit) {
			limit = n
		}
	}
	if limit < 0 {
		return defaultArraySize
	}
	return limit
}
