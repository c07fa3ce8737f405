package servers

import (
	"net"
	"os"
	"slices"
	"strings"
)

// KMS starts Hadoop's key server in dir. Its URL is a value for hadoop.security.key.provider.path.
func (i Installation) KMS(dir string) (Server, error) {
	address := addressPicker()()
	host, port, _ := net.SplitHostPort(address)
	site := hadoopXML([]string{
		"hadoop.kms.key.provider.uri=jceks://file@" + dir + "/keys", "hadoop.kms.http.host=" + host, "hadoop.kms.http.port=" + port,
		"hadoop.kms.key.authorization.enable=false", "hadoop.http.temp.dir=" + dir + "/web",
	})
	logging := "log4j.rootLogger=INFO,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
	files := map[string][]byte{"kms-site.xml": site, "core-site.xml": hadoopXML(nil), "kms-acls.xml": hadoopXML(nil), "log4j.properties": []byte(logging)}
	for name, content := range files {
		if err := os.WriteFile(dir+"/"+name, content, 0o644); err != nil {
			return Server{}, err
		}
	}
	stop, err := serve(dir, nil, slices.Concat(smallJava, []string{
		"-Dkms.config.dir=" + dir, "-Dkms.log.dir=" + dir, "-Dlog4j.configuration=file:" + dir + "/log4j.properties",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", i.path(".cache/kms/*"), "org.apache.hadoop.crypto.key.kms.server.KMSWebServer",
	}), func(output string) bool { return strings.Contains(output, "Started ServerConnector") })
	return Server{URL: "kms://http@" + address + "/kms", Stop: stop}, err
}
