package conf

import "math"

// The values of [OutputFormat].
const (
	TextOutput     = "TextOutputFormat"
	NullOutput     = "NullOutputFormat"
	MultipleOutput = "MultipleTextOutputFormat"
	CSVOutput      = "csv"
	JSONOutput     = "jsonl"
	ParquetOutput  = "parquet"
)

// Properties that decide how records are written.
var (
	OutputFormat = define("mapreduce.job.outputformat.class mapred.output.format.class mapreduce.outputformat.class",
		class(TextOutput, CSVOutput, JSONOutput, ParquetOutput, MultipleOutput, NullOutput), TextOutput,
		"The output format decides how records are written. MultipleTextOutputFormat is text with muster.output.named. NullOutputFormat discards them.")
	OutputColumns = define("muster.output.columns", list, "",
		"The columns of the output, in order, as in word,count:int. The types are text, int, float, decimal, bool, date, time, json and bytes. By default the rows decide.")
	PartitionBy = define("muster.output.partition.by", list, "",
		"Each row goes to a folder COLUMN=VALUE for each of these columns, as with --partition-by.")
	NamedOutputs = define("muster.output.named", boolean, "false",
		"If true, the first field of each output line names the folder that the rest goes to, as with --named-outputs.")
	CSVForSpreadsheet = define("muster.output.csv.spreadsheet", boolean, "false",
		"If true, CSV output has an apostrophe before text that a spreadsheet would run as a formula. Other readers keep that apostrophe.")
	Overwrite = define("muster.output.overwrite", boolean, "false",
		"If true, the job replaces the output of an earlier job once its own is whole, as with --overwrite.")
	ScratchDir = define("muster.scratch.dir", text, "",
		"Stdin, the output for stdout and the output between the jobs of a chain are kept in this folder for a while. By default they lie beside the output.")
	OutputSeparator = define("mapreduce.output.textoutputformat.separator mapred.textoutputformat.separator", text, "\t",
		"This text is written between a key and its value in the output.")
	OutputCompress = define("mapreduce.output.fileoutputformat.compress mapred.output.compress", boolean, "false",
		"If true, the output files are compressed.")
	OutputCodec = define("mapreduce.output.fileoutputformat.compress.codec mapred.output.compression.codec",
		class("DefaultCodec", "DeflateCodec", "GzipCodec", "BZip2Codec", "ZStandardCodec", "SnappyCodec", "Lz4Codec",
			"deflate", "gzip", "bzip2", "zstd", "snappy"), "DefaultCodec",
		"The output is compressed with this codec, if compression is turned on. DefaultCodec is deflate for text, gzip for CSV and JSON lines, and Snappy for Parquet.")
	LazyOutput = define("muster.output.lazy", boolean, "false",
		"If true, a task that writes no records creates no part file.")
	OutputPipe = define("muster.output.pipe", text, "",
		"'muster job rerun-task' sets this to a named pipe. The records go to the pipe instead of a part file.")
	SampleStep = define("muster.output.sample.step", integer(0, math.MaxInt), "0",
		"--total-order sets this for the small job that it runs first, whose maps sample their keys at steps of this many bytes of input.")
)

// OutputShape lists the properties that describe a user's output folder. They do not apply to output that only Muster reads.
var OutputShape = []*Definition{
	OutputFormat.Definition, OutputColumns.Definition, PartitionBy.Definition, NamedOutputs.Definition, Overwrite.Definition,
}
