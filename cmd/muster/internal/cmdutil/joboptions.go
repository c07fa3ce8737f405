package cmdutil

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/storage"
)

// JobOptionsHelp describes the options that [ParseJobOptions] reads, for a command's help.
const JobOptionsHelp = `Options of every job, in any order:
  -D NAME=VALUE       set a job property; 'muster conf' lists them
  -conf FILE          read properties from TOML or a Hadoop *-site.xml
  -files A,B#NAME     ship files or folders into each task's folder
  -archives A,B#NAME  ship archives and unpack them there
  --skip-bad N        set up to N bad records aside, in _rejected in the output
  -outputformat NAME  write csv, jsonl or parquet instead of text; NullOutputFormat writes nothing
  --partition-by A,B  write the rows into folders A=VALUE/B=VALUE
  --total-order       give each reduce a range of keys, so that the parts are in order
  --overwrite         replace an earlier job's output, once the new one is whole
  --detach            print the job's id and return
  --timeout TIME      kill the job after this long, such as 90m
  --key NAME          attach to the job with this key if it runs, or has succeeded and its output is there
  --cluster URL       use this JobTracker, or "embedded"
  --config FILE       read settings from FILE (default $MUSTER_HOME/muster.toml)
  --json              print the finished job as JSON`

// JobOptions are what a command line says about any job.
type JobOptions struct {
	// Properties holds the settings' defaults, overridden by -conf files, overridden by -D. Once the cluster is open,
	// its defaults lie under them all.
	Properties conf.Properties
	// Typed holds those of the Properties that were given with -D.
	Typed conf.Properties
	// Origins says where each of the Properties came from.
	Origins map[string]string
	// Files and Archives are paths with an optional #alias.
	Files, Archives []string
	Detach, JSON    bool
	Timeout         time.Duration
	Key             string
	Cluster         Target
	Config          Config
	// Settings is the content of Config.
	Settings conf.Settings
	// Help is set by -h, -help and --help.
	Help bool
	// HadoopLog asks for Hadoop's log lines even on a terminal. The command sets it.
	HadoopLog bool

	confFiles []string
	warnings  []string
}

// ParseJobOptions takes the options of every job out of args, in any order, and returns the rest.
// valued names the caller's own options that take a value, so that the value is left alone whatever it
// looks like. Everything after "--" is left alone too.
func ParseJobOptions(args []string, valued ...string) (o *JobOptions, rest []string, err error) {
	o = &JobOptions{Typed: conf.Properties{}}
	switches := map[string]*bool{"--detach": &o.Detach, "--json": &o.JSON}
	setters := o.setters()
	for i := 0; i < len(args); i++ {
		name, value, attached := splitOption(args[i])
		switch {
		case args[i] == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case slices.Contains(valued, args[i]) && i+1 < len(args):
			rest, i = append(rest, args[i], args[i+1]), i+1
		case IsHelp(args[i]):
			o.Help = true
		case switches[args[i]] != nil:
			*switches[args[i]] = true
		case propertySwitches[args[i]] != "":
			_ = o.Typed.Define(propertySwitches[args[i]]) // Each is a definition.
		case setters[name] == nil:
			rest = append(rest, args[i])
		default:
			if !attached {
				i++
				if i == len(args) {
					return nil, nil, Refusef("%s needs a value", name)
				}
				value = args[i]
			}
			if err := setters[name](value); err != nil {
				return nil, nil, Refusef("%s %s: %w", name, value, err)
			}
		}
	}
	if o.Help {
		return o, rest, nil
	}
	return o, rest, Refuse(o.layerProperties())
}

// propertySwitches are the options without a value that stand for a -D.
var propertySwitches = map[string]string{
	"--overwrite":     conf.Overwrite.Name() + "=true",
	"--named-outputs": conf.NamedOutputs.Name() + "=true",
	"--total-order":   conf.Partitioner.Name() + "=" + conf.TotalOrderPartitioner,
}

// splitOption separates an option from a value in the same argument: -Dk=v or --name=value.
func splitOption(arg string) (name, value string, attached bool) {
	if definition, ok := strings.CutPrefix(arg, "-D"); ok && definition != "" {
		return "-D", definition, true
	}
	if strings.HasPrefix(arg, "--") {
		return strings.Cut(arg, "=")
	}
	return arg, "", false
}

func (o *JobOptions) setters() map[string]func(string) error {
	setters := map[string]func(string) error{
		"-D":         o.Typed.Define,
		"-conf":      func(path string) error { o.confFiles = append(o.confFiles, path); return nil },
		"-files":     appendList(&o.Files),
		"-archives":  appendList(&o.Archives),
		"-fs":        func(url string) error { return o.Typed.Define("fs.defaultFS=" + url) },
		"--skip-bad": func(n string) error { return o.Typed.Define(conf.SkipBad.Name() + "=" + n) },
		"-libjars": func(string) error {
			o.Warn("-libjars has no effect: Muster runs no Java")
			return nil
		},
		"-jt": func(address string) error {
			o.Cluster = Target(address)
			if address == "local" {
				o.Cluster = Embedded
			}
			return nil
		},
		"-outputformat": func(name string) error { return o.Typed.Define(conf.OutputFormat.Name() + "=" + name) },
		"--partition-by": func(columns string) error {
			all := strings.Join(append(conf.PartitionBy.Get(o.Typed), columns), ",")
			return cmp.Or(setNonEmpty(new(string))(columns), o.Typed.Define(conf.PartitionBy.Name()+"="+all))
		},
		"--cluster": setNonEmpty(&o.Cluster),
		"--config":  setNonEmpty(&o.Config),
		"--key":     setNonEmpty(&o.Key),
		"--timeout": func(text string) (err error) { o.Timeout, err = ParseTimeout(text); return err },
	}
	// Hadoop's parser takes its options with two dashes as well.
	for _, name := range []string{"-conf", "-files", "-archives", "-fs", "-libjars", "-jt", "-outputformat"} {
		setters["-"+name] = setters[name]
	}
	return setters
}

func setNonEmpty[T ~string](into *T) func(string) error {
	return func(value string) error {
		*into = T(value)
		if value == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
}

func appendList(list *[]string) func(string) error {
	return func(items string) error {
		paths := slices.DeleteFunc(storage.SplitList(items), func(path string) bool { return path == "" })
		*list = append(*list, paths...)
		return nil
	}
}

// ParseTimeout reads a time limit: a time with a unit, or seconds as timeout(1) takes them.
func ParseTimeout(text string) (time.Duration, error) {
	limit, err := syntax.ParseDuration(text, time.Second)
	if err != nil {
		return 0, errors.New("use a time such as 45s, 90m or 2h")
	}
	return limit, nil
}

// Define sets a property from NAME=VALUE after the options have been parsed, as a last -D would have.
func (o *JobOptions) Define(definition string) error {
	return cmp.Or(o.Typed.Define(definition), o.Properties.Define(definition))
}

func (o *JobOptions) layerProperties() (err error) {
	o.Settings, err = o.Config.Load()
	if err != nil {
		return err
	}
	o.Properties, o.Origins = conf.Properties{}, map[string]string{}
	layer := func(origin string, properties conf.Properties) {
		maps.Copy(o.Properties, properties)
		for name := range properties {
			o.Origins[name] = origin
		}
	}
	final := conf.Finals{}
	if err := layerSiteFiles(final, layer); err != nil {
		return err
	}
	layer(o.Config.Path(), o.Settings.Properties)
	for _, path := range o.confFiles {
		properties, err := final.Load(path)
		if err != nil {
			return err
		}
		layer(path, properties)
	}
	layer("-D", o.Typed)
	return nil
}

// layerSiteFiles reads the defaults that Hadoop's users keep in $HADOOP_CONF_DIR. Of core-site.xml, which is mostly
// about Hadoop's daemons and may hold their passwords, a job gets only the properties that Muster knows.
func layerSiteFiles(final conf.Finals, layer func(origin string, properties conf.Properties)) error {
	dir := os.Getenv("HADOOP_CONF_DIR")
	for _, name := range []string{"core-site.xml", "mapred-site.xml"} {
		path := filepath.Join(dir, name)
		_, err := os.Stat(path)
		if dir == "" || err != nil {
			continue // The storage client reports a folder that cannot be read.
		}
		properties, err := final.Load(path)
		if err != nil {
			return err
		}
		if name == "core-site.xml" {
			maps.DeleteFunc(properties, func(name, _ string) bool { return conf.Known(name) == nil })
		}
		layer(path, properties)
	}
	return nil
}

// ClusterOrigin is the origin of the JobTracker's defaults.
const ClusterOrigin = "the JobTracker"

// AddClusterDefaults adds the JobTracker's default for each property that nothing else sets.
func (o *JobOptions) AddClusterDefaults(defaults conf.Properties) {
	for name, value := range defaults {
		if _, set := o.Properties[name]; !set {
			o.Properties[name], o.Origins[name] = value, ClusterOrigin
		}
	}
}

// Warn adds to the [JobOptions.Warnings].
func (o *JobOptions) Warn(warnings ...string) { o.warnings = append(o.warnings, warnings...) }

// namedPerFile bounds how many of a file's ineffective properties one warning names.
const namedPerFile = 5

// Warnings names the options that will not do what their user expects. A site file is full of properties for
// other parts of Hadoop, so unless all are asked for, those of one file share one warning.
func (o *JobOptions) Warnings(all bool) []string {
	warnings := slices.Clone(o.warnings)
	ineffective := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
		_, typed := o.Typed[name]
		advice := conf.Advice(name)
		switch {
		case advice == "":
		case typed || all || conf.Suggest(name) != "":
			warnings = append(warnings, advice)
		default:
			ineffective[o.Origins[name]] = append(ineffective[o.Origins[name]], name)
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(ineffective)) {
		names := ineffective[origin]
		if len(names) > namedPerFile {
			names = append(names[:namedPerFile], fmt.Sprint(len(names)-namedPerFile, " more"))
		}
		warnings = append(warnings, fmt.Sprintf("%s sets what has no effect: %s; 'muster conf' with the same options says why", origin, strings.Join(names, ", ")))
	}
	return warnings
}
