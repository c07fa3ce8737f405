//go:build !linux

package pipe

import "os"

// widen does nothing: only Linux can enlarge a pipe.
func widen(*os.File) {}
