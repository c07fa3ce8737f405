import java.io.File;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/**
 * Usage: MiniHDFS namenode|datanode FILE... Runs one node of HDFS in the working folder, with the configuration in the
 * files. It prints "ready PID" once it serves.
 *
 * <p>A NameNode then takes orders, since its standard input is in use. It reads each from the file "order", and deletes
 * that file when it has obeyed.
 */
public class MiniHDFS {
  static final FsPermission OPEN = new FsPermission((short) 0777);
  static final String STRIPES = "XOR-2-1-1024k";
  static final StateChangeRequestInfo BY_HAND = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  public static void main(String[] args) {
    try {
      Configuration conf = new HdfsConfiguration();
      for (int i = 1; i < args.length; i++) {
        conf.addResource(new Path(args[i]));
      }
      if (args[0].equals("namenode")) {
        runNameNode(conf);
      } else {
        runDataNode(conf);
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  static void ready() {
    System.out.println("ready " + ProcessHandle.current().pid());
  }

  static void runDataNode(Configuration conf) throws Exception {
    DataNode.createDataNode(new String[0], conf);
    ready();
    Thread.currentThread().join();
  }

  static void runNameNode(Configuration conf) throws Exception {
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true); // Only processes die here, never the host.
    // The first NameNode formats the file system, and leaves a copy from which the second starts.
    File own = new File("name"), formatted = new File("../formatted");
    if (!formatted.exists()) {
      DefaultMetricsSystem.setMiniClusterMode(true); // Otherwise a process cannot both format and serve.
      NameNode.format(new Configuration(conf));
      copy(own, formatted, conf);
    } else if (!own.exists()) {
      copy(formatted, own, conf);
    }
    NameNode node = NameNode.createNameNode(new String[0], new Configuration(conf));
    ready();
    for (File order = new File("order"); ; Thread.sleep(20)) {
      if (order.exists()) {
        obey(node, Files.readString(order.toPath()), conf);
        order.delete();
      }
    }
  }

  static void copy(File from, File to, Configuration conf) throws Exception {
    FileUtil.copy(from, FileSystem.getLocal(conf).getRaw(), new Path(to.getAbsolutePath()), false, conf);
  }

  static void obey(NameNode node, String order, Configuration conf) throws Exception {
    switch (order) {
      case "active" -> node.getRpcServer().transitionToActive(BY_HAND);
      case "standby" -> node.getRpcServer().transitionToStandby(BY_HAND);
      case "await" -> awaitDataNodes(node);
      case "prepare" -> prepare((DistributedFileSystem) FileSystem.get(conf));
      default -> throw new IllegalArgumentException(order);
    }
  }

  static void awaitDataNodes(NameNode node) throws Exception {
    while (Arrays.stream(node.getRpcServer().getDatanodeReport(DatanodeReportType.LIVE)).filter(live -> live.getRemaining() > 0).count() < 3) {
      Thread.sleep(50);
    }
  }

  /** Opens the root to all users, and writes zeros to the erasure-coded /striped/file and, with a KMS, to /zone/file. */
  static void prepare(DistributedFileSystem files) throws Exception {
    files.setPermission(new Path("/"), OPEN);
    files.enableErasureCodingPolicy(STRIPES);
    try (OutputStream out = files.createFile(new Path("/striped/file")).recursive().ecPolicyName(STRIPES).build()) {
      out.write(new byte[3 << 20]);
    }
    files.setErasureCodingPolicy(new Path("/striped"), STRIPES);
    files.setPermission(new Path("/striped"), OPEN);
    KeyProvider keys = files.getKeyProvider();
    if (keys != null) {
      keys.createKey("key", KeyProvider.options(files.getConf()));
      files.mkdirs(new Path("/zone"));
      files.createEncryptionZone(new Path("/zone"), "key");
      try (OutputStream out = files.create(new Path("/zone/file"))) {
        out.write(new byte[1 << 20]);
      }
    }
  }
}
