package table

import "golang.org/x/sys/cpu"

func isFast() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT }

// findMasks is [findMasksPortably], but faster.
func findMasks(found []masks, text []byte, separator byte) (isASCII bool) {
	if !isFast() {
		return findMasksPortably(found, text, separator)
	}
	return findMasksAVX2(text[:len(found)*blockSize], &found[0], uint32(separator)|'"'<<8|'\n'<<16|'\r'<<24)
}

// findMasksAVX2 looks for the four bytes of wanted in text, which is one whole block or more.
//
//go:noescape
func findMasksAVX2(text []byte, found *masks, wanted uint32) (isASCII bool)

// locate is [index.locatePortably], but faster.
func (x *index) locate(found []masks, at int32) {
	if !isFast() {
		x.locatePortably(found, at)
		return
	}
	x.lastEnd, x.rowCount = locateBMI(found, &x.ends[0], &x.rows[0], x.lastEnd, x.rowCount, at)
}

// locateBMI takes one block or more. It writes up to eight entries too many to ends, and two to rows.
//
//go:noescape
func locateBMI(found []masks, ends *int32, rows *uint16, lastEnd, rowCount int, at int32) (newLastEnd, newRowCount int)
