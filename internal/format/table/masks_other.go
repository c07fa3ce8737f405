//go:build !amd64

package table

func findMasks(found []masks, text []byte, separator byte) (isASCII bool) {
	return findMasksPortably(found, text, separator)
}

func (x *index) locate(found []masks, at int32) { x.locatePortably(found, at) }
