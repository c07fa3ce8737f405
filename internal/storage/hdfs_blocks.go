package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

// webClient follows no redirect and uses no proxy: it talks to the NameNodes alone.
var webClient = &http.Client{
	Timeout:       dialTimeout,
	Transport:     &http.Transport{MaxIdleConnsPerHost: parallelRequests},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Blocks asks WebHDFS, because the library does not expose block locations. It tries each NameNode, since a standby
// refuses.
func (h *hdfsStore) Blocks(ctx context.Context, file Info) (blocks []Block, err error) {
	if failure := h.webFailure.Load(); failure != nil {
		return nil, *failure
	}
	answered := len(h.Web) == 0
	for _, address := range h.Web {
		blocks, err = h.locate(ctx, address, file.URL)
		if err == nil {
			return blocks, nil
		}
		_, silent := errors.AsType[*url.Error](err)
		answered = answered || !silent
		err = fmt.Errorf("no block locations from WebHDFS at %s (see dfs.namenode.http-address): %w", address, err)
	}
	if !answered && ctx.Err() == nil {
		h.webFailure.Store(&err)
	}
	return nil, err
}

// locate uses GET_BLOCK_LOCATIONS, which every Hadoop version has.
func (h *hdfsStore) locate(ctx context.Context, address string, file URL) ([]Block, error) {
	query := url.Values{"op": {"GET_BLOCK_LOCATIONS"}, "user.name": {h.User}}
	target := url.URL{Scheme: "http", Host: address, Path: "/webhdfs/v1" + file.Path, RawQuery: query.Encode()}
	target.RawPath = httpbinding.EscapePath(target.Path, false) // Jetty gives ; and + meanings of their own
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := webClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s for %s", response.Status, file.Path)
	}
	var answer struct {
		LocatedBlocks struct {
			LocatedBlocks []struct {
				StartOffset int64
				Block       struct{ NumBytes int64 }
				Locations   []struct{ HostName string }
			}
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	var blocks []Block
	for _, located := range answer.LocatedBlocks.LocatedBlocks {
		block := Block{Start: located.StartOffset, Length: located.Block.NumBytes}
		for _, location := range located.Locations {
			block.Hosts = append(block.Hosts, location.HostName)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}
