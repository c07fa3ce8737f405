package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/engine"
	"github.com/muster-mr/muster/internal/exec/worker"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/task"
)

// Program describes an executable: the jobs that it holds, and how its command line runs them.
type Program struct {
	// Jobs lists every job that Drive may run. Their names must differ.
	Jobs Jobs
	// Drive runs the jobs. It gets the arguments that are not Muster's own options. If Drive is nil, the arguments
	// are INPUT... OUTPUT, and Jobs run as a chain in which each reads the output of the one before.
	Drive func(d *Driver, args []string) error
	// Usage describes the arguments in messages, such as "INPUT OUTPUT PATTERN".
	Usage string
}

// ErrUsage is the error that Drive returns when its arguments do not fit [Program.Usage]. The command then prints the
// usage.
var ErrUsage = errors.New("wrong arguments")

// Refusef formats an error that Drive can return to refuse an argument. The command prints it, and exits with the
// same code as for a wrong option of its own.
func Refusef(format string, args ...any) error { return driver.Refusal(fmt.Sprintf(format, args...)) }

// Main runs the program, and is all that a main function needs to call. It does not return.
//
// If "muster run" has started the process, Main drives the jobs. If a tracker has started it, Main runs tasks.
// Otherwise it prints how to run the program.
func (p Program) Main() {
	switch {
	case os.Getenv(task.WorkerEnv) != "":
		worker.Serve(p.Runner())
	case os.Getenv(driver.Env) == "":
		fmt.Fprintf(os.Stderr, "This is a Muster job. Run it with:\n  muster run %s [-D NAME=VALUE]... %s\n", os.Args[0], p.Synopsis())
		os.Exit(2)
	}
	if err := driver.Serve(p.Driver()); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Synopsis returns Usage, or "INPUT... OUTPUT" for a program that has neither Usage nor Drive.
func (p Program) Synopsis() string {
	if p.Drive == nil {
		return cmp.Or(p.Usage, "INPUT... OUTPUT")
	}
	return p.Usage
}

// Driver returns the part of Main that drives the jobs. The muster command uses it to host its examples. Other
// programs need only Main.
func (p Program) Driver() driver.Program {
	return func(ctx context.Context, setting driver.Setting, command driver.Command) error {
		if err := p.check(); err != nil {
			return err
		}
		drive := p.Drive
		if drive == nil {
			drive = p.chain
		}
		err := drive(&Driver{ctx, p, setting, command}, setting.Args)
		if errors.Is(err, ErrUsage) {
			return Refusef("%v; usage: %s", err, strings.TrimSpace(setting.Name+" "+p.Synopsis()))
		}
		return err
	}
}

func (p Program) chain(d *Driver, args []string) error {
	if len(args) < 2 {
		return ErrUsage
	}
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") && arg != "-" {
			return fmt.Errorf("%w: %s is not an option", ErrUsage, arg)
		}
	}
	_, err := d.Run(Spec{Inputs: args[:len(args)-1], Output: args[len(args)-1]}, p.Jobs...)
	return err
}

func (p Program) check() error {
	names := map[string]bool{}
	for _, j := range p.Jobs {
		o := j.outline()
		if o.problem == "" && names[o.name] {
			o.problem = "has the name of another"
		}
		if o.problem != "" {
			return Refusef("the job %q %s", o.name, o.problem)
		}
		names[o.name] = true
	}
	if len(names) == 0 {
		return Refusef("the program has no Jobs")
	}
	return nil
}

// Runner returns the part of Main that runs tasks. Like [Program.Driver], it is only for the muster command.
func (p Program) Runner() task.Runner { return p.runner(nil) }

func (p Program) runner(generated map[string][]byte) task.Runner {
	byName := map[string]AnyJob{}
	for _, j := range p.Jobs {
		byName[j.outline().name] = j
	}
	return engine.Runner(func(a *engine.Attempt) (engine.Stages, error) {
		j := byName[a.Job.Entry]
		if j == nil {
			return engine.Stages{}, &mr.Failure{Cause: mr.CauseSetup, Permanent: true, Message: fmt.Sprintf(
				"the program has no job %q when it runs on a tracker; Program.Jobs must not depend on arguments or the environment", a.Job.Entry)}
		}
		return j.stages(&Task{attempt: a, generated: generated})
	})
}
