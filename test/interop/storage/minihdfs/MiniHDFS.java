import java.io.File;
import java.io.FileOutputStream;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/**
 * Usage: MiniHDFS DIR HOST... Runs HDFS on loopback with one DataNode for each host name, writes a client's
 * configuration into DIR, prints "ready", and stops when its standard input closes.
 */
public class MiniHDFS {
  public static void main(String[] args) throws Exception {
    File dir = new File(args[0]);
    String[] hosts = java.util.Arrays.copyOfRange(args, 1, args.length);
    Configuration conf = new HdfsConfiguration();
    conf.setInt("dfs.namenode.fs-limits.min-block-size", 1 << 20);
    conf.setInt("dfs.ls.limit", 100);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(dir, "data"))
        .numDataNodes(hosts.length).hosts(hosts).build();
    cluster.waitActive();
    cluster.getFileSystem().setPermission(new Path("/"), new FsPermission((short) 0777));

    Configuration client = new Configuration(false);
    client.set("fs.defaultFS", "hdfs://127.0.0.1:" + cluster.getNameNodePort());
    client.set("dfs.namenode.http-address", "127.0.0.1:" + cluster.getNameNode().getHttpAddress().getPort());
    try (OutputStream out = new FileOutputStream(new File(dir, "core-site.xml"))) {
      client.writeXml(out);
    }
    System.out.println("ready");
    System.in.readAllBytes();
    Runtime.getRuntime().halt(0);
  }
}
