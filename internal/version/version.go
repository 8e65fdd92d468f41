// Package version names the build of evalgpu that is running.
package version

import "runtime/debug"

const module = "github.com/evalgpu/evalgpu"

// String returns the version that Go recorded for this module, whether it is the
// program or one of the program's dependencies.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
