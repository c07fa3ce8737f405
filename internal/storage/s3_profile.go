package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/muster-mr/muster/internal/base/syntax"
)

// awsProfile is what the environment and AWS's config and credentials files say, as AWS's own library reads them.
type awsProfile struct {
	aws.Config
	name string
	// bundle is the path of the certificates to trust, if they are not the system's.
	bundle string
}

// loadProfile reads the files, which need not exist. It contacts nothing.
func loadProfile(ctx context.Context, needsKeys bool) (awsProfile, error) {
	env, err := config.NewEnvConfig()
	if err != nil {
		return awsProfile{}, err
	}
	profile := awsProfile{name: cmp.Or(env.SharedConfigProfile, config.DefaultSharedConfigProfile)}
	// The mode "auto" would ask the instance metadata service where it is.
	options := []func(*config.LoadOptions) error{config.WithDefaultsMode(aws.DefaultsModeLegacy), config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{})}
	if !needsKeys {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	for _, file := range []struct {
		path   string
		option func([]string) config.LoadOptionsFunc
	}{
		{cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename()), config.WithSharedConfigFiles},
		{cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename()), config.WithSharedCredentialsFiles},
	} {
		mended, err := mendProfileFile(file.path)
		if err != nil {
			return profile, profile.explain(err)
		} else if mended != nil {
			defer mended.Close()
			file.path = fmt.Sprint("/dev/fd/", mended.Fd())
		}
		options = append(options, file.option([]string{file.path}))
	}
	profile.Config, err = config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return profile, profile.explain(err)
	}
	var shared config.SharedConfig
	for _, source := range profile.ConfigSources {
		if found, ok := source.(config.SharedConfig); ok {
			shared = found
		}
	}
	if shared.Profile == "" && profile.name != config.DefaultSharedConfigProfile {
		return profile, profile.explain(config.SharedConfigProfileNotExistError{}) // The library checks only AWS_PROFILE.
	}
	profile.bundle = cmp.Or(env.CustomCABundle, shared.CustomCABundle)
	return profile, nil
}

// mendProfileFile returns a pipe from which the library reads a file as the aws command does, or nil if it does so
// anyway. The library would miss the section after a byte order mark, and break a command that starts and ends with
// a quote. A pipe keeps the keys off the disk.
func mendProfileFile(path string) (*os.File, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	quotedCommand := regexp.MustCompile(`(?im)^(credential_process[ \t]*=[ \t]*)(["'])`)
	mended := quotedCommand.ReplaceAll(syntax.DecodeText(content), []byte("${1}exec $2"))
	if bytes.Equal(mended, content) {
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err == nil {
		go func() {
			defer w.Close()
			_, _ = w.Write(mended) // It fails only if the library has stopped reading.
		}()
	}
	return r, err
}

// keys returns new credentials, which are empty if the user has none.
func (p awsProfile) keys(ctx context.Context) (aws.Credentials, error) {
	env := aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	if (env.AccessKeyID == "") != (env.SecretAccessKey == "") {
		return env, nil // The library would pass over half a key, and act as someone else.
	}
	// The library ends its search at the host's metadata services. Only a profile's credential_source asks for those.
	var sources []aws.CredentialSource
	if chain, ok := p.Credentials.(aws.CredentialProviderSource); ok {
		sources = chain.ProviderSources()
	}
	fromHost := len(sources) == 0 || slices.Contains(sources, aws.CredentialSourceIMDS) || slices.Contains(sources, aws.CredentialSourceHTTP)
	switch {
	case !fromHost || slices.Contains(sources, aws.CredentialSourceProfileNamedProvider):
		keys, err := p.Credentials.Retrieve(ctx)
		return keys, p.explain(err)
	case slices.Contains(sources, aws.CredentialSourceSTSAssumeRole):
		return aws.Credentials{}, p.explain(errors.New("role_arn needs a source_profile that has credentials, or a credential_source"))
	}
	return aws.Credentials{}, nil
}

// explain keeps only the text of an error, so that a missing program or token does not pass for a missing object.
func (p awsProfile) explain(err error) error {
	if err == nil {
		return nil
	}
	text := strings.TrimPrefix(reasonOf(err), "failed to refresh cached credentials, ")
	_, missing := err.(config.SharedConfigProfileNotExistError) //nolint:errorlint // inside another error it is about a source_profile
	switch {
	case missing:
		text = "no profile file has it: correct AWS_PROFILE"
	case errors.As(err, new(config.AssumeRoleTokenProviderNotSetError)):
		text = `Muster asks for no MFA code: run eval "$(aws configure export-credentials --format env)" and unset AWS_PROFILE`
	case strings.Contains(text, "parse failed of process output"):
		text = "its credential_process did not print credentials as JSON" // The library quotes the output, keys included.
	case strings.Contains(err.Error(), "SSO"):
		text += "; run 'aws sso login'"
	}
	return fmt.Errorf("AWS profile %q: %s", p.name, text)
}
