package fscmd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/internal/storage"
)

// shell is one run of a file command. As in Hadoop, a path that fails does not stop the others.
type shell struct {
	ctx   context.Context
	store *storage.Client
	// name is the command as it was typed, without its dash.
	name  string
	flags map[string]bool
	args  []string
	json  bool
	// timestamp is the value of touch's -t.
	timestamp string
	// usageErr is set by a command that finds an operand malformed.
	usageErr error
	owners   owners

	in         io.Reader
	out        *bufio.Writer
	onTerminal bool

	mu     sync.Mutex // guards what follows, which parallel copies share
	errOut io.Writer
	failed bool
}

// item is a file or folder. asTyped writes its URL, or one below it, in the form that the user typed.
type item struct {
	storage.Info
	asTyped func(storage.URL) string
}

func (i item) String() string { return i.asTyped(i.URL) }

// fail reports an error about a path in Hadoop's words, which mrjob and many scripts look for.
func (s *shell) fail(path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = true
	if s.ctx.Err() == nil {
		fmt.Fprintln(s.errOut, cmdutil.Line(fmt.Sprintf("%s: `%s': %s", s.name, path, reason(err))))
	}
}

// warn reports something that fails no path.
func (s *shell) warn(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(s.errOut, cmdutil.Line(s.name+": "+text))
}

// check returns true if err is nil. Otherwise it reports err.
func (s *shell) check(path string, err error) bool {
	if err != nil {
		s.fail(path, err)
	}
	return err == nil
}

func reason(err error) string {
	cause := err
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // an error that wraps one has more to say
		cause = pathErr.Err
	}
	_, plain := errors.AsType[syscall.Errno](cause)
	for _, known := range []struct {
		err  error
		text string
	}{
		{syscall.ENOTEMPTY, "Directory is not empty"}, // It matches fs.ErrExist too.
		{fs.ErrNotExist, "No such file or directory"}, {fs.ErrExist, "File exists"}, {fs.ErrPermission, "Permission denied"},
		{syscall.EISDIR, "Is a directory"}, {syscall.ENOTDIR, "Is not a directory"},
	} {
		if errors.Is(cause, known.err) && (plain || errors.Unwrap(cause) == nil) {
			return known.text
		} else if errors.Is(cause, known.err) {
			return known.text + ": " + cause.Error()
		}
	}
	return cause.Error()
}

// show returns a path for the output: escaped on a terminal, and exact for a program.
func (s *shell) show(path string) string {
	if s.onTerminal {
		return cmdutil.Line(path)
	}
	return path
}

// expand returns what a path or glob stands for. With local, a path without a scheme is on this host.
func (s *shell) expand(typed string, local bool) ([]item, error) {
	glob := s.store.Glob
	if local {
		glob = s.store.GlobLocal
	}
	infos, err := glob(s.ctx, typed)
	if err != nil {
		return nil, err
	}
	items, asTyped := make([]item, len(infos)), s.store.AsTyped(typed)
	for i, info := range infos {
		items[i] = item{info, asTyped}
	}
	return items, nil
}

// expandAll reports the paths that stand for nothing, and returns what the others stand for.
func (s *shell) expandAll(paths []string, local bool) (all []item) {
	for _, typed := range paths {
		items, err := s.expand(typed, local)
		if s.check(typed, err) {
			all = append(all, items...)
		}
	}
	return all
}

// operands expands the command's paths, which default to the working folder.
func (s *shell) operands() []item {
	if len(s.args) == 0 {
		return s.expandAll([]string{"."}, false)
	}
	return s.expandAll(s.args, false)
}

// walk visits an item and all below it.
func (s *shell) walk(top item, visit func(item)) {
	visit(top)
	if top.IsDir() {
		s.check(top.String(), storage.Walk(s.ctx, s.store, top.URL, func(info storage.Info) error {
			visit(item{info, top.asTyped})
			return nil
		}))
	}
}

// destination is where put, get, cp and mv send their sources.
type destination struct {
	item
	// into means that it is a folder, in which sources keep their names.
	into bool
}

func (d destination) of(source item) storage.URL {
	if d.into && !source.URL.IsRoot() {
		return d.URL.Join(source.URL.Name())
	}
	return d.URL
}

// destination resolves the last operand. A trailing slash says that it is a folder, even a new one.
func (s *shell) destination(typed string, resolve func(string) (storage.URL, error), sources int) (destination, bool) {
	u, err := resolve(typed)
	if !s.check(typed, err) {
		return destination{}, false
	}
	info, err := s.store.Stat(s.ctx, u)
	folder := strings.HasSuffix(typed, "/")
	switch {
	case errors.Is(err, fs.ErrNotExist) && (sources <= 1 || folder):
		info, err = storage.Info{URL: u}, nil
	case err == nil && !info.IsDir() && (sources > 1 || folder):
		err = syscall.ENOTDIR
	}
	return destination{item{info, s.store.AsTyped(typed)}, info.IsDir() || folder}, s.check(typed, err)
}
