import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * Usage: MiniHDFS DIR HOST... Runs HDFS on loopback with an active and a standby NameNode, one DataNode for
 * each host name, and an erasure-coded /striped/file. It writes a client's configuration into DIR, prints "ready",
 * and stops when its standard input closes.
 */
public class MiniHDFS {
  static final FsPermission OPEN = new FsPermission((short) 0777);
  static final String STRIPES = "XOR-2-1-1024k";

  public static void main(String[] args) throws Exception {
    File dir = new File(args[0]);
    String[] hosts = java.util.Arrays.copyOfRange(args, 1, args.length);
    Configuration conf = new HdfsConfiguration();
    conf.setInt("dfs.namenode.fs-limits.min-block-size", 1 << 20);
    conf.setInt("dfs.ls.limit", 100);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(dir, "data"))
        .nnTopology(MiniDFSNNTopology.simpleHATopology()).numDataNodes(hosts.length).hosts(hosts).build();
    cluster.waitActive();
    cluster.transitionToActive(1);
    DistributedFileSystem files = cluster.getFileSystem(1);
    files.setPermission(new Path("/"), OPEN);
    files.enableErasureCodingPolicy(STRIPES);
    try (OutputStream out = files.createFile(new Path("/striped/file")).recursive().ecPolicyName(STRIPES).build()) {
      out.write(new byte[3 << 20]);
    }
    files.setErasureCodingPolicy(new Path("/striped"), STRIPES);
    files.setPermission(new Path("/striped"), OPEN);

    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", "hdfs://mini");
    client.set("dfs.nameservices", "mini");
    client.set("dfs.ha.namenodes.mini", "nn0,nn1");
    client.set("dfs.client.failover.proxy.provider.mini", "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (int i = 0; i < 2; i++) {
      client.set("dfs.namenode.rpc-address.mini.nn" + i, "127.0.0.1:" + cluster.getNameNodePort(i));
      client.set("dfs.namenode.http-address.mini.nn" + i, "127.0.0.1:" + cluster.getNameNode(i).getHttpAddress().getPort());
    }
    try (OutputStream out = new FileOutputStream(new File(dir, "core-site.xml"))) {
      client.writeXml(out);
    }
    System.out.println("ready");
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
