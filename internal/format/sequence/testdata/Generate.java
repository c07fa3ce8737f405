// Writes the files of this folder with Hadoop 3.4.1, and beside them what Hadoop prints for their records.
// Run it here, with hadoop-client-api, hadoop-client-runtime, snappy-java and lz4-java on the class path.
import java.io.*;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.util.ReflectionUtils;

public class Generate {
  static final Configuration conf = new Configuration();

  static void write(String name, String text, CompressionType type, CompressionCodec codec, Writable... pairs) throws IOException {
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("by"), new Text("Generate.java"));
    try (FSDataOutputStream out = new FSDataOutputStream(new FileOutputStream(name + ".seq"), null);
        PrintStream printed = new PrintStream(text + ".txt", "UTF-8");
        SequenceFile.Writer writer = SequenceFile.createWriter(conf, SequenceFile.Writer.stream(out),
            SequenceFile.Writer.keyClass(pairs[0].getClass()), SequenceFile.Writer.valueClass(pairs[1].getClass()),
            SequenceFile.Writer.compression(type, codec), SequenceFile.Writer.metadata(metadata))) {
      for (int i = 0; i < pairs.length; i += 2) {
        writer.append(pairs[i], pairs[i + 1]);
        printed.print(pairs[i] + "\t" + pairs[i + 1] + "\n");
        if (i % 14 == 12) {
          writer.sync();
        }
      }
    }
  }

  static void write(String name, Writable... pairs) throws IOException {
    write(name, name, CompressionType.NONE, null, pairs);
  }

  public static void main(String[] args) throws IOException {
    Writable[] words = new Writable[56];
    for (int i = 0; i < words.length / 2; i++) {
      words[2 * i] = new LongWritable((i - 3) * 1_000_000_007L);
      words[2 * i + 1] = new Text("caf\u00e9\t".repeat(i == 9 ? 60 : i % 3));
    }
    write("words", words);
    for (Class<? extends CompressionCodec> type : List.of(
        DefaultCodec.class, GzipCodec.class, BZip2Codec.class, SnappyCodec.class, Lz4Codec.class)) {
      CompressionCodec codec = ReflectionUtils.newInstance(type, conf);
      String suffix = codec.getDefaultExtension();
      write("words.record" + suffix, "words", CompressionType.RECORD, codec, words);
      write("words.block" + suffix, "words", CompressionType.BLOCK, codec, words);
      if (type == SnappyCodec.class || type == Lz4Codec.class) {
        codec.createOutputStream(new FileOutputStream("../../content/testdata/empty" + suffix)).close();
        try (OutputStream out = codec.createOutputStream(new FileOutputStream("../../content/testdata/pears" + suffix))) {
          out.write("pear\n".getBytes());
          out.write("pear\n".repeat(59_999).getBytes()); // This is a block of two chunks.
        }
      }
    }
    write("ints", new IntWritable(-1), new ShortWritable((short) -300), new IntWritable(Integer.MAX_VALUE), new ShortWritable((short) 7));
    write("varints", new VIntWritable(-112), new VLongWritable(Long.MIN_VALUE), new VIntWritable(-113), new VLongWritable(128),
        new VIntWritable(127), new VLongWritable(Long.MAX_VALUE));
    write("small", new ByteWritable((byte) -2), new BooleanWritable(true), new ByteWritable((byte) 3), new BooleanWritable(false));
    write("bytes", NullWritable.get(), new BytesWritable(new byte[] {'a', -1, 0}), NullWritable.get(), new BytesWritable());
    write("nulls.block", "nulls", CompressionType.BLOCK, ReflectionUtils.newInstance(SnappyCodec.class, conf), new Text("a"), NullWritable.get());
    List<Writable> floats = new ArrayList<>();
    for (double d : new double[] {0, -0.0, 1, 0.1, 0.001, 0.0001, 9999999, 1e7, -1.25e30, Double.MIN_VALUE, 1 / 0.0, -1 / 0.0, 0 / 0.0}) {
      floats.addAll(List.of(new FloatWritable((float) d), new DoubleWritable(d)));
    }
    write("floats", floats.toArray(new Writable[0]));
    write("unknown", new Text("a"), new MapWritable());
    new File("unknown.txt").delete();
  }
}
