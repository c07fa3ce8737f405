package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/muster-mr/muster/conf"
)

const (
	// amazonEndpoint stands for Amazon's endpoint in the bucket's region.
	amazonEndpoint = "https://s3.amazonaws.com"
	defaultRegion  = "us-east-1"
	// protectedVersion is the version of an access that has [s3Protection]. A worker that would ignore those fields
	// knows only [accessVersion], and refuses the job.
	protectedVersion = 2
	// lookUpTimeout bounds the programs and services that give credentials.
	lookUpTimeout = time.Minute
)

// s3Access is all that another host needs to reach a bucket as the submitter.
type s3Access struct {
	Version int
	// Region is tried first. The server may name another.
	Endpoint, Region string
	FIPS             aws.FIPSEndpointState      `json:",omitzero"`
	DualStack        aws.DualStackEndpointState `json:",omitzero"`
	// Authority holds PEM certificates to trust instead of the system's.
	Authority string
	// Without a key, requests are anonymous.
	AccessKey, SecretKey, SessionToken string
	// Profile names the profile that the keys were looked up under.
	Profile string `json:",omitzero"`
	// Expires is set for keys that the submitter can renew.
	Expires time.Time `json:",omitzero"`
	// Instance makes each host use its own role. Its metadata service is at MetadataEndpoint if that is set.
	Instance         bool
	MetadataEndpoint string
	Patience         Patience
	// PartBytes, if set, is the size of every part of an upload.
	PartBytes int64 `json:",omitzero"`
	s3Protection
}

// findS3 works out how the user reaches a bucket: from properties, else the environment, else the profile. Every call
// asks for new keys.
func findS3(settings conf.Properties, bucket string) (access s3Access, err error) {
	settings = forBucket(settings, bucket)
	access = s3Access{Version: accessVersion, Patience: PatienceOf(settings), PartBytes: conf.S3PartSize.Get(settings)}
	if access.PartBytes != 0 && (access.PartBytes < minPartBytes || access.PartBytes > maxPartBytes) {
		return access, fmt.Errorf("S3 takes no parts of %d bytes: set %s between 5m and 5g", access.PartBytes, conf.S3PartSize.Name())
	}
	access.s3Protection, err = findProtection(settings)
	if err != nil {
		return access, err
	} else if access.s3Protection != (s3Protection{}) {
		access.Version = protectedVersion
	}

	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	source := conf.S3Credentials.Get(settings)
	keys := aws.Credentials{AccessKeyID: conf.S3AccessKey.Get(settings), SecretAccessKey: conf.S3SecretKey.Get(settings), SessionToken: conf.S3SessionToken.Get(settings)}
	needsKeys := source == "user" && keys.AccessKeyID+keys.SecretAccessKey == ""
	profile, err := loadProfile(ctx, needsKeys)
	if err != nil {
		return access, err
	}
	if err := access.findServer(settings, profile); err != nil {
		return access, err
	}
	if source != "user" {
		access.Instance, access.MetadataEndpoint = source == "instance", os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		return access, nil
	}
	if needsKeys {
		access.Profile = profile.name
		keys, err = profile.keys(ctx)
	}
	if err != nil {
		return access, err
	}
	return access, access.setKeys(keys)
}

// forBucket applies Hadoop's fs.s3a.bucket.NAME.* overrides.
func forBucket(settings conf.Properties, bucket string) conf.Properties {
	merged := settings.With(nil)
	for name, value := range settings {
		if rest, ok := strings.CutPrefix(name, "fs.s3a.bucket."+bucket+"."); ok {
			merged[conf.Canonical("fs.s3a."+rest)] = value
		}
	}
	return merged
}

func (a *s3Access) findServer(settings conf.Properties, profile awsProfile) error {
	configured := s3.NewFromConfig(profile.Config).Options()
	a.Region = cmp.Or(conf.S3Region.Get(settings), configured.Region)
	a.FIPS, a.DualStack = configured.EndpointOptions.UseFIPSEndpoint, configured.EndpointOptions.UseDualStackEndpoint
	a.Endpoint = strings.TrimSpace(cmp.Or(conf.S3Endpoint.Get(settings), aws.ToString(configured.BaseEndpoint), amazonEndpoint))
	switch {
	case strings.Contains(a.Endpoint, "://"):
	case conf.S3TLS.Get(settings):
		a.Endpoint = "https://" + a.Endpoint
	default:
		a.Endpoint = "http://" + a.Endpoint
	}
	if profile.bundle == "" || !strings.HasPrefix(a.Endpoint, "https:") {
		return nil
	}
	pem, err := os.ReadFile(profile.bundle)
	if err != nil {
		return fmt.Errorf("the S3 certificate bundle: %v", err) //nolint:errorlint // it must not pass for a missing object
	}
	a.Authority = string(pem)
	return nil
}

func (a *s3Access) setKeys(keys aws.Credentials) error {
	a.AccessKey, a.SecretKey, a.SessionToken = strings.TrimSpace(keys.AccessKeyID), strings.TrimSpace(keys.SecretAccessKey), strings.TrimSpace(keys.SessionToken)
	if keys.CanExpire {
		a.Expires = keys.Expires
	}
	switch {
	case (a.AccessKey == "") != (a.SecretKey == ""):
		return errors.New("half of an S3 credential is missing: give both the access key and its secret")
	case a.AccessKey == "" && a.Endpoint == amazonEndpoint:
		return fmt.Errorf("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or -D %s=instance or anonymous;"+
			" for a server other than Amazon's also set AWS_ENDPOINT_URL", conf.S3Credentials.Name())
	}
	return nil
}
