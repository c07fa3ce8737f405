package parquet

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/parquet-go/bitpack"

	"github.com/muster-mr/muster/internal/format/lines"
)

const (
	maxFooterBytes     = 128 << 20
	maxPageHeaderBytes = 16 << 20
	// maxListItems bounds the columns of a file, and its row groups.
	maxListItems = 1 << 20
	// maxDepth bounds the nesting of a schema, in which a list or a map takes two levels.
	maxDepth = 100
	// maxPageMemory bounds the pages and dictionaries that are open at once: one of each for every wanted column.
	maxPageMemory = 1 << 30
)

// ErrDamaged is matched by the error for a file that contradicts itself or the format.
var ErrDamaged = errors.New("the Parquet file is damaged")

// damaged never wraps its cause, since one that matched [io.EOF] would pass for the end of the rows.
func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

var errShortPage = damaged("a page has fewer values than it says")

func tooLong(limit int) error {
	return fmt.Errorf("a row has more than %d bytes: %w", limit, lines.ErrTooLong)
}

// budget is the memory that a reader's pages may take.
type budget struct{ limit, used int64 }

func (b *budget) take(bytes int64) error {
	if bytes > b.limit-b.used {
		return fmt.Errorf("its pages need more than %s of memory at once: read fewer columns, or write the file with smaller pages or row groups",
			humanize.IBytes(uint64(b.limit)))
	}
	b.used += bytes
	return nil
}

// resize gives a buffer n items of itemBytes each, whose content is undefined. It leaves the room after them that
// unpacking bits may read.
func resize[T any](b *budget, buffer *[]T, n, itemBytes int64) error {
	if need := n + bitpack.PaddingInt64; need > int64(cap(*buffer)) {
		need += min(need/8, 1<<16) // The next page may be a little larger.
		if err := b.take((need - int64(cap(*buffer))) * itemBytes); err != nil {
			return err
		}
		*buffer = make([]T, need)
	}
	*buffer = (*buffer)[:n]
	return nil
}
