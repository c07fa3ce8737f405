package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/muster-mr/muster/internal/base/syntax"
	"github.com/muster-mr/muster/internal/base/wait"
	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// hdfsStore is one HDFS, as one user. It speaks the protocol itself, because the Go library for HDFS can neither
// repair a write pipeline, nor avoid a dead DataNode, nor repeat a call safely.
type hdfsStore struct {
	hdfsAccess
	*nameNodes
	// defaults is nil until a NameNode has been asked.
	defaults atomic.Pointer[pb.Defaults]
	// key is nil until it is needed, and after a DataNode has refused it.
	key atomic.Pointer[pb.TransferKey]
	// suspects holds, by address, the DataNodes that have failed and have not answered since.
	suspects sync.Map
}

// connectHDFS contacts nothing yet.
func connectHDFS(access []byte) (FileSystem, error) {
	h := &hdfsStore{}
	err := json.Unmarshal(access, &h.hdfsAccess)
	h.nameNodes = newNameNodes(h.hdfsAccess)
	return h, err
}

func (h *hdfsStore) serverDefaults(ctx context.Context) (*pb.Defaults, error) {
	if defaults := h.defaults.Load(); defaults != nil {
		return defaults, nil
	}
	var answer pb.DefaultsAnswer
	if err := h.call(ctx, "getServerDefaults", &pb.Empty{}, &answer); err != nil {
		return nil, err
	}
	h.defaults.Store(answer.Defaults)
	return answer.Defaults, nil
}

// checkContent refuses what Muster cannot read or write as a file.
func checkContent(status *pb.FileStatus) error {
	switch {
	case status.GetType() == hdfsFolder:
		return syscall.EISDIR
	case status.GetErasureCoding() != nil:
		return errors.New("erasure coding is not supported: use a folder that is replicated (hdfs ec -setPolicy -replicate)")
	}
	return nil
}

const (
	hdfsFolder = 1
	hdfsSticky = 0o1000
)

func hdfsInfo(u URL, status *pb.FileStatus) Info {
	bits := status.GetPermission().GetBits()
	mode := fs.FileMode(bits).Perm()
	if bits&hdfsSticky != 0 {
		mode |= fs.ModeSticky
	}
	if status.GetType() == hdfsFolder {
		mode |= fs.ModeDir
	}
	return Info{
		URL: u, Size: status.GetLength(), Modified: time.UnixMilli(status.GetModified()), Accessed: time.UnixMilli(status.GetAccessed()),
		Mode: mode, Owner: status.GetOwner(), Group: status.GetGroup(), Replicas: int(status.GetReplicas()), BlockSize: status.GetBlockSize(),
	}
}

func (h *hdfsStore) status(ctx context.Context, u URL) (*pb.FileStatus, error) {
	var answer pb.StatusAnswer
	err := h.call(ctx, "getFileInfo", &pb.Name{Name: &u.Path}, &answer)
	if err == nil && answer.Status == nil {
		err = fs.ErrNotExist
	}
	return answer.Status, err
}

func (h *hdfsStore) Stat(ctx context.Context, u URL) (Info, error) {
	status, err := h.status(ctx, u)
	if err != nil {
		return Info{}, pathError("stat", u, err)
	}
	return hdfsInfo(u, status), nil
}

func (h *hdfsStore) List(ctx context.Context, dir URL) (infos []Info, _ error) {
	request := &pb.List{Path: &dir.Path, StartAfter: []byte{}, WithLocations: new(false)}
	for {
		var answer pb.ListAnswer
		if err := h.call(ctx, "getListing", request, &answer); err != nil {
			return nil, pathError("list", dir, err)
		}
		if answer.Listing == nil {
			return nil, pathError("list", dir, fs.ErrNotExist)
		}
		for _, entry := range answer.Listing.Entries {
			// A file is listed as itself, without a name.
			if len(entry.Name) == 0 {
				return nil, pathError("list", dir, syscall.ENOTDIR)
			}
			infos = append(infos, hdfsInfo(dir.Join(string(entry.Name)), entry))
			request.StartAfter = entry.Name
		}
		if answer.Listing.GetRemaining() == 0 {
			return sortByName(infos), nil
		}
	}
}

// locate returns the blocks that hold a range of a file, each with its nearest DataNode first.
func (h *hdfsStore) locate(ctx context.Context, u URL, offset, length int64) ([]*pb.LocatedBlock, error) {
	var answer pb.LocateAnswer
	err := h.call(ctx, "getBlockLocations", &pb.Locate{Path: &u.Path, Offset: &offset, Length: &length}, &answer)
	return answer.GetLocated().GetBlocks(), err
}

func (h *hdfsStore) Blocks(ctx context.Context, file Info) (blocks []Block, _ error) {
	all, err := h.locate(ctx, file.URL, 0, file.Size)
	for _, located := range all {
		block := Block{Start: located.GetOffset(), Length: located.GetBlock().GetLength()}
		for _, node := range located.Nodes {
			block.Hosts = append(block.Hosts, node.GetId().GetHost())
		}
		blocks = append(blocks, block)
	}
	return blocks, pathError("locate", file.URL, err)
}

// change makes a call whose answer says nothing.
func (h *hdfsStore) change(ctx context.Context, op string, u URL, method string, request proto.Message) error {
	return pathError(op, u, h.call(ctx, method, request, nil))
}

// Mkdir looks first, because to HDFS a folder that exists is no error.
func (h *hdfsStore) Mkdir(ctx context.Context, dir URL) error {
	if err := checkAbsent(ctx, h, "mkdir", dir); err != nil {
		return pathError("mkdir", dir, err)
	}
	return h.mkdirs(ctx, dir, 0o777&^h.Umask, false)
}

func (h *hdfsStore) mkdirs(ctx context.Context, dir URL, bits uint32, parents bool) error {
	return h.change(ctx, "mkdir", dir, "mkdirs", &pb.Mkdirs{Path: &dir.Path, Permission: &pb.Permission{Bits: &bits}, Parents: &parents})
}

func (h *hdfsStore) Remove(ctx context.Context, u URL) error {
	return h.change(ctx, "remove", u, "delete", &pb.Delete{Path: &u.Path, Recursive: new(true)})
}

func (h *hdfsStore) removeEmpty(ctx context.Context, dir URL) error {
	return h.change(ctx, "rmdir", dir, "delete", &pb.Delete{Path: &dir.Path, Recursive: new(false)})
}

func (h *hdfsStore) Rename(ctx context.Context, from, to URL) error {
	err := h.rename(ctx, from, to, false)
	if err == nil || errors.Is(err, ErrUnavailable) {
		return err
	}
	// HDFS has several ways to say that the target exists.
	return cmp.Or(checkAbsent(ctx, h, "rename", to), err)
}

func (h *hdfsStore) replace(from, to URL) error {
	return h.rename(context.Background(), from, to, true)
}

func (h *hdfsStore) rename(ctx context.Context, from, to URL, overwrite bool) error {
	return h.change(ctx, "rename", from, "rename2", &pb.Rename{From: &from.Path, To: &to.Path, Overwrite: &overwrite})
}

func (h *hdfsStore) Chmod(u URL, mode fs.FileMode) error {
	request := &pb.SetPermission{Path: &u.Path, Permission: &pb.Permission{Bits: new(syntax.OctalMode(mode))}}
	return h.change(context.Background(), "chmod", u, "setPermission", request)
}

func (h *hdfsStore) Chown(u URL, owner, group string) error {
	request := &pb.SetOwner{Path: &u.Path}
	if owner != "" {
		request.Owner = &owner
	}
	if group != "" {
		request.Group = &group
	}
	return h.change(context.Background(), "chown", u, "setOwner", request)
}

func (h *hdfsStore) Chtimes(u URL, accessed, modified time.Time) error {
	request := &pb.SetTimes{Path: &u.Path, Modified: new(modified.UnixMilli()), Accessed: new(accessed.UnixMilli())}
	return h.change(context.Background(), "touch", u, "setTimes", request)
}

func (h *hdfsStore) Space(u URL) (Space, error) {
	var space pb.Space
	err := h.call(context.Background(), "getFsStats", &pb.Empty{}, &space)
	return Space{space.GetCapacity(), space.GetUsed(), space.GetRemaining()}, pathError("statfs", u, err)
}

func (h *hdfsStore) setReplicas(ctx context.Context, u URL, replicas uint16, await bool) error {
	err := h.change(ctx, "setrep", u, "setReplication", &pb.SetReplication{Path: &u.Path, Replicas: new(uint32(replicas))})
	if err != nil || !await {
		return err
	}
	info, err := h.Stat(ctx, u)
	// HDFS offers no way to wait.
	for ; err == nil; err = wait.Sleep(ctx, time.Second) {
		blocks, err := h.Blocks(ctx, info)
		if !slices.ContainsFunc(blocks, func(block Block) bool { return len(block.Hosts) < int(replicas) }) {
			return err
		}
	}
	return err
}
