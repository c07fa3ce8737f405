package conf

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/muster-mr/muster/internal/base/syntax"
)

// Properties that say how to reach HDFS and S3. Hadoop's own are also read from $HADOOP_CONF_DIR.
var (
	DefaultFS = define("fs.defaultFS fs.default.name", text, "file:///",
		"A path that has no scheme is on this file system.")
	StoragePatience = define("muster.storage.patience", positiveDuration, "2m",
		"A call to HDFS or S3 is tried again for this long. A connection may stall for a quarter of it, and a job waits five times as long for its storage.")
	HDFSReplicas = define("dfs.replication", integer(0, 512), "0",
		"HDFS keeps this many copies of each block that the job writes. With 0, the NameNode's default applies.")
	HDFSBlockSize = define("dfs.blocksize dfs.block.size", binarySize, "0",
		"Files that are written to HDFS have this block size. With 0, the NameNode's default applies.")
	HDFSUmask = define("fs.permissions.umask-mode dfs.umaskmode", umask, "022",
		"The umask of new files, written as 022 or as u=rwx,g=rx,o=rx. If you do not set it, local files follow your own umask.")
	HDFSByHostname = define("dfs.client.use.datanode.hostname", boolean, "false",
		"If true, Muster connects to DataNodes by their host names instead of their IP addresses.")
	S3Endpoint = define("fs.s3a.endpoint", text, "",
		"The address of the S3 server, such as http://store:8333. It overrides AWS_ENDPOINT_URL.")
	S3Region = define("fs.s3a.endpoint.region", text, "",
		"The S3 region. It overrides AWS_REGION.")
	S3TLS = define("fs.s3a.connection.ssl.enabled", boolean, "true",
		"If true, TLS is used for an S3 endpoint that is written without http:// or https://.")
	S3Credentials = define("muster.s3.credentials", choice("user", "instance", "anonymous"), "user",
		"Chooses the credentials for S3: user takes the submitter's, instance takes those of each host's instance metadata service, and anonymous takes none.")
	S3AccessKey = define("fs.s3a.access.key", text, "",
		"An S3 access key. When the job is submitted, the key is moved out of the properties and into the job's secrets.")
	S3SecretKey = define("fs.s3a.secret.key", text, "",
		"The secret key that goes with fs.s3a.access.key. It is also moved into the job's secrets.")
	S3SessionToken = define("fs.s3a.session.token", text, "",
		"The session token of a temporary access key. It is also moved into the job's secrets.")
	S3Encryption = define("fs.s3a.encryption.algorithm fs.s3a.server-side-encryption-algorithm", text, "",
		"How S3 encrypts new objects: AES256, SSE-KMS, DSSE-KMS or SSE-C. If you do not set it, the bucket's default applies.")
	S3EncryptionKey = define("fs.s3a.encryption.key fs.s3a.server-side-encryption.key", text, "",
		"The name of the KMS key, or for SSE-C the key itself, in base64. It is also moved into the job's secrets.")
	S3ACL = define("fs.s3a.acl.default", text, "",
		"The canned ACL of new objects, such as BucketOwnerFullControl.")
	S3RequesterPays = define("fs.s3a.requester.pays.enabled", boolean, "false",
		"If true, you accept the charges of a bucket whose requester pays.")
	S3PartSize = define("fs.s3a.multipart.size", binarySize, "0",
		"Files are uploaded to S3 in at most 10,000 parts of this size, from 5m to 5g. With 0, parts have 8m, and grow in a file of over 39 GiB.")
)

// binarySize accepts Hadoop's suffixes, where 128m is 128 MiB.
var binarySize = valueType[int64]{"size", func(s string) (int64, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if strings.LastIndexAny(s, "kmgt") == len(s)-1 {
		s += "i"
	}
	n, err := humanize.ParseBytes(s)
	if err != nil || int64(n) < 0 {
		return 0, errors.New("use a number of bytes, or a size such as 128m")
	}
	return int64(n), nil
}}

// umask is octal, or names the permissions to allow, as in u=rwx,g=rx,o=.
var umask = valueType[uint32]{"mask", func(s string) (uint32, error) {
	s = strings.TrimSpace(s)
	if mask, err := strconv.ParseUint(s, 8, 9); err == nil {
		return uint32(mask), nil
	}
	change, err := syntax.ParseMode(s)
	if err != nil || strings.ContainsAny(s, "01234567Xt") {
		return 0, errors.New("use an octal mask such as 022, or the permissions to allow, such as u=rwx,g=rx,o=")
	}
	// Hadoop starts from no permissions, so a class that is not named gets none.
	if change(0)&0o700 != 0o700 {
		return 0, errors.New("this leaves the owner without access: list all that is allowed, such as u=rwx,g=rx,o=")
	}
	return uint32(fs.ModePerm &^ change(0)), nil
}}
