//go:build !amd64 && !arm64

package sortbuf

import "unsafe"

func prefetch(_, _ unsafe.Pointer) {}
