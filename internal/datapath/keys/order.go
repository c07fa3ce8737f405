package keys

import (
	"bytes"
	"encoding/binary"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/keyspec"
)

// order is Hadoop's KeyFieldBasedComparator as an encoding: a key is parsed once, into a sort key
// whose plain byte order is the comparator's order.
//
// A sort key is one self-delimiting part for each spec, then the key itself, so keys that tie stay
// distinct and equal keys stay adjacent. Inverting the bytes of a part reverses its order.
type order struct {
	specs     []keyspec.Spec
	separator []byte
}

// The bytes that structure a part. All others in its body are larger.
const (
	missing = 0 // the whole part of a field that the key lacks
	end     = 1
	escape  = 2 // precedes a text byte that is one of these three, raised by 3
)

// The first byte of a number is zero, or above it by one more than the count of digits before the point.
// A negative number is its magnitude inverted.
const (
	zero = 0x80
	huge = 0xfe // the count follows in four bytes
)

// NewOrder returns the job's order, or nil if keys are sorted as they are.
func NewOrder(p conf.Properties) record.Order {
	specs := conf.ComparatorOptions.Get(p)
	if conf.KeyComparator.Get(p) != conf.KeyFieldComparator || len(specs) == 0 {
		return nil
	}
	o := &order{specs, []byte(conf.KeyFieldSeparator.Get(p))}
	return o.encode
}

func (o *order) encode(dst, key []byte) []byte {
	for i := range o.specs {
		spec, start := &o.specs[i], len(dst)
		switch field, present := selected(key, o.separator, spec); {
		case !present:
			dst = append(dst, missing)
		case spec.Numeric:
			dst = appendNumber(dst, field)
		default:
			dst = appendText(dst, field)
		}
		if spec.Reverse {
			invert(dst[start:])
		}
	}
	return append(dst, key...)
}

func appendText(dst, text []byte) []byte {
	clean := 0
	for i, c := range text {
		if c <= escape {
			dst = append(append(dst, text[clean:i]...), escape, c+3)
			clean = i + 1
		}
	}
	return append(append(dst, text[clean:]...), end)
}

// appendNumber encodes the leading -?digits[.digits] of text, at any length. Text without one is zero.
func appendNumber(dst, text []byte) []byte {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	whole := digits(text)
	var fraction []byte
	if len(text) > len(whole) && text[len(whole)] == '.' {
		fraction = bytes.TrimRight(digits(text[len(whole)+1:]), "0")
	}
	if whole = bytes.TrimLeft(whole, "0"); len(whole)+len(fraction) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	if first := zero + 1 + len(whole); first < huge {
		dst = append(dst, byte(first))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, huge), uint32(len(whole)))
	}
	dst = append(appendPairs(appendPairs(dst, whole), fraction), end)
	if negative {
		invert(dst[start:])
	}
	return dst
}

func digits(text []byte) []byte {
	for i, c := range text {
		if c-'0' > 9 {
			return text[:i]
		}
	}
	return text
}

// appendPairs packs two digits to a byte, so that more of a number falls within the prefix that the sorter indexes.
func appendPairs(dst, digits []byte) []byte {
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, end+1+(digits[0]-'0')*10+digits[1]-'0')
	}
	if len(digits) == 1 {
		dst = append(dst, end+1+(digits[0]-'0')*10)
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}
