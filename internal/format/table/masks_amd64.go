package table

import "golang.org/x/sys/cpu"

// findMasks is [findMasksPortably], but faster.
func findMasks(found []masks, text []byte, separator byte) (isASCII bool) {
	if !cpu.X86.HasAVX2 {
		return findMasksPortably(found, text, separator)
	}
	return findMasksAVX2(text[:len(found)*blockSize], &found[0], uint32(separator)|'"'<<8|'\n'<<16|'\r'<<24)
}

// findMasksAVX2 looks for the four bytes of wanted in text, which is one whole block or more.
//
//go:noescape
func findMasksAVX2(text []byte, found *masks, wanted uint32) (isASCII bool)
