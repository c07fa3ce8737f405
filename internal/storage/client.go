package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/muster-mr/muster/conf"
)

// Client is the [FileSystem] of all stores together. It costs nothing to make and needs no closing:
// a store is first contacted when it is used, and a process shares its connections.
type Client struct {
	// settings returns Hadoop's configuration, overridden by the user's properties. It is nil for a job's client.
	settings func() (conf.Properties, error)

	mu sync.Mutex
	// secrets holds, for each store's root, the access that its [connection] began with.
	secrets map[string]string
}

// accessVersion numbers the form of a store's entry in a job's secrets.
const accessVersion = 1

// ForUser returns the client of whoever runs this process. It finds stores and credentials in the
// environment, in profile files and in properties, which may be nil.
func ForUser(properties conf.Properties) *Client {
	properties = maps.Clone(properties)
	return &Client{
		settings: sync.OnceValues(func() (conf.Properties, error) { return overHadoopConf(properties) }),
		secrets:  map[string]string{},
	}
}

// ForJob returns the client that acts as a job's submitter. It reads nothing but the job's secrets.
func ForJob(secrets map[string]string) *Client { return &Client{secrets: secrets} }

// Secrets returns what [ForJob] needs to reach the stores that this client has used, and no others.
func (c *Client) Secrets() map[string]string {
	c.mu.Lock()
	secrets := maps.Clone(c.secrets)
	c.mu.Unlock()
	for root, first := range secrets {
		secrets[root] = string(connectionTo(root, first).latest())
	}
	return secrets
}

// Resolve turns a path as typed into a URL. One without a scheme is local, unless Hadoop's
// fs.defaultFS names another store; there a relative path starts at /user/NAME.
func (c *Client) Resolve(typed string) (URL, error) {
	u, err := split(typed)
	if err != nil || u.Scheme != "" {
		return c.ResolveLocal(typed)
	}
	root, err := c.defaultStore()
	switch {
	case err != nil:
		return URL{}, err
	case root.IsLocal():
		return localURL(u.Path)
	case path.IsAbs(u.Path):
		return root.Join(u.Path), nil
	}
	user, err := hadoopUser()
	return root.Join(path.Join("user", user, u.Path)), err
}

// ResolveLocal is [Client.Resolve] for paths that are local unless they have a scheme, such as shipped files.
func (c *Client) ResolveLocal(typed string) (URL, error) {
	u, err := split(typed)
	switch {
	case err != nil:
		return u, err
	case u.Scheme == "" || u.IsLocal():
		return localURL(u.Path)
	case u.Host != "":
		return u.Join(""), nil
	}
	root, err := c.defaultStore()
	if err == nil && root.Scheme != SchemeHDFS {
		err = fmt.Errorf("%s names no NameNode: set HADOOP_CONF_DIR or write hdfs://HOST:PORT/PATH"+
			" (without HDFS, give mrjob's --hadoop-tmp-dir and --output-dir as file:///FOLDER: it takes a plain path for one on HDFS)", typed)
	}
	return root.Join(u.Path), err
}

// AsTyped returns a function that spells URLs the way that typed does: with its scheme and host, or
// without them, or relative to the working folder.
func (c *Client) AsTyped(typed string) func(URL) string {
	origin, rest := cutOrigin(typed)
	if origin != "" || path.IsAbs(rest) {
		return func(u URL) string { return origin + u.Path }
	}
	base := "."
	for rest = path.Clean(rest) + "/"; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
		base = path.Join(base, "..")
	}
	dir, _ := c.Resolve(base)
	return func(u URL) string {
		if name, ok := u.Below(dir); ok {
			return path.Join(base, name)
		}
		return u.Display()
	}
}

func (c *Client) defaultStore() (URL, error) {
	if c.settings == nil {
		return URL{Scheme: SchemeFile, Path: "/"}, nil
	}
	settings, err := c.settings()
	if err != nil {
		return URL{}, err
	}
	return defaultStore(settings)
}

// Store returns the file system that holds u.
func (c *Client) Store(u URL) (FileSystem, error) {
	if u.IsLocal() {
		return local{}, nil
	}
	root := u.root()
	conn, err := c.connection(root)
	if err != nil {
		return nil, err
	}
	conn.connecting.Lock()
	defer conn.connecting.Unlock()
	if conn.store == nil {
		store, err := connect(root, conn.latest)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
		conn.store = store
	}
	return conn.store, nil
}

// connection returns the connection to a store. A user's client works out the access at the first call.
func (c *Client) connection(root URL) (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if access, ok := c.secrets[root.String()]; ok {
		return connectionTo(root.String(), access), nil
	}
	access, err := c.findAccess(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	c.secrets[root.String()] = string(access)
	conn := connectionTo(root.String(), string(access))
	conn.renewWith(func() ([]byte, error) { return c.findAccess(root) })
	return conn, nil
}

// findAccess returns the JSON that says how the user reaches a store now.
func (c *Client) findAccess(root URL) ([]byte, error) {
	if c.settings == nil {
		return nil, errors.New("the job was submitted without access to this store")
	}
	settings, err := c.settings()
	if err != nil {
		return nil, err
	}
	var access any
	if root.isS3() {
		access, err = findS3(settings, root.Host)
	} else {
		access, err = findHDFS(settings, root.Host)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(access)
}

func connect(root URL, latest func() []byte) (FileSystem, error) {
	access := latest()
	var form struct{ Version int }
	if json.Unmarshal(access, &form) != nil || form.Version != accessVersion && form.Version != protectedVersion {
		return nil, errors.New("the job's credentials come from a newer Muster: upgrade this tracker")
	}
	if root.isS3() {
		return connectS3(latest)
	}
	return connectHDFS(access)
}
