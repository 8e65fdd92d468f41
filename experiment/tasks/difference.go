package tasks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// difference names the first field in which two values' JSON forms differ, or returns "".
func difference(name string, there, here any) string {
	a, _ := json.Marshal(there)
	b, _ := json.Marshal(here)
	if bytes.Equal(a, b) {
		return ""
	}
	if name == "digest" {
		return "the target's values or the set differ"
	}
	var fieldsA, fieldsB map[string]json.RawMessage
	if json.Unmarshal(a, &fieldsA) != nil || json.Unmarshal(b, &fieldsB) != nil {
		return fmt.Sprintf("%s is %s there and %s here", name, shown(a), shown(b))
	}
	keys := slices.Concat(slices.Sorted(maps.Keys(fieldsA)), slices.Sorted(maps.Keys(fieldsB)))
	// A hash differs whenever the target or the set does, and says less.
	hashes := []string{"digest", "fingerprint"}
	keys = append(slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(hashes, key) }), hashes...)
	for _, key := range keys {
		if why := difference(key, fieldsA[key], fieldsB[key]); why != "" {
			return why
		}
	}
	return name + " differs"
}

func shown(value []byte) string {
	if string(value) == "null" {
		return "not set"
	}
	return fmt.Sprintf("%.200s", value)
}
