package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/muster-mr/muster/internal/storage"
)

// Folders hands out the scratch folders of one program.
type Folders struct {
	Store *storage.Client
	// Tag sets this run's folders apart from those of others with the same output.
	Tag   string
	given []storage.URL
}

// Beside names a new folder next to a path.
func (f *Folders) Beside(path string) (string, error) {
	u, err := f.Store.Resolve(path)
	if err != nil {
		return "", err
	}
	// The name is read back as an input pattern, so it takes nothing from the path's own.
	folder := u.Parent().Join(fmt.Sprintf("muster-tmp-%s-%d", f.Tag, len(f.given)+1))
	f.given = append(f.given, folder)
	return folder.String(), nil
}

// Remove deletes every folder that has been handed out.
func (f *Folders) Remove(ctx context.Context) (err error) {
	for _, folder := range f.given {
		err = errors.Join(err, f.Store.Remove(context.WithoutCancel(ctx), folder))
	}
	return err
}
