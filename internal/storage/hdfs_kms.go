package storage

import (
	"bytes"
	"context"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// zoneProtocol is the version of encryption zones that Muster knows.
const zoneProtocol = 2

// kmsAddress matches the key servers that a NameNode names, such as kms://http@one;two:9600/kms.
var kmsAddress = regexp.MustCompile(`^kms://(https?)@([^:/]+)(.*?)/?$`)

// fileCipher returns the cipher of a file in an encryption zone, from an offset in the file, and nil for other files.
func (h *hdfsStore) fileCipher(ctx context.Context, status *pb.FileStatus, offset int64) (cipher.Stream, error) {
	file := status.Encryption
	if file == nil {
		return nil, nil
	}
	if file.GetSuite() != suiteAESCTR {
		return nil, errors.New("its encryption zone uses a cipher other than AES, which is not supported")
	}
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	servers := kmsAddress.FindStringSubmatch(defaults.GetKeyProvider())
	if servers == nil {
		return nil, fmt.Errorf("it is in an encryption zone whose keys are in %q, and only a KMS is supported", defaults.GetKeyProvider())
	}
	var key []byte
	err = h.Patience.Retry(ctx, func() (err error) {
		for host := range strings.SplitSeq(servers[2], ";") {
			key, err = h.decryptKey(ctx, servers[1]+"://"+host+servers[3], file)
			if !errors.Is(err, ErrUnavailable) {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot get the key of its encryption zone: %w", err)
	}
	return aesStream(key, file.Iv, offset)
}

// decryptKey has a key server decrypt a file's key.
func (h *hdfsStore) decryptKey(ctx context.Context, server string, file *pb.Encryption) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, h.Patience.Stall())
	defer cancel()
	body, _ := json.Marshal(map[string]any{"name": file.GetKeyName(), "iv": file.Iv, "material": file.Key}) // No value is invalid.
	target := fmt.Sprintf("%s/v1/keyversion/%s/_eek?eek_op=decrypt&user.name=%s", server, url.PathEscape(file.GetKeyVersion()), url.QueryEscape(h.User))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	// A transport follows no redirect, and this one uses no proxy.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, Unavailable(err)
	}
	defer response.Body.Close()
	var answer struct {
		Material        string
		RemoteException struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer)
	if err == nil && response.StatusCode == http.StatusOK {
		return base64.RawURLEncoding.DecodeString(answer.Material)
	}
	err = fmt.Errorf("%s answered %s %s", server, response.Status, answer.RemoteException.Message)
	if response.StatusCode == http.StatusOK || response.StatusCode > http.StatusInternalServerError {
		return nil, Unavailable(err)
	}
	return nil, err
}
