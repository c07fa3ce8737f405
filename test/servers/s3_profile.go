package servers

import (
	"errors"
	"fmt"
	"os"
)

// ExpiringProfile writes an AWS profile into dir whose credential_process gives tokens that the proxy accepts for a
// few seconds. It returns the variables that lead a client to both.
func (p *S3Proxy) ExpiringProfile(dir string, seconds int) (env []string, _ error) {
	issuer := fmt.Sprintf(`#!/bin/sh
expires=$(($(date +%%s) + %d))
echo '{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": "'$expires'", "Expiration": "'$(date -u -d @$expires +%%FT%%TZ)'"}'
`, seconds, AccessKey, SecretKey)
	return []string{"AWS_ENDPOINT_URL=" + p.URL, "AWS_CONFIG_FILE=" + dir + "/config"}, errors.Join(
		os.WriteFile(dir+"/issuer", []byte(issuer), 0o700),
		os.WriteFile(dir+"/config", []byte("[default]\ncredential_process = "+dir+"/issuer\n"), 0o600))
}
