package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster-mr/muster/conf"
)

// These tests work out how a store would be reached, and contact none.

func site(pairs ...string) string {
	text := "<configuration>\n"
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return text + "</configuration>\n"
}

func TestFindHDFS(t *testing.T) {
	plain := site("master=nn", "fs.default.name=hdfs://${master}:9000")
	paired := site("fs.defaultFS=hdfs://big", "dfs.nameservices=big,bigger", "dfs.ha.namenodes.big=a, b", "dfs.namenode.rpc-address.bigger=x:1",
		"dfs.namenode.rpc-address.big.a=a:8020", "dfs.namenode.rpc-address.big.b=b:8020")
	for _, c := range []struct{ site, host, want string }{
		{plain, "nn", "[nn:9000]"},
		{plain, "other", "[other:8020]"},
		{paired, "big", "[a:8020 b:8020]"},
		{paired, "bigger", "[x:1]"},
		{site("fs.defaultFS=hdfs://nn"), "nn", "[nn:8020]"},
		{site(), "nn:1", "[nn:1]"},
		{site("hadoop.security.authentication=Kerberos"), "nn", "does not support"},
		{site("dfs.blocksize=huge"), "nn", "dfs.blocksize"},
		{"<configuration>", "nn", "core-site.xml"},
	} {
		t.Setenv("HADOOP_CONF_DIR", isolate(t, map[string]string{"core-site.xml": c.site}))
		t.Setenv("HADOOP_USER_NAME", "me")
		var access hdfsAccess
		settings, err := overHadoopConf(nil)
		if err == nil {
			access, err = findHDFS(settings, c.host)
		}
		if got := fmt.Sprint(access.NameNodes, err); !strings.Contains(got, c.want) {
			t.Errorf("%s with\n%sgot %s, want %s", c.host, c.site, got, c.want)
		}
	}
}

func TestAJobCarriesAccessOnlyToTheStoresItUses(t *testing.T) {
	isolate(t, nil)
	user := ForUser(conf.Properties{"fs.s3a.endpoint": "http://store.invalid", "fs.s3a.access.key": "K", "fs.s3a.secret.key": "S"})
	used, unused := URL{SchemeS3, "used", "/a"}, URL{SchemeS3, "unused", "/a"}
	if _, err := user.Stat(t.Context(), URL{Scheme: SchemeFile, Path: "/"}); err != nil || len(user.Secrets()) > 0 {
		t.Fatalf("a local job has secrets %v (%v)", user.Secrets(), err)
	}
	_, err := user.Store(used)
	must(t, err)
	_, err = ForJob(user.Secrets()).Store(used)
	must(t, err)
	if _, err := ForJob(user.Secrets()).Store(unused); err == nil {
		t.Error("the job reaches a bucket that it was not submitted with")
	}
}
