package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/content"
	"github.com/muster-mr/muster/internal/format/parquet"
)

// settings are a job's properties of output, read once.
type settings struct {
	format    string
	separator string
	// suffix ends the name of each part.
	suffix string
	// codec compresses a whole file, and pageCodec the pages of Parquet.
	codec     *content.Codec
	pageCodec parquet.Codec

	declared              []column
	partitionBy           []string
	named, forSpreadsheet bool
}

// Check returns an error if a job's properties describe an output that cannot be written.
func Check(p conf.Properties) error {
	_, err := settingsOf(p)
	return err
}

// WantsRows reports whether the job's output makes use of the names and types of columns.
func WantsRows(p conf.Properties) bool {
	return isTable(conf.OutputFormat.Get(p)) || len(conf.PartitionBy.Get(p)) > 0
}

// IsTable reports whether the job writes CSV, JSON lines or Parquet.
func IsTable(p conf.Properties) bool { return isTable(conf.OutputFormat.Get(p)) }

func isTable(format string) bool { return hasHeader(format) || format == conf.JSONOutput }

// hasHeader reports whether a file names its columns once, so that all its rows must be known before it is written.
func hasHeader(format string) bool { return format == conf.CSVOutput || format == conf.ParquetOutput }

func settingsOf(p conf.Properties) (s *settings, err error) {
	s = &settings{
		format: conf.OutputFormat.Get(p), separator: conf.OutputSeparator.Get(p), pageCodec: parquet.Snappy,
		partitionBy: conf.PartitionBy.Get(p), forSpreadsheet: conf.CSVForSpreadsheet.Get(p),
	}
	s.named = conf.NamedOutputs.Get(p) || s.format == conf.MultipleOutput
	if isTable(s.format) {
		s.suffix = "." + s.format
	}
	if WantsRows(p) || s.named {
		s.separator = cmp.Or(s.separator, "\t")
	}
	switch codec := conf.OutputCodec.Get(p); {
	case !conf.OutputCompress.Get(p) || s.format == conf.NullOutput:
	case s.format == conf.ParquetOutput:
		s.pageCodec, err = parquet.CodecNamed(codec)
	case isTable(s.format) && codec == conf.OutputCodec.Default:
		s.codec = content.CodecNamed("gzip") // Few readers of tables know Hadoop's default.
	default:
		s.codec = content.CodecNamed(codec)
	}
	if err != nil {
		return s, err
	}
	if s.codec != nil {
		s.suffix += s.codec.Suffix
	}
	s.declared, err = parseColumns(conf.OutputColumns.Get(p))
	if err != nil {
		return s, fmt.Errorf("%s: %w", conf.OutputColumns.Name(), err)
	}
	return s, s.checkPartitionBy()
}

func (s *settings) checkPartitionBy() error {
	for i, name := range s.partitionBy {
		switch {
		case strings.IndexAny(name, "_.") == 0:
			return fmt.Errorf("--partition-by %s: readers skip a folder whose name starts with _ or a dot: rename the column", name)
		case slices.Contains(s.partitionBy[:i], name):
			return fmt.Errorf("--partition-by names %s twice", name)
		}
	}
	return nil
}
