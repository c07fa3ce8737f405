package storage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster-mr/muster/conf"
)

// These tests work out how a store would be reached, and contact none.

func TestFindS3(t *testing.T) {
	profiles := map[string]string{
		".aws/credentials": "\ufeff[default]\r\naws_access_key_id = K1\r\naws_secret_access_key = S1\r\n\r\n[lab]\r\nAWS_ACCESS_KEY_ID=K2\r\naws_secret_access_key=S2\r\n",
		".aws/config":      "[default]\nregion = eu-west-1\n[profile lab]\nendpoint_url = http://lab.invalid:8333\ns3 =\n  max_queue_size = 5\n",
	}
	for name, c := range map[string]struct {
		files, env, properties map[string]string
		want                   s3Access
		refusal                string
	}{
		"default profile": {files: profiles, want: s3Access{Endpoint: amazonEndpoint, AccessKey: "K1", SecretKey: "S1"}},
		"named profile": {files: profiles, env: map[string]string{"AWS_PROFILE": "lab"},
			want: s3Access{Endpoint: "http://lab.invalid:8333", Region: "us-east-1", AccessKey: "K2", SecretKey: "S2"}},
		"environment over profile": {files: profiles,
			env:  map[string]string{"AWS_ACCESS_KEY_ID": "K3", "AWS_SECRET_ACCESS_KEY": "S3\r", "AWS_SESSION_TOKEN": "T", "AWS_ENDPOINT_URL": "env.invalid"},
			want: s3Access{Endpoint: "https://env.invalid", Region: "eu-west-1", AccessKey: "K3", SecretKey: "S3", SessionToken: "T"}},
		"properties over environment": {env: map[string]string{"AWS_ACCESS_KEY_ID": "K3", "AWS_SECRET_ACCESS_KEY": "S3", "AWS_ENDPOINT_URL": "env.invalid"},
			properties: map[string]string{"fs.s3a.access.key": "K4", "fs.s3a.secret.key": "S4", "fs.s3a.endpoint": "all.invalid",
				"fs.s3a.bucket.data.endpoint": "one.invalid", "fs.s3a.connection.ssl.enabled": "false"},
			want: s3Access{Endpoint: "http://one.invalid", Region: "us-east-1", AccessKey: "K4", SecretKey: "S4"}},
		"open server": {env: map[string]string{"AWS_ENDPOINT_URL": "http://open.invalid"}, want: s3Access{Endpoint: "http://open.invalid", Region: "us-east-1"}},
		"anonymous":   {files: profiles, properties: map[string]string{"muster.s3.credentials": "anonymous"}, want: s3Access{Endpoint: amazonEndpoint}},
		"process": {files: map[string]string{".aws/config": "[default]\ncredential_process = cat keys\n", "keys": `{"AccessKeyId": "K5", "SecretAccessKey": "S5"}`},
			want: s3Access{Endpoint: amazonEndpoint, AccessKey: "K5", SecretKey: "S5"}},
		"role":        {files: map[string]string{".aws/config": "[default]\nrole_arn = x\n"}, refusal: "role_arn"},
		"nothing":     {refusal: "no S3 credentials"},
		"half a key":  {env: map[string]string{"AWS_ACCESS_KEY_ID": "K"}, refusal: "half"},
		"no profile":  {files: profiles, env: map[string]string{"AWS_PROFILE": "typo"}, refusal: `"typo"`},
		"broken file": {files: map[string]string{".aws/credentials": "[default]\naws_secret_access_key HUSH\n"}, refusal: "NAME = VALUE"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, c.files)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			got, err := findS3(c.properties, "data")
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "HUSH") {
					t.Fatalf("got %v, want %q", err, c.refusal)
				}
				return
			}
			must(t, err)
			c.want.Version = accessVersion
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func site(pairs ...string) string {
	text := "<configuration>\n"
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return text + "</configuration>\n"
}

func TestFindHDFS(t *testing.T) {
	plain := site("master=nn", "fs.default.name=hdfs://${master}:9000", "dfs.namenode.http-address=0.0.0.0:50070")
	paired := site("fs.defaultFS=hdfs://big", "dfs.nameservices=big,bigger", "dfs.ha.namenodes.big=a, b", "dfs.namenode.rpc-address.bigger=x:1",
		"dfs.namenode.rpc-address.big.a=a:8020", "dfs.namenode.rpc-address.big.b=b:8020", "dfs.namenode.http-address.big.a=a:80")
	for _, c := range []struct{ site, host, want string }{
		{plain, "nn", "[nn:9000] [nn:50070]"},
		{plain, "other", "[other:8020] []"},
		{paired, "big", "[a:8020 b:8020] [a:80 b:9870]"},
		{site("fs.defaultFS=hdfs://nn"), "nn", "[nn:8020] [nn:9870]"},
		{site(), "nn:1", "[nn:1] []"},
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
		if got := fmt.Sprint(access.NameNodes, access.Web, err); !strings.Contains(got, c.want) {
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
