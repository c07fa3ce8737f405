package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/muster-mr/muster/internal/storage"
)

// A job that replaces an earlier output has one more folder in its staging folder:
//
//	swap/new.RANDOM/    what was ready/, under a name that only one commit knows
//	swap/old/           the earlier output, where the store cannot exchange two folders
//
// A second exchange would undo the first. So a commit exchanges only a name of its own, and takes that name away from
// any commit before it by renaming it. It then looks for the job's mark, to learn which of the two outputs it holds.
//
// Without an exchange there is a moment at which the output's name is free. A commit that is repeated goes on from
// there, and an abort puts the earlier output back. It first renames swap/, so that no commit can act any more.
const (
	swapName          = "swap"
	withdrawnSwapName = "withdrawn-swap"
	newPrefix         = "new."
	oldName           = "old"
)

// exchange is a variable so that tests can take it away.
var exchange = storage.Exchange

func isNew(entry storage.Info) bool { return strings.HasPrefix(entry.URL.Name(), newPrefix) }

// takenBefore returns the folder that an earlier commit has made of ready/, if there is one.
func (f *folderCommitter) takenBefore(ctx context.Context) (_ storage.URL, found bool, _ error) {
	entries, err := f.store.List(ctx, f.staging.Join(swapName))
	if i := slices.IndexFunc(entries, isNew); i >= 0 {
		return entries[i].URL, true, nil
	}
	return storage.URL{}, false, err
}

// replace publishes a folder that is whole, in the place of the earlier output if there is one.
func (f *folderCommitter) replace(ctx context.Context, whole storage.URL) error {
	swap := f.staging.Join(swapName)
	own := swap.Join(newPrefix + rand.Text())
	if err := f.store.Rename(ctx, whole, own); err != nil {
		return err
	}
	if _, err := f.store.Stat(ctx, own.Join(f.jobMark().Name)); err != nil {
		return err
	}
	if err := f.store.Rename(ctx, own, f.output); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := f.replaceable(ctx, f.store); err != nil {
		return err
	}
	if err := exchange(own, f.output); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	err := f.store.Rename(ctx, f.output, swap.Join(oldName))
	if err == nil {
		err = f.store.Rename(ctx, own, f.output)
	}
	if errors.Is(err, fs.ErrExist) {
		return f.errAppeared()
	}
	return err
}

// restore puts the earlier output back, if a commit has set it aside and published nothing.
func (f *folderCommitter) restore(ctx context.Context) error {
	swap := f.staging.Join(withdrawnSwapName)
	if err := f.withdraw(ctx, swapName, withdrawnSwapName); err != nil {
		return err
	}
	entries, err := f.store.List(ctx, swap)
	if err == nil && slices.ContainsFunc(entries, isNew) {
		err = f.store.Rename(ctx, swap.Join(oldName), f.output)
	}
	if errors.Is(err, fs.ErrExist) { // Something else has taken its name.
		err = f.store.Rename(ctx, swap.Join(oldName), f.output.Parent().Join(f.output.Name()+".before-"+f.nonce))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
