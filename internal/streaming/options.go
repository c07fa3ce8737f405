package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/job/driver"
	"github.com/muster-mr/muster/internal/proto/job"
	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/streaming/pipe"
	"github.com/muster-mr/muster/internal/streaming/step"
)

// maxInputDir bounds the property that lists the inputs, because every task carries it. A longer list is left out.
const maxInputDir = 16 << 10

// propertyOptions are the options that set one property. They win over -D and -jobconf.
var propertyOptions = map[string]string{
	"-mapper":         conf.StreamMapper.Name(),
	"-combiner":       conf.StreamCombiner.Name(),
	"-reducer":        conf.StreamReducer.Name(),
	"-numReduceTasks": conf.Reduces.Name(),
	"-partitioner":    conf.Partitioner.Name(),
	"-inputformat":    conf.InputFormat.Name(),
	"-outputformat":   conf.OutputFormat.Name(),
}

var (
	// listOptions take all the words up to the next option, so the shell may expand a glob after them.
	listOptions  = []string{"-input", "-file"}
	otherOptions = []string{"-output", "-cmdenv", "-jobconf", "-cacheFile", "-cacheArchive", "-io", "-inputreader", "-mapdebug", "-reducedebug"}
	switches     = []string{"-lazyOutput", "-background", "-verbose", "-debug", "-info"}
)

// OptionsWithValues returns the options that take a value, with one dash and with two.
func OptionsWithValues() (names []string) {
	for _, name := range slices.Concat(listOptions, otherOptions, slices.Collect(maps.Keys(propertyOptions))) {
		names = append(names, name, "-"+name)
	}
	return names
}

// Options are the values of each streaming option on a command line, by its name with one dash.
type Options map[string][]string

// ParseOptions reads what is left of a command line without the options that every job takes.
func ParseOptions(args []string) (Options, error) {
	o, valued := Options{}, OptionsWithValues()
	// list is the option that further words belong to.
	var list string
	for i := 0; i < len(args); i++ {
		name, value, attached := args[i], "", false
		if strings.HasPrefix(name, "--") {
			name, value, attached = strings.Cut(name[1:], "=")
		}
		switch {
		case slices.Contains(switches, name) && !attached:
		case name == driver.Stream && list == "-input":
			name, value = list, name
		case !strings.HasPrefix(name, "-") && list != "" && !startsWithLongDash(name):
			name, value = list, name
		case !strings.HasPrefix(name, "-"):
			return nil, strayWord(name)
		case !slices.Contains(valued, name):
			return nil, unknownOption(args[i], append(valued, switches...))
		case attached:
		case i+1 == len(args) || slices.Contains(valued, args[i+1]):
			return nil, fmt.Errorf("%s needs a value", name)
		default:
			i++
			value = args[i]
		}
		o[name], list = append(o[name], value), ""
		if slices.Contains(listOptions, name) {
			list = name
		}
	}
	return o, nil
}

// startsWithLongDash recognises an option that was copied from a page that had turned its hyphen into a dash.
func startsWithLongDash(word string) bool { return strings.IndexAny(word, "–—−") == 0 }

func strayWord(word string) error {
	if startsWithLongDash(word) {
		return fmt.Errorf("%q starts with a long dash: type a plain - instead", word)
	}
	return fmt.Errorf("%q belongs to no option: put quotes around a command that has arguments, and commas between the paths of -files", word)
}

func unknownOption(name string, known []string) error {
	if near := syntax.Nearest(name, known); near != "" {
		return fmt.Errorf("unknown option %s (did you mean %s?)", name, near)
	}
	return fmt.Errorf("unknown option %s", name)
}

// Has reports whether the option was given.
func (o Options) Has(name string) bool { return len(o[name]) > 0 }

// Request completes r, which holds the values of the options that every job takes. It refuses a job that cannot run.
func (o Options) Request(r job.Request) (job.Request, error) {
	switch {
	case !o.Has("-input") || !o.Has("-output"):
		return r, errors.New("a streaming job needs -input and -output")
	case o["-output"][0] == "":
		return r, errors.New("-output is empty: look for an unset variable")
	}
	// A repeated option is refused, because Hadoop takes the first value and a shell user expects the last.
	for _, name := range append(slices.Sorted(maps.Keys(propertyOptions)), "-output") {
		if values := slices.Compact(slices.Clone(o[name])); len(values) > 1 {
			return r, fmt.Errorf("%s is given more than once, as %q and as %q: keep one", name, values[0], values[1])
		}
	}
	r.Entry, r.Inputs, r.Output, r.Properties = job.StreamingEntry, o["-input"], o["-output"][0], maps.Clone(r.Properties)
	if err := o.setProperties(r.Properties); err != nil {
		return r, err
	}
	r.Files = slices.Concat(r.Files, storage.SplitList(o["-file"]...), storage.SplitList(o["-cacheFile"]...), conf.CacheFiles.Get(r.Properties))
	r.Archives = slices.Concat(r.Archives, storage.SplitList(o["-cacheArchive"]...), conf.CacheArchives.Get(r.Properties))
	setNameAndInputDir(r)
	return r, checkRequest(r)
}

// setRecordReader reads -inputreader CLASS,NAME=VALUE,...
func setRecordReader(p conf.Properties, spec string) error {
	parts := strings.Split(spec, ",")
	if name := conf.ClassName(parts[0]); name != conf.XMLInput && name != "StreamXmlRecord" {
		return fmt.Errorf("-inputreader %s: only %s is built in, and Muster runs no Java; -D %s=TEXT ends records at any text",
			parts[0], conf.XMLInput, conf.RecordDelimiter.Name())
	}
	conf.InputFormat.Set(p, conf.XMLInput)
	for _, setting := range parts[1:] {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("-inputreader takes NAME=VALUE after its class, such as begin=<page>, and not %q", setting)
		}
		p.Set("stream.recordreader."+strings.TrimSpace(name), value)
	}
	return nil
}

func (o Options) setProperties(p conf.Properties) error {
	for _, spec := range o["-inputreader"] {
		if err := setRecordReader(p, spec); err != nil {
			return err
		}
	}
	if o.Has("-partitioner") && conf.Partitioner.Get(p) == conf.TotalOrderPartitioner && conf.ClassName(o["-partitioner"][0]) != conf.TotalOrderPartitioner {
		return errors.New("--total-order is a partitioner, so it cannot go with -partitioner: keep one")
	}
	for option, property := range propertyOptions {
		if !o.Has(option) {
			continue
		}
		p[property] = o[option][0]
		if strings.TrimSpace(p[property]) == "" {
			return fmt.Errorf("%s is empty: look for an unset variable", option)
		}
	}
	if conf.StreamReducer.Get(p) == "NONE" {
		conf.Reduces.Set(p, 0)
	}
	// Each option is checked alone, so that an error can name it. A job without reduces does not use them all.
	for option, property := range propertyOptions {
		alone := conf.Properties{conf.Reduces.Name(): strconv.Itoa(conf.Reduces.Get(p))}
		alone[property] = p[property]
		if err := alone.Validate(); err != nil && o.Has(option) {
			return fmt.Errorf("%s: %w", option, errors.Unwrap(err))
		}
	}
	if o.Has("-lazyOutput") {
		conf.LazyOutput.Set(p, true)
	}
	if o.Has("-io") {
		for kind := range conf.StreamInput {
			conf.StreamInput[kind].Set(p, o["-io"][0])
			conf.StreamOutput[kind].Set(p, o["-io"][0])
		}
	}
	for _, variable := range o["-cmdenv"] {
		name, value, ok := strings.Cut(variable, "=")
		if !ok || name == "" {
			return fmt.Errorf("-cmdenv %s: write a variable as NAME=VALUE", variable)
		}
		p[conf.StreamEnvPrefix+name] = value
	}
	return nil
}

// setNameAndInputDir names the job if it has no name, and sets the property in which its commands find the list of
// inputs.
func setNameAndInputDir(r job.Request) {
	if !conf.JobName.IsSet(r.Properties) {
		conf.JobName.Set(r.Properties, defaultName(r.Properties))
	}
	store := storage.ForUser(r.Properties)
	var urls []string
	size := 0
	for _, input := range storage.SplitList(r.Inputs...) {
		url, err := store.Resolve(input)
		size += len(url.String())
		if err != nil || size > maxInputDir {
			return
		}
		urls = append(urls, url.String())
	}
	r.Properties[conf.InputDir] = strings.Join(urls, ",")
}

// defaultName names the job after the mapper's script or program. It leaves out other arguments, which may be secret,
// because every user can see a job's name.
func defaultName(p conf.Properties) string {
	s, _ := step.Mapper.In(p) // checkRequest reports it
	switch {
	case s.Kind != step.Command:
		return strings.TrimSpace("streaming " + conf.ClassName(s.Text))
	case len(s.Stages) == 0:
		return "streaming"
	}
	return fmt.Sprintf("streaming %.38s", path.Base(cmp.Or(pipe.Script(s.Stages[0]), s.Stages[0][0])))
}
