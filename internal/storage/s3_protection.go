package storage

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/muster-mr/muster/conf"
)

// s3Protection says who may read what is written, and who pays. Its fields hold the values of S3's headers.
type s3Protection struct {
	Encryption    string `json:",omitzero"`
	KMSKey        string `json:",omitzero"`
	CustomerKey   string `json:",omitzero"`
	ACL           string `json:",omitzero"`
	RequesterPays bool   `json:",omitzero"`
}

func findProtection(settings conf.Properties) (s3Protection, error) {
	p := s3Protection{RequesterPays: conf.S3RequesterPays.Get(settings)}
	key := strings.TrimSpace(conf.S3EncryptionKey.Get(settings))
	switch algorithm := strings.TrimSpace(conf.S3Encryption.Get(settings)); strings.ToUpper(algorithm) {
	case "":
	case "AES256", "SSE-S3":
		p.Encryption = string(types.ServerSideEncryptionAes256)
	case "SSE-KMS":
		p.Encryption, p.KMSKey = string(types.ServerSideEncryptionAwsKms), key
	case "DSSE-KMS":
		p.Encryption, p.KMSKey = string(types.ServerSideEncryptionAwsKmsDsse), key
	case "SSE-C":
		if raw, err := base64.StdEncoding.DecodeString(key); err != nil || len(raw) != 32 {
			return p, fmt.Errorf("SSE-C needs a key of 32 bytes: give it in base64 as %s", conf.S3EncryptionKey.Name())
		}
		p.CustomerKey = key
	default:
		return p, fmt.Errorf("property %s=%q cannot be honoured: Muster lets the server encrypt, with AES256, SSE-KMS, DSSE-KMS or SSE-C", conf.S3Encryption.Name(), algorithm)
	}
	if key != "" && p.KMSKey == "" && p.CustomerKey == "" {
		return p, fmt.Errorf("the key in %s would not be used: set %s to SSE-KMS, DSSE-KMS or SSE-C, or leave the key empty for this bucket",
			conf.S3EncryptionKey.Name(), conf.S3Encryption.Name())
	}
	if acl := strings.TrimSpace(conf.S3ACL.Get(settings)); acl != "" {
		// Hadoop writes BucketOwnerRead where S3 writes bucket-owner-read.
		known := append(types.ObjectCannedACL("").Values(), "log-delivery-write")
		i := slices.IndexFunc(known, func(name types.ObjectCannedACL) bool {
			return strings.EqualFold(strings.ReplaceAll(string(name), "-", ""), strings.ReplaceAll(acl, "-", ""))
		})
		if i < 0 {
			return p, fmt.Errorf("property %s=%q names no canned ACL: use one of %v", conf.S3ACL.Name(), acl, known)
		}
		p.ACL = string(known[i])
	}
	return p, settings.CheckS3()
}

// addHeaders gives a request the headers that S3 takes for its operation.
func (p s3Protection) addHeaders(stack *middleware.Stack) error {
	headers := map[string]string{}
	is := func(operations ...string) bool { return slices.Contains(operations, stack.ID()) }
	if p.RequesterPays {
		headers["x-amz-request-payer"] = "requester"
	}
	creates := is("PutObject", "CreateMultipartUpload", "CopyObject")
	if creates {
		headers["x-amz-acl"] = p.ACL
		headers["x-amz-server-side-encryption"] = p.Encryption
		headers["x-amz-server-side-encryption-aws-kms-key-id"] = p.KMSKey
	}
	if p.CustomerKey != "" && (creates || is("GetObject", "HeadObject", "UploadPart", "CompleteMultipartUpload")) {
		const prefix = "x-amz-server-side-encryption-customer-"
		raw, _ := base64.StdEncoding.DecodeString(p.CustomerKey)
		sum := md5.Sum(raw)
		headers[prefix+"algorithm"], headers[prefix+"key"], headers[prefix+"key-md5"] = "AES256", p.CustomerKey, base64.StdEncoding.EncodeToString(sum[:])
	}
	for name, value := range headers {
		if value == "" {
			continue
		}
		if err := smithyhttp.SetHeaderValue(name, value)(stack); err != nil {
			return err
		}
	}
	return nil
}
