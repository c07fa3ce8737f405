package conf

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is probably a slip for, or nothing.
func Nearest(name string, candidates []string) (best string) {
	// Two edits in a short name make another word.
	least := min(2, len(name)/3) + 1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
