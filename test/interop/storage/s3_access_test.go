//go:build interop

package storage_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/muster-mr/muster/internal/storage"
	"github.com/muster-mr/muster/internal/storage/storagetest"
	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/servers"
)

// s3Protection writes, reads and moves files under each kind of protection. The proxy plays a bucket's policy.
func s3Protection(t *testing.T, endpoint string, api *s3.Client) {
	const encryption, customerKey = "X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Customer-Key"
	key := base64.StdEncoding.EncodeToString(storagetest.Noise(32))
	for name, c := range map[string]struct {
		properties []string
		// onCreation are the headers that every new object must have. The server is not shown those in unknown.
		onCreation map[string]string
		unknown    []string
	}{
		"aes": {properties: []string{"fs.s3a.encryption.algorithm=AES256"}, onCreation: map[string]string{encryption: "AES256"}},
		"own": {properties: []string{"fs.s3a.encryption.algorithm=SSE-C", "fs.s3a.encryption.key=" + key}, onCreation: map[string]string{customerKey: key}},
		"kms": {
			properties: []string{"fs.s3a.server-side-encryption-algorithm=SSE-KMS", "fs.s3a.server-side-encryption.key=alias/jobs",
				"fs.s3a.acl.default=BucketOwnerFullControl", "fs.s3a.requester.pays.enabled=true"},
			onCreation: map[string]string{encryption: "aws:kms", encryption + "-Aws-Kms-Key-Id": "alias/jobs", "X-Amz-Acl": "bucket-owner-full-control"},
			unknown:    []string{encryption, encryption + "-Aws-Kms-Key-Id"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := newProxy(t, endpoint)
			proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				want, query := map[string]string{"X-Amz-Sdk-Checksum-Algorithm": "", "X-Amz-Checksum-Crc32": ""}, r.URL.Query()
				if name == "kms" {
					want["X-Amz-Request-Payer"] = "requester"
				}
				if r.Method == http.MethodPut && !query.Has("uploadId") || query.Has("uploads") {
					maps.Copy(want, c.onCreation)
				}
				for header, value := range want {
					if got := r.Header.Get(header); got != value {
						t.Errorf("%s %s has %s: %q, want %q", r.Method, r.URL, header, got, value)
					}
				}
				carriesData := r.Method == http.MethodPut && r.Header.Get("X-Amz-Copy-Source") == "" || query.Has("delete")
				if carriesData && r.Header.Get("Content-Md5") == "" {
					t.Errorf("%s %s has no checksum, which Object Lock demands", r.Method, r.URL)
				}
				for _, header := range c.unknown {
					servers.DropHeader(r, header)
				}
				server.ServeHTTP(w, r)
			})
			var options []string
			for _, property := range append(c.properties, "fs.s3a.multipart.size=5m") {
				options = append(options, "-D", property)
			}
			writeReadAndMove(t, s3User(t, proxy.URL), "s3://data/protected/"+name, options)
			if name == "own" && s3User(t, endpoint).Try("fs", "-cat", "s3://data/protected/own/moved").Code == 0 {
				t.Error("the file was read without its key")
			}
		})
	}
	t.Run("object lock", func(t *testing.T) {
		_, err := api.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("locked"), ObjectLockEnabledForBucket: new(true)})
		must(t, err)
		_, err = api.PutObjectLockConfiguration(t.Context(), &s3.PutObjectLockConfigurationInput{Bucket: new("locked"), ObjectLockConfiguration: &types.ObjectLockConfiguration{
			ObjectLockEnabled: types.ObjectLockEnabledEnabled,
			Rule:              &types.ObjectLockRule{DefaultRetention: &types.DefaultRetention{Mode: types.ObjectLockRetentionModeGovernance, Days: new(int32(1))}},
		}})
		must(t, err)
		writeReadAndMove(t, s3User(t, endpoint), "s3://locked/files", nil)
	})
}

func writeReadAndMove(t *testing.T, u *harness.User, dir string, options []string) {
	run := func(command string, args ...string) string {
		return u.Run(append(append([]string{command}, options...), args...)...).Stdout
	}
	content := strings.Repeat("key\tand a value that fills the line\n", 160_000)
	u.Write("in/big", content)
	u.Write("in/small", "a\tb\n")
	u.Write("in/empty", "")
	run("fs", "-put", "in", dir+"/in")
	run("streaming", "-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat", "-reducer", "cat")
	if got := run("fs", "-cat", dir+"/out/part-*"); got != "a\tb\n"+content {
		t.Errorf("the job wrote %d bytes that are not its input", len(got))
	}
	run("fs", "-mv", dir+"/in/small", dir+"/moved")
	if got := run("fs", "-cat", dir+"/moved"); got != "a\tb\n" {
		t.Errorf("the moved file holds %q", got)
	}
}

// s3Role runs a job whose client and tracker each get the keys from a mock of a container's own service.
func s3Role(t *testing.T, endpoint string) {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q}`, servers.AccessKey, servers.SecretKey)
	}))
	defer issuer.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.URL)
	u := harness.New(t)
	// A worker that was given no variables would ask for an instance's role. The job names the mock for that too.
	u.Env = []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT=" + issuer.URL, "AWS_ENDPOINT_URL=" + endpoint}
	u.JobTracker().TaskTracker("one", "")
	writeReadAndMove(t, u, "s3://data/role", []string{"-D", "muster.s3.credentials=instance"})
}

// askBotocore prints what botocore makes of its environment. Making a client sends no request.
const askBotocore = `
import botocore.session
session = botocore.session.get_session()
meta = session.create_client("s3").meta
print(session.get_credentials().access_key, meta.region_name, meta.endpoint_url)
`

func TestS3ProfilesAreReadAsByBotocore(t *testing.T) {
	if log, err := exec.Command("../../venv", "botocore", "requirements.txt").CombinedOutput(); err != nil {
		t.Fatalf("installing botocore: %v\n%s", err, log)
	}
	dir := t.TempDir()
	tool := filepath.Join(dir, "my tool")
	must(t, os.WriteFile(tool, []byte("#!/bin/sh\n"+`echo '{"Version": 1, "AccessKeyId": "TOOL'$#'", "SecretAccessKey": "S"}'`), 0o755))
	must(t, os.Symlink(tool, filepath.Join(dir, "tool")))
	must(t, os.WriteFile(filepath.Join(dir, "credentials"), []byte("[default]\naws_access_key_id=DEFAULT\naws_secret_access_key=S\n"+
		"[both]\nAWS_ACCESS_KEY_ID: CREDENTIALS\naws_secret_access_key: S\n"), 0o644))
	config := ""
	for section, lines := range map[string]string{
		"default":        "",
		"profile both":   "aws_access_key_id = CONFIG\naws_secret_access_key = S",
		"profile bare":   "credential_process = " + filepath.Join(dir, "tool"),
		"profile quoted": `credential_process = "` + tool + `"`,
		"profile words":  `credential_process = "` + tool + `" one "two words"`,
		"profile own":    "aws_access_key_id = OWN\naws_secret_access_key = S\nservices = own",
	} {
		config += "[" + section + "]\nregion = eu-west-1\nendpoint_url = http://profile.invalid\n" + lines + "\n"
	}
	must(t, os.WriteFile(filepath.Join(dir, "config"), []byte(config+"[services own]\ns3 =\n  endpoint_url = http://services.invalid\n"), 0o644))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "credentials"))

	for _, env := range []string{
		"", "AWS_PROFILE=both", "AWS_DEFAULT_PROFILE=both", "AWS_PROFILE=bare", "AWS_PROFILE=quoted", "AWS_PROFILE=words", "AWS_PROFILE=own",
		"AWS_PROFILE=own AWS_ENDPOINT_URL=http://all.invalid", "AWS_ENDPOINT_URL=http://all.invalid AWS_ENDPOINT_URL_S3=http://s3.invalid",
		"AWS_PROFILE=both AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=S AWS_DEFAULT_REGION=me-west-1",
	} {
		t.Run(env, func(t *testing.T) {
			for variable := range strings.FieldsSeq(env) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			want, err := exec.Command("../../../.cache/botocore/bin/python", "-c", askBotocore).Output()
			must(t, err)
			client, root := storage.ForUser(nil), storage.URL{Scheme: storage.SchemeS3, Host: "data", Path: "/"}
			_, err = client.Store(root)
			must(t, err)
			var got struct{ AccessKey, Region, Endpoint string }
			must(t, json.Unmarshal([]byte(client.Secrets()[root.String()]), &got))
			if fmt.Sprintln(got.AccessKey, got.Region, got.Endpoint) != string(want) {
				t.Errorf("got %v, but botocore has %s", got, want)
			}
		})
	}
}
