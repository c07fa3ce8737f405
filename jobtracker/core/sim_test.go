package core_test

import "flag"

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the simulations")
	seedCount = flag.Int("seeds", 0, "how many seeds to run; 0 is the quick selection")
)
