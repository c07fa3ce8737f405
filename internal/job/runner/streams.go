package runner

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"syscall"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/output"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/commit"
)

// Tasks may run twice and on other hosts, so they cannot share the command's streams. Stdin is saved to a scratch file
// before its job starts, and output for stdout is a scratch folder that is printed once its job has succeeded.

// checkAttached refuses the options with which a job may run, or be reused, without this command's streams.
func (o *Options) checkAttached() error {
	switch {
	case o.Detach:
		return refusef("--detach cannot go with - as the input or the output, because the command has to stay for its streams")
	case o.Key != "":
		return refusef("--key cannot go with - as the input or the output, because a retry could not compare the streams: use files")
	}
	return nil
}

// stdoutPlace returns a path beside which the scratch folders of a job that writes to stdout go.
func (r *Runner) stdoutPlace(p conf.Properties) (string, error) {
	switch {
	case r.Options.Stdout == nil:
		return "", refusef("--json and - as the output both want stdout: drop one of them")
	case len(conf.PartitionBy.Get(p)) > 0, conf.NamedOutputs.Get(p), conf.OutputFormat.Get(p) == conf.MultipleOutput:
		return "", refusef("stdout cannot hold the folders of --partition-by or of named outputs: name a folder as the output")
	case r.cluster.Embedded && r.openRecords():
		return storage.URL{Scheme: storage.SchemeFile, Path: r.records.Name()}.Join("stdout").String(), r.Options.checkAttached()
	}
	return "stdout", r.Options.checkAttached()
}

func (c *programCalls) Stdin(beside string) (string, error) {
	if c.stdin != "" {
		return c.stdin, nil
	}
	if err := c.runner.Options.checkAttached(); err != nil {
		return "", err
	}
	dir, err := c.Scratch(cmp.Or(beside, driver.Stream))
	if err != nil {
		return "", err
	}
	u, err := storage.Parse(dir)
	if err == nil {
		u = u.Join("stdin")
		err = save(c.ctx, c.folders.Store, u, c.runner.Options.Stdin)
	}
	if err != nil {
		return "", fmt.Errorf("cannot save stdin for the job; %s names another folder for it: %w", conf.ScratchDir.Name(), err)
	}
	c.stdin = storage.QuoteGlob(u.String())
	return c.stdin, nil
}

func save(ctx context.Context, store *storage.Client, u storage.URL, content io.Reader) error {
	if err := storage.MkdirAll(ctx, store, u.Parent()); err != nil {
		return err
	}
	file, err := store.CreateWhole(ctx, u, false)
	if err != nil {
		return err
	}
	// The pipe lets an interrupt end the copy while stdin is silent.
	r, w := io.Pipe()
	defer r.Close()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(w, content)
		w.CloseWithError(err)
	}()
	if _, err := io.Copy(file, r); err != nil {
		file.Abort()
		return err
	}
	return file.Close()
}

// print writes the output of a job that has succeeded to stdout, as one file.
func (r *Runner) print(ctx context.Context, store *storage.Client, request job.Request) error {
	p, err := r.complete(request)
	if err != nil {
		return err
	}
	properties, _ := p.Properties.Resolved() // The job has run with them.
	parts, others, err := openParts(ctx, store, request.Output)
	if err != nil {
		return err
	}
	for _, name := range others {
		if name != commit.RejectedFolder && name != commit.IncompleteName {
			return fmt.Errorf("the job wrote %q besides its parts, which stdout cannot hold: name a folder as the output", name)
		}
	}
	if err := r.showGaps(ctx, store, request.Output); err != nil {
		return err
	}
	// An interrupt must not wait for a reader that has stopped reading.
	done := make(chan error, 1)
	go func() { done <- output.Join(properties, r.Options.Stdout, parts) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err = <-done:
	}
	if errors.Is(err, syscall.EPIPE) { // The reader has had enough, as head does.
		return nil
	}
	return err
}

// showGaps passes on what an output says about the input that it lacks, because the folder will not stay.
func (r *Runner) showGaps(ctx context.Context, store *storage.Client, dir string) error {
	u, err := storage.Parse(dir)
	if err != nil {
		return err
	}
	return storage.Walk(ctx, store, u, func(info storage.Info) error {
		name, _ := info.URL.Below(u)
		if info.IsDir() || name != commit.IncompleteName && !strings.HasPrefix(name, commit.RejectedFolder+"/") {
			return nil
		}
		content, _, err := store.Open(ctx, info.URL, 0, storage.ToEnd)
		if err != nil {
			return err
		}
		defer content.Close()
		lines := bufio.NewScanner(content)
		lines.Buffer(nil, math.MaxInt32)
		for lines.Scan() {
			r.reporter.Warn(name + ": " + lines.Text())
		}
		return lines.Err()
	})
}

// openParts returns the parts of a committed output in order, and the names of what else its tasks wrote.
func openParts(ctx context.Context, store *storage.Client, dir string) (parts []output.Source, others []string, _ error) {
	u, err := storage.Parse(dir)
	if err != nil {
		return nil, nil, err
	}
	entries, err := store.List(ctx, u)
	// Numbers of six digits come after those of five.
	slices.SortStableFunc(entries, func(a, b storage.Info) int { return len(a.URL.Path) - len(b.URL.Path) })
	for _, entry := range entries {
		switch name := entry.URL.Name(); {
		case output.IsPart(name) && !entry.IsDir():
			parts = append(parts, storage.OpenRanges(ctx, store, entry))
		case !commit.IsBookkeeping(name):
			others = append(others, name)
		}
	}
	return parts, others, err
}
