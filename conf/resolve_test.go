package conf

import (
	"strings"
	"testing"
)

func defined(t *testing.T, definitions string) Properties {
	p := Properties{}
	for definition := range strings.FieldsSeq(definitions) {
		if err := p.Define(definition); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestOnlyWhatAJobUsesRefusesIt(t *testing.T) {
	const mapOnly, streaming = " mapred.reduce.tasks=0", " stream.map.streamprocessor=cat"
	for _, c := range []struct{ setting, unusedWith, usedWith string }{
		{"mapred.output.compression.codec=com.example.Lzo", "", "mapred.output.compress=true"},
		{"mapred.text.key.comparator.options=-z", mapOnly, ""},
		{"mapred.text.key.partitioner.options=-z", "mapred.partitioner.class=HashPartitioner", ""},
		{"mapred.output.key.comparator.class=com.example.Order", mapOnly, ""},
		{"mapred.partitioner.class=com.example.Ranges", mapOnly, ""},
		{"mapred.output.value.groupfn.class=com.example.Groups", mapOnly, ""},
		{"mapred.line.input.format.linespermap=0", "", "mapred.input.format.class=NLineInputFormat"},
		{"stream.map.input=typedbytes", "", streaming},
		{"stream.map.input.writer.class=com.example.Writer", "", streaming},
		{"stream.reduce.output=rawbytes", streaming + mapOnly, streaming},
		{`stream.map.output.field.separator=\1`, "", streaming},
		{"mapreduce.map.skip.maxrecords=1", "mapreduce.map.skip.maxrecords=0", ""},
		{"mapreduce.job.acl-view-job=ana", "mapreduce.job.acl-view-job=", ""},
		{"mapred.output.key.class=org.apache.hadoop.io.LongWritable", "mapred.output.key.class=org.apache.hadoop.io.Text", ""},
		{"mapred.job.class=com.example.Job", "mapred.job.class=gold", ""},
	} {
		if _, err := defined(t, c.setting+" "+c.unusedWith).Resolved(); err != nil {
			t.Errorf("%s with %s: %v", c.setting, c.unusedWith, err)
		}
		name, _, _ := strings.Cut(c.setting, "=")
		used := defined(t, c.setting+" "+c.usedWith)
		if _, err := used.Resolved(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s with %s: got %v", c.setting, c.usedWith, err)
		}
		if _, err := used.ForStorage(); err != nil {
			t.Errorf("%s refuses a command that runs no job: %v", c.setting, err)
		}
	}
}

func TestCommonMistakesDoWhatWasMeant(t *testing.T) {
	for _, c := range []struct{ typed, name, want string }{
		{"mapred.text.key.comparator.options=-nr", KeyComparator.Name(), KeyFieldComparator},
		{"mapred.text.key.partitioner.options=-k1,1", Partitioner.Name(), KeyFieldPartitioner},
		{"num.key.fields.for.partition=1", Partitioner.Name(), KeyFieldPartitioner},
		{"num.key.fields.for.partition=0", Partitioner.Name(), ""},
		{"mapred.output.compression.codec=gzip", OutputCompress.Name(), "true"},
		{"mapred.output.compression.codec=gzip mapred.output.compress=false", OutputCompress.Name(), "false"},
		{"mapred.output.compression.codec=com.example.Lzo", OutputCompress.Name(), ""},
		{"mapred.line.input.format.linespermap=2", InputFormat.Name(), NLineInput},
		{`mapred.textoutputformat.separator=\t`, OutputSeparator.Name(), "\t"},
		{`mapred.textoutputformat.separator=\001\x02\u00e9é`, OutputSeparator.Name(), "\x01\x02éé"},
		{`mapred.textoutputformat.separator=\\t`, OutputSeparator.Name(), `\t`},
		{`mapred.textoutputformat.separator=\`, OutputSeparator.Name(), `\`},
		{`textinputformat.record.delimiter=\r\n`, RecordDelimiter.Name(), "\r\n"},
	} {
		p := defined(t, c.typed)
		p.Imply(p)
		if got, err := p.Resolved(); err != nil || got[c.name] != c.want {
			t.Errorf("with %s, %s is %q (%v), want %q", c.typed, c.name, got[c.name], err, c.want)
		}
	}
}

func TestS3ProtectionIsNotDropped(t *testing.T) {
	for _, setting := range []string{"fs.s3a.encryption.context=a=b", "fs.s3a.create.header.owner=me"} {
		if _, err := defined(t, setting).Resolved(); err != nil || defined(t, setting).CheckS3() == nil {
			t.Errorf("%s must refuse what uses S3, and nothing else (%v)", setting, err)
		}
	}
}
