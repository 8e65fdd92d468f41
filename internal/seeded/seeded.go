// Package seeded makes the property tests of whoever imports it repeatable.
// RAPID_SEED=0 draws new cases instead.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
	}
}
