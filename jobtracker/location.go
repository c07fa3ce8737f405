package jobtracker

import (
	"fmt"

	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker/shelf"
)

// Shelf returns the folder that holds the blobs and the history.
func (o *Options) Shelf() (*shelf.Shelf, error) {
	failover := &o.Settings.Failover
	if o.Embedded || !failover.On() {
		return shelf.Local(o.Dir), nil
	}
	files := storage.ForUser(o.Settings.Properties)
	dir, err := files.ResolveLocal(failover.Shared)
	if err != nil {
		return nil, fmt.Errorf("failover.shared: %w", err)
	}
	return shelf.New(files, dir), nil
}
