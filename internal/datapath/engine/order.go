package engine

import (
	"bytes"
	"encoding/binary"

	"github.com/muster-mr/muster/internal/datapath/record"
)

// With a custom order, a record travels under the order's encoding of its key, so that everything
// between map and reduce sorts plain bytes. The key itself moves to the front of the value: a varint
// with its length, and then the key, unless the varint's low bit says that the encoding ends with it.

// wrapper turns records into that form. What it returns is valid until the next call.
type wrapper struct {
	order      record.Order
	key, value []byte
}

func (w *wrapper) wrap(key, value []byte) (sortKey, wrapped []byte) {
	w.key = w.order(w.key[:0], key)
	if bytes.HasSuffix(w.key, key) {
		w.value = binary.AppendUvarint(w.value[:0], uint64(len(key))<<1|1)
	} else {
		w.value = append(binary.AppendUvarint(w.value[:0], uint64(len(key))<<1), key...)
	}
	w.value = append(w.value, value...)
	return w.key, w.value
}

func unwrap(sortKey, wrapped []byte) (key, value []byte) {
	tag, n := binary.Uvarint(wrapped)
	length, rest := int(tag>>1), wrapped[n:]
	if tag&1 == 1 {
		return sortKey[len(sortKey)-length:], rest
	}
	return rest[:length], rest[length:]
}

// unwrapped is a source of records as they were emitted.
type unwrapped struct{ record.Source }

func (u unwrapped) Next() (key, value []byte, ok bool) {
	if key, value, ok = u.Source.Next(); ok {
		key, value = unwrap(key, value)
	}
	return key, value, ok
}
