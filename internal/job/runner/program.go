package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
)

// Program is a driver of jobs, such as an author's Go program, and how it was started.
type Program struct {
	Drive driver.Program
	// Name is the command line up to Args, for usage messages.
	Name string
	Args []string
	// Executable is shipped with each job. It is empty when the trackers' own binary runs the tasks.
	Executable string
}

// RunProgram runs the jobs that a program asks for, and then removes the folders between them.
func (r *Runner) RunProgram(ctx context.Context, program Program) error {
	properties, key := r.baseProperties(), r.Options.Key
	folders := &driver.Folders{Store: storage.ForUser(properties), Tag: cmp.Or(key, rand.Text())}
	err := program.Drive(ctx, driver.Setting{
		Name: program.Name, Args: program.Args, Properties: properties,
		ReduceSlots: r.summary.ReduceSlots, Detach: r.Options.Detach, Keyed: key != "",
	}, &programCalls{ctx: ctx, runner: r, executable: program.Executable, folders: folders})
	// A retry with the same key reuses the jobs that have succeeded, so it needs their output.
	mayResume := err != nil && key != ""
	if !r.leftRunning && !mayResume {
		if err := folders.Remove(ctx); err != nil {
			r.reporter.Warn("Cannot remove the output between the jobs: " + err.Error())
		}
	}
	return err
}

// programCalls is the [driver.Command] of one program.
type programCalls struct {
	ctx        context.Context
	runner     *Runner
	executable string
	folders    *driver.Folders
	// stdin is the input that holds stdin, once that has been saved.
	stdin string
}

func (c *programCalls) Run(request job.Request) (_ []mr.Counter, err error) {
	request.Executable = c.executable
	prints := request.Output == driver.Stream
	request.Inputs, err = driver.WithStdin(c, request.Inputs, request.Output)
	if prints && err == nil {
		request.Output, err = c.scratch(driver.Stream, c.runner.baseProperties().With(request.Properties))
	}
	if err != nil {
		return nil, err
	}
	detail, err := c.runner.Run(c.ctx, request)
	if prints && err == nil {
		err = c.runner.print(c.ctx, c.folders.Store, request)
	}
	return detail.Counters, err
}

func (c *programCalls) Scratch(beside string) (string, error) {
	return c.scratch(beside, c.runner.baseProperties())
}

func (c *programCalls) scratch(beside string, p conf.Properties) (path string, err error) {
	if beside == driver.Stream {
		beside, err = c.runner.stdoutPlace(p)
		if err != nil {
			return "", err
		}
	}
	if dir := conf.ScratchDir.Get(p); dir != "" {
		beside = dir + "/" + filepath.Base(beside)
	}
	path, err = c.folders.Beside(beside)
	c.runner.recordStaged(job.Spec{Output: path, Nonce: rand.Text()})
	return path, refuse(err)
}
