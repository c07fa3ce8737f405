package storage

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/muster-mr/muster/conf"
)

type pairs = map[string]string

var farFuture = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// mockIssuers plays every service that gives credentials, and points the environment at itself. The access key names
// the service. It counts the requests to a host's metadata services.
func mockIssuers(t *testing.T) (url string, metadataRequests *atomic.Int64) {
	metadataRequests = new(atomic.Int64)
	expires := farFuture.Format(time.RFC3339)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch action := r.FormValue("Action"); {
		case action != "":
			fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SecretAccessKey>S</SecretAccessKey>"+
				"<SessionToken>T</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>", action, expires)
		case r.URL.Path == "/token":
			fmt.Fprint(w, `{"accessToken": "refreshed", "expiresIn": 3600}`)
		case r.URL.Path == "/federation/credentials":
			fmt.Fprintf(w, `{"roleCredentials": {"accessKeyId": %q, "secretAccessKey": "S", "sessionToken": "T", "expiration": %d}}`,
				r.Header.Get("X-Amz-Sso_bearer_token"), farFuture.UnixMilli())
		case r.URL.Path == "/container" || strings.HasSuffix(r.URL.Path, "/instance"):
			metadataRequests.Add(1)
			fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "S", "Token": "T", "Expiration": %q}`,
				r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]+r.Header.Get("Authorization"), expires)
		default:
			metadataRequests.Add(1)
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "600")
			fmt.Fprint(w, "instance")
		}
	}))
	t.Cleanup(server.Close)
	for _, name := range []string{"AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL_SSO", "AWS_ENDPOINT_URL_SSO_OIDC"} {
		t.Setenv(name, server.URL)
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	return server.URL, metadataRequests
}

func setEnv(t *testing.T, env pairs, mock string) {
	for name, value := range env {
		t.Setenv(name, strings.ReplaceAll(value, "MOCK", mock))
	}
}

func TestFindS3(t *testing.T) {
	profiles := pairs{
		".aws/credentials": "\ufeff[default]\r\naws_access_key_id = K1\r\naws_secret_access_key = S\r\n\r\n[lab]\r\nAWS_ACCESS_KEY_ID=K2\r\naws_secret_access_key=S\r\n",
		".aws/config": "[default]\nregion = eu-west-1\n[profile lab]\nendpoint_url = http://lab.invalid:8333\ns3 =\n  max_queue_size = 5\n" +
			"[profile role]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = lab\nservices = own\n[services own]\ns3 =\n  endpoint_url = http://own.invalid\n",
	}
	config := func(text string) pairs {
		return pairs{".aws/config": "[default]\n" + text, "my keys": `{"Version": 1, "AccessKeyId": "K5", "SecretAccessKey": "S"}`, "broken": "HUSH"}
	}
	signOn := func(text, cacheKey, token string) pairs {
		files := config("sso_account_id = 1\nsso_role_name = r\n" + text)
		files[fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(cacheKey)))] = token
		return files
	}
	const session = "sso_session = s\n[sso-session s]\nsso_region = us-east-1\nsso_start_url = https://start.invalid\n"
	envKeys := pairs{"AWS_ACCESS_KEY_ID": "K3", "AWS_SECRET_ACCESS_KEY": "S\r", "AWS_ENDPOINT_URL": "env.invalid"}
	for name, c := range map[string]struct {
		files, env, properties pairs
		// The defaults are left out of want. Keys from the mock expire.
		want     s3Access
		metadata bool
		refusal  string
	}{
		"default profile":     {files: profiles, want: s3Access{Region: "eu-west-1", AccessKey: "K1"}},
		"named profile":       {files: profiles, env: pairs{"AWS_PROFILE": "lab"}, want: s3Access{Endpoint: "http://lab.invalid:8333", AccessKey: "K2"}},
		"AWS_DEFAULT_PROFILE": {files: profiles, env: pairs{"AWS_DEFAULT_PROFILE": "lab"}, want: s3Access{Endpoint: "http://lab.invalid:8333", AccessKey: "K2"}},
		"role and services":   {files: profiles, env: pairs{"AWS_PROFILE": "role"}, want: s3Access{Endpoint: "http://own.invalid", AccessKey: "AssumeRole", Expires: farFuture}},
		"environment first":   {files: profiles, env: envKeys, want: s3Access{Endpoint: "https://env.invalid", Region: "eu-west-1", AccessKey: "K3"}},
		"properties before the environment": {env: envKeys,
			properties: pairs{"fs.s3a.access.key": "K4", "fs.s3a.secret.key": "S", "fs.s3a.endpoint": "all.invalid",
				"fs.s3a.bucket.data.endpoint": "one.invalid", "fs.s3a.connection.ssl.enabled": "false"},
			want: s3Access{Endpoint: "http://one.invalid", AccessKey: "K4"}},
		"open server":    {env: pairs{"AWS_ENDPOINT_URL": "http://open.invalid"}, want: s3Access{Endpoint: "http://open.invalid"}},
		"anonymous":      {files: config("defaults_mode = auto"), properties: pairs{"muster.s3.credentials": "anonymous"}},
		"process":        {files: config("credential_process = cat 'my keys'"), want: s3Access{AccessKey: "K5"}},
		"quoted process": {files: config(`credential_process = "cat" "my keys"`), want: s3Access{AccessKey: "K5"}},
		"sign-on is refreshed": {want: s3Access{AccessKey: "refreshed", Expires: farFuture},
			files: signOn(session, "s", `{"accessToken": "old", "expiresAt": "2001-01-01T00:00:00Z", "refreshToken": "r", "clientId": "c", "clientSecret": "s"}`)},
		"legacy sign-on": {want: s3Access{AccessKey: "cached", Expires: farFuture},
			files: signOn("sso_region = us-east-1\nsso_start_url = https://start.invalid/#/", "https://start.invalid/#/", `{"accessToken": "cached", "expiresAt": "2999-01-01T00:00:00Z"}`)},
		"a profile asks for the host's role": {files: config("role_arn = arn:aws:iam::1:role/r\ncredential_source = Ec2InstanceMetadata"),
			want: s3Access{AccessKey: "AssumeRole", Expires: farFuture}, metadata: true},
		"protection of one bucket": {properties: pairs{"muster.s3.credentials": "anonymous", "fs.s3a.encryption.algorithm": "AES256",
			"fs.s3a.bucket.data.server-side-encryption-algorithm": "SSE-KMS", "fs.s3a.acl.default": "BucketOwnerRead"},
			want: s3Access{Version: protectedVersion, s3Protection: s3Protection{Encryption: "aws:kms", ACL: "bucket-owner-read"}}},

		"nothing":                {refusal: "no S3 credentials"},
		"a container, unasked":   {env: pairs{"AWS_CONTAINER_CREDENTIALS_FULL_URI": "MOCK/container"}, refusal: "no S3 credentials"},
		"role without a source":  {files: config("role_arn = arn:aws:iam::1:role/r"), refusal: "source_profile"},
		"half a key":             {files: profiles, env: pairs{"AWS_ACCESS_KEY_ID": "K"}, refusal: "half"},
		"no profile":             {files: profiles, env: pairs{"AWS_PROFILE": "typo"}, refusal: `"typo": no profile file`},
		"no default profile":     {files: profiles, env: pairs{"AWS_DEFAULT_PROFILE": "typo"}, refusal: `"typo": no profile file`},
		"broken file":            {files: pairs{".aws/credentials": "[default]\naws_access_key_id = K\naws_secret_access_key HUSH\n"}, refusal: "partial credentials"},
		"broken process":         {files: config("credential_process = cat broken"), refusal: "as JSON"},
		"not signed on":          {files: signOn(session, "other", "{}"), refusal: "aws sso login"},
		"MFA":                    {files: config("role_arn = r\nmfa_serial = m\ncredential_source = Environment"), refusal: "MFA"},
		"client-side encryption": {properties: pairs{"fs.s3a.encryption.algorithm": "CSE-KMS"}, refusal: "cannot be honoured"},
		"short key":              {properties: pairs{"fs.s3a.encryption.algorithm": "SSE-C", "fs.s3a.encryption.key": "HUSH"}, refusal: "32 bytes"},
		"key without algorithm":  {properties: pairs{"fs.s3a.encryption.key": "HUSH"}, refusal: "would not be used"},
		"key with AES256":        {properties: pairs{"fs.s3a.encryption.algorithm": "AES256", "fs.s3a.encryption.key": "HUSH"}, refusal: "would not be used"},
		"unknown ACL":            {properties: pairs{"fs.s3a.acl.default": "Mine"}, refusal: "no canned ACL"},
		"tiny parts":             {properties: pairs{"fs.s3a.multipart.size": "1m"}, refusal: "between 5m and 5g"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, c.files)
			mock, metadataRequests := mockIssuers(t)
			setEnv(t, c.env, mock)
			got, err := findS3(c.properties, "data")
			if n := metadataRequests.Load(); (n > 0) != c.metadata {
				t.Errorf("the metadata services got %d requests", n)
			}
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "HUSH") || ignoreNotExist(err) == nil {
					t.Fatalf("got %v, want %q", err, c.refusal)
				}
				return
			}
			must(t, err)
			want := s3Access{Version: accessVersion, Endpoint: amazonEndpoint, Region: defaultRegion}
			for field, value := range map[*string]string{&want.Endpoint: c.want.Endpoint, &want.Region: c.want.Region, &want.AccessKey: c.want.AccessKey} {
				if value != "" {
					*field = value
				}
			}
			want.Version, want.Expires, want.s3Protection = max(want.Version, c.want.Version), c.want.Expires, c.want.s3Protection
			if want.AccessKey != "" {
				want.SecretKey = "S"
			}
			ignored := cmpopts.IgnoreFields(got, "SessionToken", "Profile", "Patience", "MetadataEndpoint")
			if diff := cmp.Diff(want, got, cmp.AllowUnexported(got), ignored); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// A worker has only the job's secrets and the variables that its tracker passes on.
func TestAWorkerTakesItsHostsRole(t *testing.T) {
	for want, env := range map[string]pairs{
		"instance":                  {"AWS_ACCESS_KEY_ID": "K", "AWS_SECRET_ACCESS_KEY": "S"},
		"containerpod":              {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "MOCK/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "token"},
		"AssumeRoleWithWebIdentity": {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": "arn:aws:iam::1:role/r"},
	} {
		t.Run(want, func(t *testing.T) {
			var signature atomic.Value
			user := faulty(t, pairs{"muster.s3.credentials": "instance"}, func(_ int64, w http.ResponseWriter, r *http.Request) {
				signature.Store(r.Header.Get("Authorization"))
				serveObject(w, r, "1")
			})
			mock, _ := mockIssuers(t)
			setEnv(t, env, mock)
			_, err := user.Store(testObject)
			must(t, err)
			passed := RoleVariables(user.Secrets())

			isolate(t, pairs{"token": "pod"})
			for _, variable := range passed {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			worker, err := connectS3(func() []byte { return []byte(user.Secrets()["s3://bucket/"]) })
			must(t, err)
			_, err = worker.Stat(t.Context(), testObject)
			must(t, err)
			if !strings.Contains(signature.Load().(string), "Credential="+want+"/") || os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
				t.Errorf("signed with %s, given %q", signature.Load(), passed)
			}
			other, _ := json.Marshal(s3Access{AccessKey: "K"})
			if passed := RoleVariables(pairs{"s3://bucket/": string(other)}); passed != nil {
				t.Errorf("a job with its own keys is given %q", passed)
			}
		})
	}
}

func TestKeysOfEncryptionAreSecrets(t *testing.T) {
	for _, name := range []string{"fs.s3a.encryption.key", "fs.s3a.bucket.b.server-side-encryption.key"} {
		if !conf.LooksSecret(name) {
			t.Errorf("%s would be shown", name)
		}
	}
}
