package options

import (
	"strings"
	"testing"
)

func TestDoubts(t *testing.T) {
	const (
		sorted    = "-jobconf mapred.output.key.comparator.class=KeyFieldBasedComparator "
		bySecond  = "-jobconf mapred.text.key.comparator.options=-k2,2n "
		twoFields = "-jobconf stream.num.map.output.key.fields=2 "
		commas    = "-jobconf stream.map.output.field.separator=, "
		keyCommas = "-jobconf map.output.key.field.separator=, "
	)
	for line, want := range map[string]string{
		sorted + bySecond + twoFields:                        "",
		sorted + bySecond + keyCommas:                        "",
		sorted + bySecond + twoFields + commas + keyCommas:   "",
		sorted + bySecond:                                    "name field 2, but the key ends after field 1",
		sorted + bySecond + twoFields + commas:               `joined by ",", but the key options look for tabs`,
		bySecond + twoFields:                                 "keycomparator.options has no effect without",
		"-jobconf num.key.fields.for.partition=1":            "no effect without -D mapreduce.job.partitioner.class",
		"-jobconf mapred.output.compression.codec=gzip":      "no effect without -D mapreduce.output.fileoutputformat.compress=true",
		`-jobconf stream.map.output.field.separator='\t'`:    `in bash, write $'\t'`,
		`-jobconf mapred.textoutputformat.separator='\u001'`: "plain backslash",
		`-jobconf mapred.textoutputformat.separator='\'`:     "",
		"-mapper tac":                    "the first counts: cat",
		"-mapper cat":                    "",
		"-reducer NONE":                  "",
		"-reducer wc -numReduceTasks 0":  "the reducer `wc` does not run",
		"-reducer NONE -combiner 'uniq'": "the combiner `uniq` does not run",
	} {
		options, request := accepted(t, "-mapper cat "+line)
		got := strings.Join(append(options.Doubts(request), request.Properties.Doubts()...), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", line, got, want)
		}
	}
}
