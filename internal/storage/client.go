package storage

import (
	"context"
	"fmt"
	"io"

	"github.com/muster-mr/muster/conf"
)

// Client is the [FileSystem] of all stores together. It costs nothing to make and needs no closing:
// a store is first contacted when it is used, and a process shares its connections.
type Client struct{}

// ForUser returns the client of whoever runs this process. It finds stores and credentials in the
// environment, in profile files and in properties, which may be nil.
func ForUser(conf.Properties) *Client { return &Client{} }

// ForJob returns the client that acts as a job's submitter. It reads nothing but the job's secrets.
func ForJob(map[string]string) *Client { return &Client{} }

// Secrets returns what [ForJob] needs to reach the stores that this client has used, and no others.
func (c *Client) Secrets() map[string]string { return nil }

// Resolve turns a path as typed into a URL. One without a scheme is local, unless Hadoop's
// fs.defaultFS names another store.
func (c *Client) Resolve(typed string) (URL, error) { return c.ResolveLocal(typed) }

// ResolveLocal is [Client.Resolve] for paths that are local unless they have a scheme, such as shipped files.
func (c *Client) ResolveLocal(typed string) (URL, error) {
	u, err := split(typed)
	if err != nil {
		return u, err
	}
	if u.Scheme == "" || u.IsLocal() {
		return localURL(u.Path)
	}
	return u.Join(""), nil
}

// Store returns the file system that holds u.
func (c *Client) Store(u URL) (FileSystem, error) {
	if u.IsLocal() {
		return local{}, nil
	}
	return nil, fmt.Errorf("%s: this build reaches only local files", u)
}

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
