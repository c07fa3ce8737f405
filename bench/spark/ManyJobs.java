import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Usage: ManyJobs INPUT JOBS SCRATCH. Times that many word counts, submitted at once to a warm Spark cluster. */
public class ManyJobs {
  public static void main(String[] args) throws InterruptedException {
    int jobs = Integer.parseInt(args[1]);
    try (JavaSparkContext spark = new JavaSparkContext()) {
      spark.setLogLevel("ERROR");
      runAtOnce(spark, args[0], Math.min(jobs, 100), args[2] + "/warm-up");
      long start = System.nanoTime();
      runAtOnce(spark, args[0], jobs, args[2] + "/timed");
      System.out.printf("spark-standalone-warm %.3f%n", (System.nanoTime() - start) / 1e9);
    }
  }

  static void runAtOnce(JavaSparkContext spark, String input, int jobs, String output) throws InterruptedException {
    List<Thread> clients = IntStream.range(0, jobs).mapToObj(i -> new Thread(() -> countWords(spark, input, output + i))).toList();
    for (Thread client : clients) {
      client.setUncaughtExceptionHandler((thread, failure) -> {
        failure.printStackTrace();
        System.exit(1);
      });
      client.start();
    }
    for (Thread client : clients) {
      client.join();
    }
  }

  /** One map and one reduce, as Muster gives a file this small. */
  static void countWords(JavaSparkContext spark, String input, String output) {
    spark.textFile(input, 1).flatMap(line -> Arrays.asList(line.split(" ")).iterator()).filter(word -> !word.isEmpty())
        .mapToPair(word -> new Tuple2<>(word, 1L)).reduceByKey(Long::sum, 1)
        .map(count -> count._1 + "\t" + count._2).saveAsTextFile(output);
  }
}
