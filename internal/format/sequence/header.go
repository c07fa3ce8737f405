package sequence

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/muster-mr/muster/internal/format/content"
)

const (
	// signature ends in the version that Hadoop has written since 0.12.
	signature = "SEQ\x06"
	syncBytes = 16
	// maxHeaderText bounds a class's name, and each name and value of the metadata.
	maxHeaderText = 16 << 20
)

// header is what the start of a file says about its records.
type header struct {
	key, value writable
	// codec is nil if nothing is compressed. Without blocks, it compresses each value by itself.
	codec     *content.Codec
	hasBlocks bool
	// mark is a sync mark: the length -1, and the file's own random bytes.
	mark []byte
}

func (h *header) read(in *input, rawBytes bool) (err error) {
	// After an error, these give empty values.
	var buffer bytes.Buffer
	fixed := func(length int64) string {
		if err == nil && length > maxHeaderText {
			err = damaged("its header holds a text of %d bytes", length)
		}
		if buffer.Reset(); err == nil {
			err = in.copy(&buffer, length)
		}
		return buffer.String()
	}
	text := func() string {
		var length int64
		if err == nil {
			length, err = readVarint(in)
		}
		return fixed(length)
	}
	if start := fixed(int64(len(signature))); err == nil && start != signature {
		return damaged("it starts with %q", start)
	}
	keyClass, valueClass, isCompressed := text(), text(), fixed(1) != "\x00"
	h.hasBlocks = fixed(1) != "\x00"
	var codecClass string
	if isCompressed || h.hasBlocks {
		codecClass = text()
	}
	var metadata int32
	if err == nil {
		metadata, err = in.int32()
	}
	for ; metadata > 0 && err == nil; metadata-- {
		_, _ = text(), text()
	}
	if h.mark = []byte("\xff\xff\xff\xff" + fixed(syncBytes)); err != nil {
		return err
	}
	if isCompressed || h.hasBlocks {
		if h.codec = content.CodecNamed(strings.TrimPrefix(codecClass, "org.apache.hadoop.io.compress.")); h.codec == nil {
			return fmt.Errorf("it is compressed with %.200q, which Muster cannot read: write it with another codec, such as Snappy", codecClass)
		}
	}
	if h.key, err = writableOf(keyClass, rawBytes); err != nil {
		return err
	}
	h.value, err = writableOf(valueClass, rawBytes)
	return err
}
