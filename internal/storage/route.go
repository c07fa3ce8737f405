package storage

import (
	"context"
	"fmt"
	"io"
)

// Stat implements [FileSystem].
func (c *Client) Stat(ctx context.Context, u URL) (Info, error) {
	store, err := c.Store(u)
	if err != nil {
		return Info{}, err
	}
	return store.Stat(ctx, u)
}

// List implements [FileSystem].
func (c *Client) List(ctx context.Context, dir URL) ([]Info, error) {
	store, err := c.Store(dir)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, dir)
}

// Open implements [FileSystem].
func (c *Client) Open(ctx context.Context, u URL, start, length int64) (io.ReadCloser, Info, error) {
	store, err := c.Store(u)
	if err != nil {
		return nil, Info{}, err
	}
	return store.Open(ctx, u, start, length)
}

// Create implements [FileSystem].
func (c *Client) Create(ctx context.Context, u URL) (Writer, error) {
	store, err := c.Store(u)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, u)
}

// Mkdir implements [FileSystem].
func (c *Client) Mkdir(ctx context.Context, dir URL) error {
	store, err := c.Store(dir)
	if err != nil {
		return err
	}
	return store.Mkdir(ctx, dir)
}

// Remove implements [FileSystem].
func (c *Client) Remove(ctx context.Context, u URL) error {
	if u.IsRoot() {
		return fmt.Errorf("%s is the root of its store, which is never removed", u.Display())
	}
	store, err := c.Store(u)
	if err != nil {
		return err
	}
	return store.Remove(ctx, u)
}

// Rename implements [FileSystem].
func (c *Client) Rename(ctx context.Context, from, to URL) error {
	if !from.SameStore(to) {
		return fmt.Errorf("%s and %s are in different stores: copy instead", from.Display(), to.Display())
	}
	if rest, inside := to.Below(from); inside && rest != "" {
		return fmt.Errorf("%s cannot move into itself", from.Display())
	}
	store, err := c.Store(from)
	if err != nil {
		return err
	}
	return store.Rename(ctx, from, to)
}

// Blocks implements [FileSystem].
func (c *Client) Blocks(ctx context.Context, file Info) ([]Block, error) {
	store, err := c.Store(file.URL)
	if err != nil {
		return nil, err
	}
	return store.Blocks(ctx, file)
}
