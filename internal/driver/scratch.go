package driver

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/muster-mr/muster/internal/storage"
)

// Folders hands out the scratch folders of one program.
type Folders struct {
	Store *storage.Client
	// Tag sets this run's folders apart from those of others with the same output. Runs with one tag get the same folders.
	Tag   string
	given []storage.URL
}

// Beside names a new folder next to a path.
func (f *Folders) Beside(path string) (string, error) {
	u, err := f.Store.Resolve(path)
	if err != nil {
		return "", err
	}
	// Not a hidden name, which a later job would refuse to read.
	folder := u.Parent().Join(fmt.Sprintf("muster-tmp-%.8x-%d", sha256.Sum256([]byte(f.Tag+"\x00"+u.Name())), len(f.given)+1))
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
