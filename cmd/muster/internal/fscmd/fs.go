// Package fscmd is "muster fs": Hadoop's file commands, in its spellings, output shapes and exit codes.
package fscmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster-mr/muster/cmd/muster/internal/cmdutil"
	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/heap"
	"github.com/muster-mr/muster/internal/storage"
)

// exitUsage is what Hadoop's fs ends with after a wrong command line.
const exitUsage = 255

// verb is one file command.
type verb struct {
	name string
	// flags are its switches, separated by spaces, and operands describe the rest.
	flags, operands string
	// least and most bound the operands; 0 for most means any number.
	least, most int
	help        string
	run         func(*shell)
}

var verbs = []verb{
	{"ls", "R d h C t S r", "[PATH...]", 0, 0, "List files", (*shell).ls},
	{"du", "s h", "[PATH...]", 0, 0, "Show sizes", (*shell).du},
	{"count", "h", "PATH...", 1, 0, "Count folders, files and bytes", (*shell).count},
	{"cat", "", "PATH...", 1, 0, "Print files", (*shell).cat},
	{"text", "", "PATH...", 1, 0, "Print files, decompressed", (*shell).text},
	{"head", "", "PATH", 1, 1, "Print a file's first kilobyte", (*shell).head},
	{"tail", "", "PATH", 1, 1, "Print a file's last kilobyte", (*shell).tail},
	{"stat", "", "[FORMAT] PATH...", 1, 0, "Describe files with %a %A %b %F %g %n %o %r %u %x %X %y %Y", (*shell).stat},
	{"df", "h", "[PATH...]", 0, 0, "Show a file system's capacity", (*shell).df},
	{"put", "f p", "LOCAL... DEST", 1, 0, "Copy local files or folders, or - for stdin", (*shell).put},
	{"moveFromLocal", "f p", "LOCAL... DEST", 2, 0, "Copy local files or folders, then delete them", (*shell).moveFromLocal},
	{"appendToFile", "", "LOCAL... DEST", 2, 0, "Add local files, or - for stdin, to a file", (*shell).appendToFile},
	{"get", "f p", "PATH... LOCAL", 1, 0, "Copy to a local path", (*shell).get},
	{"cp", "f p", "PATH... DEST", 2, 0, "Copy within or between stores", (*shell).cp},
	{"getmerge", "nl skip-empty-file", "PATH... LOCAL", 2, 0, "Join files into one local file", (*shell).getmerge},
	{"mkdir", "p", "PATH...", 1, 0, "Make folders and their parents, or a bucket", (*shell).mkdir},
	{"rm", "r R f skipTrash", "PATH...", 1, 0, "Delete files, or folders with -r", (*shell).rm},
	{"rmdir", "-ignore-fail-on-non-empty", "PATH...", 1, 0, "Delete empty folders", (*shell).rmdir},
	{"mv", "", "PATH... DEST", 2, 0, "Move within one store", (*shell).mv},
	{"test", "e d f s z", "PATH", 1, 1, "Exit 0 if it exists, is a folder, a file, not empty, empty", (*shell).test},
	{"touchz", "", "PATH...", 1, 0, "Make empty files", (*shell).touchz},
	{"touch", "a m c", "[-t yyyyMMdd:HHmmss] PATH...", 1, 0, "Set times, or make empty files", (*shell).touch},
	{"chmod", "R", "MODE PATH...", 2, 0, "Set permissions, such as 750 or g+w", (*shell).chmod},
	{"chown", "R", "[OWNER][:GROUP] PATH...", 2, 0, "Set the owner or the group", (*shell).chown},
	{"setrep", "w", "COUNT PATH...", 2, 0, "Set the number of replicas on HDFS", (*shell).setrep},
}

// aliases are Hadoop's other spellings.
var aliases = map[string]string{
	"lsr": "ls -R", "dus": "du -s", "rmr": "rm -r", "copyFromLocal": "put", "copyToLocal": "get",
}

// ignored holds, by command, the switches that change how Hadoop works but not the result.
var ignored = map[string]string{
	"cat": "ignoreCrc", "text": "ignoreCrc", "get": "ignoreCrc", "put": "d l", "moveFromLocal": "d l", "cp": "d", "setrep": "R",
}

func (v verb) usage() string {
	words := []string{"-" + v.name}
	for flag := range strings.FieldsSeq(v.flags) {
		words = append(words, "[-"+flag+"]")
	}
	return strings.Join(append(words, v.operands), " ")
}

func help() string {
	var text strings.Builder
	text.WriteString("Work with files on this host, HDFS or S3, as 'hadoop fs' does. Paths may be globs.\n\n")
	table := cmdutil.NewTable(&text)
	for _, v := range verbs {
		table.Row("  "+v.usage(), v.help)
	}
	_ = table.Flush() // A Builder cannot fail.
	text.WriteString("\nThe dash before a command is optional, and -lsr, -dus, -rmr, -copyFromLocal and -copyToLocal work too.\n" +
		"-ls and -du take --json. -D NAME=VALUE, -conf FILE, -fs URL and --config FILE are as for a job.")
	return text.String()
}

// New returns the fs command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fs COMMAND [ARGS]",
		Aliases: []string{"dfs"},
		Short:   "List, copy and delete files on this host, HDFS or S3",
		Example: `  muster fs -put logs s3://data/logs
  muster fs -ls -R hdfs://namenode:8020/user/me
  muster fs -text 's3://data/counts/part-*' | head`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  run,
		ValidArgsFunction:     complete,
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		fmt.Fprintf(cmd.OutOrStdout(), "%s\n\nExamples:\n%s\n", help(), cmd.Example)
	})
	return cmd
}

func complete(_ *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	dash := typed[:len(typed)-len(strings.TrimPrefix(typed, "-"))]
	for _, v := range verbs {
		names = append(names, cobra.CompletionWithDesc(dash+v.name, v.help))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func run(cmd *cobra.Command, args []string) error {
	heap.ForStreams()
	options, args, err := parseOptions(args)
	if err != nil {
		return &cmdutil.ExitError{Code: exitUsage, Err: err}
	}
	if options.Help || len(args) == 0 {
		return cmd.Help()
	}
	properties, badProperty := options.Properties.ForStorage()
	s := &shell{
		store: storage.ForUser(properties), json: options.JSON, owners: owners{},
		in: cmd.InOrStdin(), out: bufio.NewWriter(cmd.OutOrStdout()), errOut: cmd.ErrOrStderr(),
		onTerminal: cmdutil.TerminalWidth(cmd.OutOrStdout()) > 0,
	}
	v, err := s.parse(args)
	err = cmp.Or(err, badProperty)
	if err != nil {
		return &cmdutil.ExitError{Code: exitUsage, Err: err}
	}
	s.ctx = storage.WithOutageWarnings(cmd.Context(), s.warn)
	if conf.HDFSUmask.IsSet(properties) {
		syscall.Umask(int(conf.HDFSUmask.Get(properties)))
	}
	v.run(s)
	if s.usageErr != nil {
		return &cmdutil.ExitError{Code: exitUsage, Err: s.usageErr}
	}
	if err := s.out.Flush(); err != nil && !s.failed {
		return err
	}
	if errors.Is(s.ctx.Err(), context.Canceled) {
		return &cmdutil.ExitError{Code: cmdutil.ExitInterrupted}
	} else if s.failed {
		return &cmdutil.ExitError{Code: cmdutil.ExitFailed}
	}
	return nil
}

// parseOptions takes out the options that jobs have too. After the command, -h asks for human-readable
// sizes and not for help, so it is passed on as -hh, which parse reads as -h twice.
func parseOptions(args []string) (*cmdutil.JobOptions, []string, error) {
	const human = "-hh"
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	head := slices.Clone(args[:end])
	for i := 1; i < len(head); i++ {
		if head[i] == "-h" {
			head[i] = human
		}
	}
	options, rest, err := cmdutil.ParseJobOptions(head)
	return options, append(rest, args[end:]...), err
}

// parse finds the verb and stores its switches and operands.
func (s *shell) parse(args []string) (verb, error) {
	s.name = strings.TrimPrefix(args[0], "-")
	args = append(strings.Fields(cmp.Or(aliases[s.name], s.name, args[0])), args[1:]...)
	i := slices.IndexFunc(verbs, func(v verb) bool { return len(args) > 0 && v.name == args[0] })
	if i < 0 {
		return verb{}, fmt.Errorf("unknown command %q; see 'muster fs -help'", "-"+s.name)
	}
	v := verbs[i]
	known := strings.Fields(v.flags + " " + ignored[v.name])
	s.flags = map[string]bool{}
	for args = args[1:]; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; {
		option := args[0]
		args = args[1:]
		if option == "--" {
			break
		}
		if v.name == "touch" && option == "-t" && len(args) > 0 {
			s.flags["t"], s.timestamp, args = true, args[0], args[1:]
			continue
		}
		flags := []string{option[1:]}
		if !slices.Contains(known, option[1:]) {
			flags = strings.Split(option[1:], "") // as in -rf
		}
		for _, flag := range flags {
			if !slices.Contains(known, flag) {
				return v, fmt.Errorf("unknown option %s; usage: muster fs %s", strings.Replace(option, "-hh", "-h", 1), v.usage())
			}
			s.flags[flag] = true
		}
	}
	s.args = args
	switch {
	case len(args) < v.least || v.most > 0 && len(args) > v.most, v.name == "test" && len(s.flags) != 1:
		return v, fmt.Errorf("usage: muster fs %s", v.usage())
	case s.json && v.name != "ls" && v.name != "du":
		return v, errors.New("--json is for -ls and -du")
	}
	return v, nil
}
