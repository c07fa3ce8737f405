package storage

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"time"
)

// MoveToTrash moves a file or folder to the user's trash, as Hadoop's own rm would, and returns its new
// place. It reports false, and does nothing, if the store keeps no trash or u lies in it already.
func (c *Client) MoveToTrash(ctx context.Context, u URL) (URL, bool, error) {
	store, err := c.Store(u)
	h, ok := store.(*hdfsStore)
	if !ok {
		return URL{}, false, err
	}
	defaults, err := h.serverDefaults(ctx)
	if err != nil || !h.Trash && defaults.GetTrashInterval() == 0 {
		return URL{}, false, err
	}
	trash := u.root().Join("user/" + h.User + "/.Trash")
	if _, inside := u.Below(trash); inside {
		return URL{}, false, nil
	}
	if _, holds := trash.Below(u); holds {
		return URL{}, false, errors.New("it holds the trash: add -skipTrash to delete it for good")
	}
	target := trash.Join("Current" + u.Path)
	if err := h.mkdirs(ctx, target.Parent(), 0o700, true); err != nil {
		return URL{}, false, err
	}
	err = h.Rename(ctx, u, target)
	if errors.Is(err, fs.ErrExist) {
		target.Path += strconv.FormatInt(time.Now().UnixMilli(), 10)
		err = h.Rename(ctx, u, target)
	}
	return target, true, err
}
