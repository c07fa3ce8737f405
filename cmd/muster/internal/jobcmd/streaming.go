package jobcmd

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/job/runner"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/streaming"
)

const streamingHelp = `Streaming options:
  -input PATH         a file, folder, glob or comma list, or - for stdin; may be repeated
  -output DIR         the folder to create, or - for stdout
  -mapper COMMAND     reads input lines, writes KEY<tab>VALUE lines
  -combiner COMMAND   condenses a map's sorted output
  -reducer COMMAND    reads lines sorted by key; also NONE or aggregate
  -numReduceTasks N   the number of reducers (default 1); 0 is map-only
  -file PATH          ship a file into each task's folder
  -cmdenv NAME=VALUE  set a variable for the commands
  -partitioner CLASS  KeyFieldBasedPartitioner or TotalOrderPartitioner
  -inputformat CLASS  KeyValueTextInputFormat, NLineInputFormat or CombineTextInputFormat
  --named-outputs     the first field of each output line names the folder for the rest
  -lazyOutput         create no empty part files

Commands run without a shell. A pipeline needs none: -mapper 'cut -f2 | sort'

` + cmdutil.JobOptionsHelp

// Streaming returns the command "muster streaming".
func Streaming() *cobra.Command {
	return &cobra.Command{
		Use:   "streaming -input PATH -output DIR -mapper COMMAND [OPTIONS]",
		Short: "Run a job whose mapper and reducer are commands",
		Long:  "Run a Hadoop Streaming job: any programs that read and write lines.\n\n" + streamingHelp,
		Example: `  muster streaming -input logs -output hits -files map.py,reduce.py -mapper map.py -reducer reduce.py
  muster streaming -input 'logs/*.gz' -output errors -mapper "awk /ERROR/" -numReduceTasks 0`,
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error { return runStreaming(cmd, args, false) },
	}
}

// Jar returns the command "muster jar", which stands in for "hadoop jar".
func Jar() *cobra.Command {
	return &cobra.Command{
		Use:   "jar ANY-streaming.jar [OPTIONS]",
		Short: "Run a streaming job as \"hadoop jar\" would",
		Long: "Run a Hadoop Streaming job from a command line written for Hadoop, with Hadoop's log.\n" +
			"The jar's name must contain \"streaming\"; it is not opened and need not exist.\n\n" + streamingHelp,
		Example:            "  muster jar hadoop-streaming.jar -input logs -output hits -mapper cat -reducer 'wc -l'",
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		RunE: runJar,
	}
}

func runJar(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0 && cmdutil.IsHelp(args[0]):
		return cmd.Help()
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		return cmdutil.Refusef("jar needs the name of a streaming jar first, such as hadoop-streaming.jar")
	case !strings.Contains(strings.ToLower(filepath.Base(args[0])), "streaming"):
		return cmdutil.Refusef("%s is not a Hadoop Streaming jar, and Muster runs no Java: "+
			"run the job's steps as commands with 'muster streaming', or port it to Go ('muster job new')", args[0])
	}
	// A shell glob may have found several jars, and scripts may name the main class.
	args = args[1:]
	for len(args) > 0 && (strings.HasSuffix(args[0], ".jar") || strings.HasPrefix(args[0], "org.apache.hadoop.streaming.")) {
		args = args[1:]
	}
	return runStreaming(cmd, args, true)
}

func runStreaming(cmd *cobra.Command, args []string, hadoopLog bool) error {
	generic, rest, err := cmdutil.ParseJobOptions(args, streaming.OptionsWithValues()...)
	if err != nil {
		return err
	}
	given, err := streaming.ParseOptions(rest)
	switch {
	case generic.Help || given.Has("-info"):
		return cmd.Help()
	case err != nil:
		return cmdutil.Misuse(cmd, err)
	}
	for _, definition := range given["-jobconf"] {
		if err := generic.Define(definition); err != nil {
			return cmdutil.Refusef("-jobconf %s: %w", definition, err)
		}
	}
	generic.HadoopLog, generic.Detach = hadoopLog, generic.Detach || given.Has("-background")
	return withRunner(cmd, generic, func(ctx context.Context, r *runner.Runner) error {
		request, err := given.Request(job.Request{Properties: generic.Properties, Files: generic.Files, Archives: generic.Archives})
		if err != nil {
			return cmdutil.Refuse(err)
		}
		generic.Warn(given.Warnings(request)...)
		if err := checkHost(generic, request); err != nil {
			return err
		}
		generic.Files, generic.Archives = nil, nil // The request has them now.
		r.Options = runnerOptions(cmd, generic)
		return r.RunProgram(ctx, runner.Program{Drive: func(_ context.Context, _ driver.Setting, command driver.Command) error {
			_, err := command.Run(request)
			return err
		}})
	})
}

// checkHost refuses an embedded job that needs what this host lacks. On a cluster the trackers may have it, so that is only a warning.
func checkHost(generic *cmdutil.JobOptions, request job.Request) error {
	problem := streaming.CheckHost(request)
	if problem == nil {
		return nil
	}
	embedded, err := generic.Cluster.IsEmbedded()
	switch {
	case err != nil:
		return err
	case embedded:
		return cmdutil.Refuse(problem)
	}
	generic.Warn("unless the trackers differ from this host, the job will fail: " + problem.Error())
	return nil
}
