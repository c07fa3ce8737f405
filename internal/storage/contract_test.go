package storage_test

import (
	"testing"

	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
)

func TestLocalContract(t *testing.T) {
	storagetest.Contract(t, storage.ForUser(nil), storage.URL{Scheme: storage.SchemeFile, Path: t.TempDir()})
}
