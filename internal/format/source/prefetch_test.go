package source_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// distantStore holds objects whose content is their name. It answers nothing until several requests wait at once.
type distantStore struct {
	storage.FileSystem
	crowd  chan struct{}
	mu     sync.Mutex
	asked  int
	closed chan struct{}
}

type closer struct {
	io.Reader
	closed chan<- struct{}
}

func (c closer) Close() error {
	c.closed <- struct{}{}
	return nil
}

func (s *distantStore) Open(_ context.Context, u storage.URL, _, _ int64) (io.ReadCloser, storage.Info, error) {
	s.mu.Lock()
	s.asked++
	if s.asked == 5 {
		close(s.crowd)
	}
	s.mu.Unlock()
	<-s.crowd
	return closer{strings.NewReader(u.Name()), s.closed}, storage.Info{Size: int64(len(u.Name())), Modified: time.Unix(0, 0)}, nil
}

func TestSmallObjectsAreRequestedTogetherReadInOrderAndAllClosed(t *testing.T) {
	const objects, wanted = 30, 25
	store := &distantStore{crowd: make(chan struct{}), closed: make(chan struct{}, objects)}
	var split job.Split
	var names, got []string
	for i := range objects {
		names = append(names, fmt.Sprintf("%03d", i))
		split.Pieces = append(split.Pieces, job.Piece{URL: job.Path("s3://bucket/" + names[i]), Length: 3, Size: 3})
	}
	r := format.Open(t.Context(), store, split, nil, format.ReadOptions{})
	for range wanted {
		record, _ := r.Next()
		got = append(got, string(record))
	}
	r.Close()
	if r.Err() != nil || !slices.Equal(got, names[:wanted]) {
		t.Fatalf("read %q, then %v", got, r.Err())
	}
	for range objects {
		<-store.closed
	}
}
