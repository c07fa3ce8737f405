//go:build amd64 || arm64

package sortbuf

import "unsafe"

// prefetch starts to load the cache lines at two addresses, which need not be valid. Unlike a load it does not hold up
// the instructions behind it, so the misses pass while other work is done. Go offers that only in assembly.
//
//go:noescape
func prefetch(a, b unsafe.Pointer)
