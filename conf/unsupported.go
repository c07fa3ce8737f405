package conf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// refusedFamily is a family of Hadoop's properties that Muster cannot honour, and that would change a job's result,
// where it runs or who can read it.
type refusedFamily struct {
	// patterns are names with blanks between them, in which * stands for any text.
	patterns string
	// harmless lists the values that ask for what Muster does anyway. An empty value is always harmless.
	harmless string
	reason   string
	// needsReduces means that a map-only job does not use the family.
	needsReduces bool
}

// unsupportedProperties lists the properties for which a job is refused. The first match counts, and a row of the table
// takes precedence over all of them.
var unsupportedProperties = []refusedFamily{
	{patterns: "mapred*.pathfilter.class *sequencefile*filter.*",
		reason: "Muster runs no Java: choose the input files with a glob, and the records in the mapper"},
	{patterns: "mapred*.group.comparator.class mapred.output.value.groupfn.class", needsReduces: true,
		reason: "Muster runs no Java: partition by the key's first fields with mapreduce.partition.keypartitioner.options, and group in the reducer"},
	{patterns: "mapreduce.*.output.key.class mapreduce.*.output.value.class mapred.*output.key.class mapred.*output.value.class",
		harmless: "org.apache.hadoop.io.Text Text",
		reason:   "keys and values are text: sort numbers with mapreduce.partition.keycomparator.options=-n"},
	{patterns: "mapred.input.dir mapred.output.dir mapreduce.output.fileoutputformat.outputdir mapred*.working.dir " +
		"mapred.input.dir.formats mapred.input.dir.mappers mapreduce.input.multipleinputs.*",
		reason: pathsAreArguments},
	{patterns: "mapreduce.output.basename mapreduce.multipleoutputs mapred.outputformat.numOfTrailingLegs", harmless: "part 0",
		reason: "records go to files called part-N, in the folders that --named-outputs or --partition-by choose; a task writes any other file in $mapreduce_task_output_dir"},
	{patterns: "mapred.lazy.output.format mapreduce.output.lazyoutputformat.*", reason: "use -lazyOutput or muster.output.lazy=true"},
	{patterns: "mapred*.skip.*records mapred*.skip.*groups mapreduce.job.skiprecords mapred.skip.on", harmless: "0 false",
		reason: "use --skip-bad N, which sets aside exactly the bad records"},
	{patterns: "mapreduce.job.encrypted-intermediate-data", harmless: "false",
		reason: "Muster does not encrypt what it spills: put the trackers' folders on encrypted disks"},
	{patterns: "mapreduce.job.acl-*-job",
		reason: "a job has no list of its own: its owner and the administrators of its queue see its logs and manage it"},
	{patterns: "mapreduce.job.reservation.id mapred.max.*.per.node mapred.running.*.limit", harmless: "-1",
		reason: "place tasks with queues, labels, resources and mapreduce.job.running.map.limit"},
	{patterns: "mapreduce.*.local-fs.*limit.bytes mapreduce.task.spill.files.count.limit", harmless: "-1 0",
		reason: "Muster sets no limit on what one task writes to a tracker's disk"},
	{patterns: "mapreduce.job.cache.limit.*", harmless: "-1 0", reason: "limit what a job ships with muster.job.ship.max.mb"},
	{patterns: "tmpfiles tmparchives", reason: "ship files with -files and -archives"},
	{patterns: "dfs.umask", harmless: "18", reason: "set fs.permissions.umask-mode, in octal"},
	{patterns: "stream.addenvironment", reason: "set variables with -cmdenv"},
	{patterns: "stream.recordreader.slowmatch", harmless: "false", reason: "the marks of XML records are plain text, and CDATA sections are always respected"},
	{patterns: "stream.recordreader.class", reason: "use -inputreader StreamXmlRecordReader,begin=TEXT,end=TEXT"},
	{patterns: "mapreduce.totalorderpartitioner.path total.order.partitioner.path", reason: "--total-order samples the keys itself, and reads no partition file"},
	{patterns: "mapred*.join.* mapreduce.chain.* mapred*.jdbc.* hadoop.pipes.* mapred*.pipes.* " +
		"mapred*.binary*partitioner.* mapreduce.mapper.multithreadedmapper.mapclass " +
		"aggregate.max.num.unique.values mapreduce.aggregate.* aggregator.descriptor.*", harmless: "false",
		reason: "it belongs to a class that is not built in, and Muster runs no Java"},
	{patterns: anyClass, reason: "the class is not built in, and Muster runs no Java"},
}

const (
	pathsAreArguments = "name the input and the output on the command line"
	// anyClass does not apply to the classes in [ignoredProperties], which only tune Hadoop's own machinery.
	anyClass = "mapred.*.class mapreduce.*.class stream.*.class"
)

// unsupportedOnS3 is checked by [Properties.CheckS3], because only some jobs use S3.
var unsupportedOnS3 = refusedFamily{
	patterns: "fs.s3a.encryption.context fs.s3a.create.header.*",
	reason:   "Muster sends S3 no such header",
}

func refusedFamilyOf(name string) *refusedFamily {
	if byName[name] != nil {
		return nil
	}
	for i := range unsupportedProperties {
		family := &unsupportedProperties[i]
		if matchesAny(name, family.patterns) && (family.patterns != anyClass || reasonIn(name, ignoredProperties) == "") {
			return family
		}
	}
	return nil
}

func (u *refusedFamily) check(name, value string) error {
	value = strings.TrimSpace(value)
	isOwnName := u.patterns == anyClass && !strings.Contains(value, ".") // A scheduler may read mapred.job.class=gold.
	if value == "" || isOwnName || slices.ContainsFunc(strings.Fields(u.harmless), func(harmless string) bool { return strings.EqualFold(harmless, value) }) {
		return nil
	}
	return fmt.Errorf("property %s=%q cannot be honoured: %s. Remove it, or cancel it with -D %[1]s=", name, Mask(name, value), u.reason)
}

// Supported returns an error for the first property that the job would use and that Muster cannot honour.
func (p Properties) Supported() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		family := refusedFamilyOf(name)
		if family == nil {
			continue
		}
		needsReduces, needsStreaming := family.needsReduces || isForReduces(name), strings.HasPrefix(name, "stream.")
		if needsReduces && Reduces.Get(p) == 0 || needsStreaming && !p.isStreaming() {
			continue
		}
		if err := family.check(name, p[name]); err != nil {
			return err
		}
	}
	return nil
}

// InputDir is the property in which a streaming job's commands find its input paths.
const InputDir = "mapreduce.input.fileinputformat.inputdir"

// CheckInputDir returns an error if a user has set [InputDir]. Hadoop would read those paths too, and Muster would not.
func (p Properties) CheckInputDir() error {
	return (&refusedFamily{reason: pathsAreArguments}).check(InputDir, p[InputDir])
}

// CheckS3 refuses the settings for new objects that Muster would not pass on.
func (p Properties) CheckS3() error {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if matchesAny(name, unsupportedOnS3.patterns) {
			if err := unsupportedOnS3.check(name, p[name]); err != nil {
				return err
			}
		}
	}
	return nil
}
