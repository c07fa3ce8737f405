package servers

import (
	"slices"
	"strings"
)

// DataNodes are the host names of the DataNodes that [Installation.HDFS] starts.
var DataNodes = []string{"node1", "node2", "node3"}

// HDFS starts two NameNodes and the DataNodes in dir, which becomes their clients' HADOOP_CONF_DIR.
func (i Installation) HDFS(dir string) (Server, error) {
	java := []string{"java", "-Xmx1g", "-Djava.io.tmpdir=" + dir, "-cp", i.path(".cache/minihdfs/*"), i.path("test/servers/minihdfs/MiniHDFS.java"), dir}
	stop, err := serve(dir, nil, slices.Concat(java, DataNodes), func(output string) bool { return strings.Contains(output, "ready\n") })
	return Server{URL: "hdfs://mini", Env: []string{"HADOOP_CONF_DIR=" + dir}, Stop: stop}, err
}
