package storage

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"
)

// The schemes that a [URL] may have.
const (
	SchemeFile = "file"
	SchemeHDFS = "hdfs"
	SchemeS3   = "s3"
	SchemeS3A  = "s3a"
)

// URL is the absolute place of a file or folder. As in Hadoop, nothing in it is escaped:
// spaces, accents and % stand for themselves.
type URL struct {
	Scheme string
	// Host is a NameNode, a name service or a bucket; empty for local files.
	Host string
	// Path starts with a slash and, unless it is the root, does not end with one.
	Path string
}

// Parse reads the [URL.String] form, as it is stored in a job. For what users type, see [Client.Resolve].
func Parse(text string) (URL, error) {
	u, err := split(text)
	if err == nil && (u.Scheme == "" || !path.IsAbs(u.Path)) {
		err = fmt.Errorf("%q is not an absolute URL", text)
	}
	return u, err
}

// String is Hadoop's spelling: file:/a/b, hdfs://host:8020/a/b, s3://bucket/a/b.
func (u URL) String() string {
	if u.IsLocal() {
		return "file:" + u.Path
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// Display is the spelling for messages: a plain path for a local file.
func (u URL) Display() string {
	if u.IsLocal() {
		return u.Path
	}
	return u.String()
}

// IsLocal reports whether Path names a file of this host.
func (u URL) IsLocal() bool { return u.Scheme == SchemeFile }

// IsRoot reports whether u is the top of its store.
func (u URL) IsRoot() bool { return u.Path == "/" }

// Name returns the last element of the path.
func (u URL) Name() string { return path.Base(u.Path) }

// Parent returns the folder that holds u; the root is its own parent.
func (u URL) Parent() URL { return URL{u.Scheme, u.Host, path.Dir(u.Path)} }

// Join returns the URL of a relative path below u.
func (u URL) Join(name string) URL { return URL{u.Scheme, u.Host, path.Join(u.Path, name)} }

// SameStore reports whether a rename can lead from u to other.
func (u URL) SameStore(other URL) bool {
	return u.Host == other.Host && (u.Scheme == other.Scheme || u.isS3() && other.isS3())
}

// Below returns the path of u relative to dir, if u is dir or lies inside it.
func (u URL) Below(dir URL) (string, bool) {
	if u.Path == dir.Path {
		return "", u.SameStore(dir)
	}
	rest, ok := strings.CutPrefix(u.Path, strings.TrimSuffix(dir.Path, "/")+"/")
	return rest, ok && u.SameStore(dir)
}

func (u URL) root() URL { return URL{u.Scheme, u.Host, "/"} }

func (u URL) isS3() bool { return u.Scheme == SchemeS3 || u.Scheme == SchemeS3A }

// cutOrigin separates "scheme:" or "scheme://host" from the path. A colon that no slash follows
// belongs to a file's name, except after "file".
func cutOrigin(text string) (origin, rest string) {
	scheme, rest, found := strings.Cut(text, ":")
	letters := strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+") == ""
	switch {
	case !found || scheme == "" || !letters:
		return "", text
	case strings.HasPrefix(rest, "//"):
		host, _, _ := strings.Cut(rest[2:], "/")
		rest = rest[2+len(host):]
	case !strings.HasPrefix(rest, "/") && !strings.EqualFold(scheme, SchemeFile):
		return "", text
	}
	return text[:len(text)-len(rest)], rest
}

// split takes text apart. The scheme and host may be missing, and the path relative.
func split(text string) (URL, error) {
	if text == "" {
		return URL{}, errors.New("a path is empty")
	}
	origin, rest := cutOrigin(text)
	scheme, host, _ := strings.Cut(origin, ":")
	u := URL{strings.ToLower(scheme), strings.TrimPrefix(host, "//"), rest}
	if rest == "" && host != "" {
		u.Path = "/"
	}
	switch {
	case strings.Contains(u.Host, "@"):
		return URL{}, fmt.Errorf("a %s:// path holds a user or a key before its @: give credentials in the environment instead", u.Scheme)
	case u.IsLocal() && u.Host == "localhost":
		u.Host = ""
	case u.IsLocal() && u.Host != "":
		return URL{}, fmt.Errorf("%s names a host: write a local path with three slashes, as file:///%s%s", text, u.Host, rest)
	case u.isS3() && u.Host == "":
		return URL{}, fmt.Errorf("%s names no bucket: write %s://BUCKET/PATH", text, u.Scheme)
	case u.Scheme != "" && !u.IsLocal() && !u.isS3() && u.Scheme != SchemeHDFS:
		return URL{}, fmt.Errorf("%s: there is no %s: storage; use a local path, hdfs://, s3:// or s3a://", text, u.Scheme)
	}
	return u, nil
}

// localURL makes a local path absolute.
func localURL(name string) (URL, error) {
	root := URL{Scheme: SchemeFile, Path: "/"}
	if path.IsAbs(name) {
		return root.Join(name), nil
	}
	// The shell's spelling of the working folder is the one that other hosts are likeliest to share,
	// but ".." leads out of the real folder.
	getwd := os.Getwd
	if strings.HasPrefix(path.Clean(name), "..") {
		getwd = syscall.Getwd
	}
	dir, err := getwd()
	return root.Join(dir).Join(name), err
}
