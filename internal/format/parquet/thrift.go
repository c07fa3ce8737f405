package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift reads a structure from the start of data, and returns its length. Its strings share data's memory.
func decodeThrift(data []byte, into any) (int, error) {
	r := &boundedThrift{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data).(thriftReader), open: []int32{1}}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

type thriftReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// boundedThrift limits nesting and the length of lists. The library would follow any nesting until the stack overflows.
type boundedThrift struct {
	thriftReader
	// open holds, for each level of nesting, how many structures have yet to end there.
	open []int32
}

var errThriftShape = errors.New("it is nested in a way that Parquet does not use")

// maxThriftDepth is twice what the format uses.
const maxThriftDepth = 16

func (r *boundedThrift) enter(kind thrift.Type, count int32) error {
	if kind == thrift.STRUCT && count > 0 {
		r.open = append(r.open, count)
	}
	if len(r.open) > maxThriftDepth || kind == thrift.SET || kind == thrift.MAP {
		return errThriftShape
	}
	return nil
}

func (r *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	if err != nil {
		return field, err
	}
	if last := len(r.open) - 1; field.Type == thrift.STOP && last >= 0 {
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return field, r.enter(field.Type, 1)
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	switch {
	case err != nil:
		return list, err
	case list.Type == thrift.LIST:
		return list, errThriftShape
	case list.Size > maxListItems:
		return list, fmt.Errorf("it lists %d items, and the limit is %d", list.Size, maxListItems)
	}
	return list, r.enter(list.Type, list.Size)
}
