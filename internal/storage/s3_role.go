package storage

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// RoleVariables returns the variables, as NAME=VALUE, by which this host finds its role on EKS, ECS or EC2. They are
// for the workers of a job that asked for each host's own credentials, and there are none for any other job.
func RoleVariables(secrets map[string]string) (variables []string) {
	wanted := false
	for _, text := range secrets {
		var access s3Access
		wanted = wanted || json.Unmarshal([]byte(text), &access) == nil && access.Instance
	}
	if !wanted {
		return nil
	}
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE=", "AWS_ROLE_", "AWS_CONTAINER_", "AWS_EC2_METADATA_", "AWS_ENDPOINT_URL_STS="} {
			if strings.HasPrefix(variable, prefix) {
				variables = append(variables, variable)
			}
		}
	}
	return variables
}

// hostRole returns the credentials of this host's pod, container or instance. The library's own search would take the
// account's keys and profile first.
func hostRole(access s3Access) (*aws.CredentialsCache, error) {
	env, err := config.NewEnvConfig()
	if err != nil {
		return nil, err
	}
	settings := aws.Config{Region: cmp.Or(access.Region, defaultRegion), ConfigSources: []any{env}, Logger: logging.Nop{}}
	container := env.ContainerCredentialsEndpoint
	if env.ContainerCredentialsRelativePath != "" {
		container = "http://169.254.170.2" + env.ContainerCredentialsRelativePath
	}
	var source aws.CredentialsProvider
	switch {
	case env.WebIdentityTokenFilePath != "":
		source = stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(settings), env.RoleARN, stscreds.IdentityTokenFile(env.WebIdentityTokenFilePath),
			func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = env.RoleSessionName })
	case container != "":
		source = endpointcreds.New(container, func(o *endpointcreds.Options) {
			o.AuthorizationToken = env.ContainerAuthorizationToken
			if path := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); path != "" {
				o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
					token, err := os.ReadFile(path)
					return string(token), err
				})
			}
		})
	default:
		source = ec2rolecreds.New(func(o *ec2rolecreds.Options) {
			o.Client = imds.NewFromConfig(settings, func(o *imds.Options) { o.Endpoint = cmp.Or(access.MetadataEndpoint, o.Endpoint) })
		})
	}
	// As a plain function, the source is asked again at every try. The library would pause for minutes after a failure.
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(source.Retrieve), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }), nil
}
