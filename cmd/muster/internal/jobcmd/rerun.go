package jobcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/cmd/muster/internal/jobview"
	"github.com/muster-mr/muster/cmd/muster/internal/localcluster"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/exec/folder"
	"github.com/muster-mr/muster/internal/job/client"
	"github.com/muster-mr/muster/internal/job/runner"
	"github.com/muster-mr/muster/internal/proto/api"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/taskscheduler/model"
)

const rerunFolderPrefix = "rerun-"

// rerun is one run of "muster job rerun-task". It runs the map as a map-only job of a private embedded cluster, so that
// the mapper meets the same folder, setup and environment as on a tracker.
type rerun struct {
	runner.MapRerun
	// origin knows the job, and local runs its map.
	origin, local *client.Client
	// find asks for the record that the mapper fails on, in place of its output.
	find bool
}

func rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun-task [TASK|ATTEMPT|JOB]",
		Short: "Run one map's input through its mapper here, for debugging",
		Long: "Run one map's input through its mapper on this machine, with the job's files and properties.\n" +
			"The mapper's records go to stdout and its log to stderr. The job and its output do not change.\n" +
			`A job, or "last", stands for its map that failed last.`,
		Example: `  muster job rerun-task last
  muster job rerun-task --find last
  muster job rerun-task --replace map.py task_202601020304_0001_m_000003 > mapped.txt`,
		Args: cobra.MaximumNArgs(1),
	}
	var r rerun
	cmd.Flags().StringSliceVar(&r.Replacements, "replace", nil, "use this `FILE`, or FILE#NAME, instead of the shipped one of that name")
	cmd.Flags().BoolVar(&r.find, "find", false, "narrow the input down to the record that the mapper fails on, and print that")
	cmd.Flags().StringArrayVarP(&r.Definitions, "define", "D", nil, "set a property, as `NAME=VALUE`")
	return cmdutil.OnCluster(cmd, func(ctx context.Context, cluster *cmdutil.Cluster, args []string) (err error) {
		r.origin = cluster.Client
		r.Attempt, err = findMap(ctx, r.origin, append(args, client.Last)[0])
		if err != nil {
			return err
		}
		return r.run(ctx, cmd.OutOrStdout(), cmd.ErrOrStderr())
	})
}

func findMap(ctx context.Context, cluster *client.Client, id string) (attempt mr.AttemptID, err error) {
	switch {
	case strings.HasPrefix(id, "attempt_"):
		attempt, err = mr.ParseAttemptID(id)
	case strings.HasPrefix(id, "task_"):
		attempt.Task, err = mr.ParseTaskID(id)
	default:
		detail, err := cluster.Job(ctx, id)
		if err != nil {
			return attempt, err
		}
		for _, failure := range detail.AttemptFailures {
			if failure.Attempt.Task.Kind == mr.Map {
				attempt = failure.Attempt
			}
		}
		if attempt == (mr.AttemptID{}) {
			return attempt, cmdutil.Refusef("no map of %s has failed: name a task, such as %s", detail.ID, mr.TaskID{Job: detail.ID, Kind: mr.Map})
		}
	}
	if err == nil && attempt.Task.Kind != mr.Map {
		err = fmt.Errorf("%s is not a map: only a map's input outlives its job", id)
	}
	return attempt, cmdutil.Refuse(err)
}

func (r *rerun) run(ctx context.Context, stdout, stderr io.Writer) (err error) {
	folder.Sweep(client.HomeDir(), rerunFolderPrefix)
	held, err := folder.Create(client.HomeDir(), rerunFolderPrefix)
	if err != nil {
		return err
	}
	r.Records, r.Output = filepath.Join(held.Name(), "records"), storage.SchemeFile+":"+filepath.Join(held.Name(), "output")
	defer func() { err = errors.Join(err, held.Discard()) }()
	settings, err := cmdutil.Config("").Load()
	if err != nil {
		return err
	}
	// The host's own settings decide what a task's environment holds, but nothing is kept in its state.
	private := conf.DefaultSettings()
	private.JobTracker.Listen, private.TaskTracker.PassEnv = "127.0.0.1:0", settings.TaskTracker.PassEnv
	cluster, err := localcluster.Start(ctx, jobtracker.Options{Settings: private, Dir: held.Name(), Embedded: true, Log: cmdutil.NewLogger(io.Discard, private.Log)}, 1)
	if err != nil {
		return err
	}
	defer cluster.Close()
	r.local, err = client.New(cluster.Endpoint)
	if err != nil {
		return err
	}
	defer r.local.Close()

	records := stdout
	if r.find {
		records = io.Discard
		r.Definitions = append(r.Definitions, conf.FindBad.Name()+"=true", conf.SkipBad.Name()+"=0")
	}
	finishCopy, err := copyFromPipe(records, r.Records)
	if err != nil {
		return err
	}
	detail, err := r.submitAndWait(ctx, stderr)
	if err != nil {
		return err
	}
	if err := finishCopy(); err != nil {
		return err
	}
	if detail.State == model.JobSucceeded {
		if r.find {
			fmt.Fprintln(stderr, "muster: the mapper got through all of its input this time")
		}
		return nil
	}
	failure := *cmp.Or(detail.Failure, &mr.Failure{Message: "the map did not finish"})
	if n := len(detail.AttemptFailures); n > 0 {
		failure = detail.AttemptFailures[n-1]
	}
	failure.Stderr, failure.Host, failure.Attempt = "", "", mr.AttemptID{} // The log has been shown, and the private cluster is about to end.
	if r.find && failure.Cause == mr.CauseRecord {
		fmt.Fprintln(stdout, cmdutil.Line(failure.Message))
		return &cmdutil.ExitError{Code: cmdutil.ExitFailed}
	}
	fmt.Fprint(stderr, "muster: ", jobview.Cause(failure))
	return &cmdutil.ExitError{Code: cmdutil.ExitFailed}
}

// copyFromPipe makes a named pipe and copies it to w. Call finish once all other writers have closed it.
func copyFromPipe(w io.Writer, path string) (finish func() error, _ error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	copied := make(chan error, 1)
	go func() {
		pipe, err := os.Open(path)
		if err == nil {
			_, err = io.Copy(w, pipe)
			pipe.Close()
		}
		copied <- err
	}()
	held, err := os.OpenFile(path, os.O_WRONLY, 0)
	return func() error { return errors.Join(held.Close(), <-copied) }, err
}

// submitAndWait runs the job while it copies the attempt's log to stderr.
func (r *rerun) submitAndWait(ctx context.Context, stderr io.Writer) (detail api.JobDetail, _ error) {
	accepted, err := r.Submit(ctx, r.origin, r.local, func(warning string) { fmt.Fprintln(stderr, "muster:", cmdutil.Line(warning)) })
	if err != nil {
		return detail, err
	}
	var logs sync.WaitGroup
	defer logs.Wait()
	followLog := sync.OnceFunc(func() { logs.Go(func() { r.copyLog(ctx, accepted.ID, stderr) }) })
	err = r.local.Watch(ctx, accepted.ID.String(), func(now api.JobDetail) {
		detail = now
		if now.Maps.Running+now.Maps.Complete+now.Maps.FailedAttempts > 0 {
			followLog()
		}
	})
	return detail, err
}

func (r *rerun) copyLog(ctx context.Context, id mr.JobID, stderr io.Writer) {
	tasks, err := r.local.Tasks(ctx, id.String(), client.TaskFilter{Kind: mr.Map.String()})
	if err == nil && len(tasks) > 0 && len(tasks[0].Attempts) > 0 {
		var log io.ReadCloser
		log, err = r.local.Log(ctx, tasks[0].Attempts[0].ID, true)
		if err == nil {
			defer log.Close()
			_, err = io.Copy(stderr, log)
		}
	}
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "muster: cannot show the mapper's log:", err)
	}
}
