//go:build acceptance

package interval

func init() { *samples = 50_000 }
