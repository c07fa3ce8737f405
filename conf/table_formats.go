package conf

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/muster-mr/muster/internal/base/syntax"
)

// The values of [InputFormat].
const (
	TextInput         = "TextInputFormat"
	KeyValueInput     = "KeyValueTextInputFormat"
	NLineInput        = "NLineInputFormat"
	CombineInput      = "CombineTextInputFormat"
	XMLInput          = "StreamXmlRecordReader"
	SequenceInput     = "SequenceFileInputFormat"
	SequenceTextInput = "SequenceFileAsTextInputFormat"
	WholeInput        = "whole"
	PathInput         = "path"
)

// TableInputs are the values of [InputFormat] that read every file as a table. A file's content decides which kind it is.
var TableInputs = []string{"csv", "tsv", "jsonl", "parquet"}

// inputAliases holds other names of input formats, in lower case.
var inputAliases = map[string]string{"text": TextInput, "xml": XMLInput, "wholefileinputformat": WholeInput}

var inputFormats = class(append([]string{
	TextInput, KeyValueInput, NLineInput, CombineInput, XMLInput, SequenceInput, SequenceTextInput, WholeInput, PathInput,
}, TableInputs...)...)

// ParseInputFormat returns the value of [InputFormat] that a name stands for.
func ParseInputFormat(name string) (string, error) {
	return inputFormats.parse(cmp.Or(inputAliases[strings.ToLower(name)], name))
}

// The values of [Partitioner] and [KeyComparator] that make them read key fields.
const (
	KeyFieldPartitioner = "KeyFieldBasedPartitioner"
	KeyFieldComparator  = "KeyFieldBasedComparator"
)

// TotalOrderPartitioner is the value of [Partitioner] that chooses ranges of keys from a sample.
const TotalOrderPartitioner = "TotalOrderPartitioner"

// separator is text that must not be empty.
var separator = valueType[string]{"text", func(s string) (string, error) {
	if s == "" {
		return "", errors.New("a separator needs at least one character")
	}
	return s, nil
}}

var keyOptions = valueType[[]syntax.KeyField]{"key options", syntax.ParseKeyFields}

// Properties that decide how input is cut into maps.
var (
	Maps = define("mapreduce.job.maps mapred.map.tasks", integer(0, MaxTasks), "0",
		"The number of maps to aim for, with splits sized as Hadoop sizes them. With 0, Muster sizes the splits to suit the cluster.")
	MinSplitSize = define("mapreduce.input.fileinputformat.split.minsize mapred.min.split.size", integer(0, math.MaxInt), "0",
		"The smallest size, in bytes, of the splits that a file is cut into.")
	MaxSplitSize = define("mapreduce.input.fileinputformat.split.maxsize mapred.max.split.size", integer(0, math.MaxInt), "0",
		"The largest size of a split, in bytes. 0 means no limit.")
	LocalBlockSize = define("fs.local.block.size", integer(1, math.MaxInt), "33554432",
		"Hadoop's formula for the size of a split needs a block size. This one is used for storage that has no blocks.")
	InputRecursive = define("mapreduce.input.fileinputformat.input.dir.recursive mapred.input.dir.recursive", boolean, "true",
		"If true, the folders inside an input folder are read too. If false, a job whose input has such folders is refused.")
	InputSkipFolders = define("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", boolean, "false",
		"If true, the folders inside an input folder are skipped, unless the job explicitly asks to read them.")
	InputUnsplit = define("muster.input.unsplit", boolean, "false",
		"If true, files are not split, so one map reads the whole of each file.")
	InputPackAbove = define("muster.input.pack.above", integer(0, math.MaxInt), "256",
		"If the input has more small files than this, and the job does not ask for a number of maps, each map reads several files.")
	LinesPerMap = define("mapreduce.input.lineinputformat.linespermap mapred.line.input.format.linespermap", integer(1, math.MaxInt), "1",
		"NLineInputFormat gives each map this many lines.")
)

// Properties that decide how records are read.
var (
	InputFormat = define("mapreduce.job.inputformat.class mapred.input.format.class mapreduce.inputformat.class",
		valueType[string]{inputFormats.name, ParseInputFormat}, TextInput,
		"The input format decides how the input is split, and what the key and the value of a record are.")
	InputColumns = define("muster.input.columns", list, "",
		"A Streaming command gets only these columns of a table, under these spellings. The others are not read from Parquet.")
	InputSpellings = define("muster.input.spellings", text, "",
		"Muster sets this to the columns of the first file of each table, as a JSON list. Rows of other files take over their spelling and order.")
	RecordBegin = define("stream.recordreader.begin", text, "",
		"StreamXmlRecordReader starts a record at this text, such as <page>.")
	RecordEnd = define("stream.recordreader.end", text, "",
		"StreamXmlRecordReader ends a record with this text, such as </page>.")
	SkipBad = define("muster.input.skip.bad", integer(0, 1_000_000), "0",
		"Up to this many records that cannot be parsed, or that crash the mapper, go to _rejected in the output. One more fails the job.")
	FindBad = define("muster.input.find.bad", boolean, "false",
		"If true, a map whose command crashes runs it again on parts of its input, to name the record. 'muster job rerun-task --find' sets this.")
	EarlierStep = define("muster.input.incomplete.step", text, "",
		"In a chain of jobs, Muster sets this to the output of the step before if that has left input out, so that the last output says so.")
	RecordDelimiter = define("textinputformat.record.delimiter", text, "",
		"The text that ends an input record. By default LF, CRLF and CR all do. If you set it, a CR in a command's output is treated as data.")
	KeyValueSeparator = define("mapreduce.input.keyvaluelinerecordreader.key.value.separator key.value.separator.in.input.line", separator, "\t",
		"KeyValueTextInputFormat cuts each line into a key and a value at this text.")
	HeaderLines = define("muster.input.skip.header.lines skip.header.line.count", integer(0, math.MaxInt32), "0",
		"This many lines are dropped from the start of each input file. Files that are the output of a job keep all their lines.")
	SkipLinesFrom = define("mapreduce.input.linerecordreader.line.maxlength mapred.linerecordreader.maxlength", integer(0, math.MaxInt), "0",
		"Input lines of this many bytes or more, counting the line end, are dropped. With 0, no line is dropped.")
	MaxRecordBytes = define("muster.record.max.bytes", integer(1, 1<<30), "134217728",
		"A line of the input, or of a command's output, may have at most this many bytes. A longer line fails the job.")
)

// Properties that partition and order keys.
var (
	Partitioner = define("mapreduce.job.partitioner.class mapred.partitioner.class mapreduce.partitioner.class",
		class("HashPartitioner", KeyFieldPartitioner, TotalOrderPartitioner), "HashPartitioner",
		"The partitioner decides which reduce gets a key. TotalOrderPartitioner gives each a range of keys, as --total-order does.")
	PartitionerOptions = define("mapreduce.partition.keypartitioner.options mapred.text.key.partitioner.options", keyOptions, "",
		"KeyFieldBasedPartitioner hashes these fields of the key. For example, -k1,2 means the first two.")
	PartitionFields = define("num.key.fields.for.partition", integer(0, math.MaxInt32), "0",
		"KeyFieldBasedPartitioner hashes this many fields from the start of the key. It overrides mapreduce.partition.keypartitioner.options.")
	KeyComparator = define("mapreduce.job.output.key.comparator.class mapred.output.key.comparator.class",
		class("org.apache.hadoop.io.Text$Comparator", KeyFieldComparator), "org.apache.hadoop.io.Text$Comparator",
		"The comparator decides the order of keys. By default they are compared as unsigned bytes.")
	ComparatorOptions = define("mapreduce.partition.keycomparator.options mapred.text.key.comparator.options", keyOptions, "",
		"KeyFieldBasedComparator sorts by these fields of the key. For example, -k1,1 -k2,2nr sorts by the first field, and then by the second as a number, largest first.")
	KeyFieldSeparator = define("mapreduce.map.output.key.field.separator map.output.key.field.separator", separator, "\t",
		"KeyFieldBasedPartitioner and KeyFieldBasedComparator cut a key into fields at this text.")
)
