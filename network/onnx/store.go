package onnx

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	pb "github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

// A store reads a model's tensors for a builder.
type store struct {
	*rewrite.Builder
	folder string // where external data may be, or "" for nowhere
	files  []os.FileInfo
}

// readExternal returns the bytes of a tensor that lies in another file.
func (s *store) readExternal(entries []*pb.StringStringEntryProto, length int) ([]byte, error) {
	keys := map[string]string{}
	for _, entry := range entries {
		keys[entry.Key] = entry.Value
	}
	name := filepath.FromSlash(keys["location"])
	if s.folder == "" || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("its data is in %q, and external data is read only from the model's own folder", name)
	}
	root, err := os.OpenRoot(s.folder) // which also keeps links from leading out
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return nil, fmt.Errorf("its external data must be in the model's own folder: %w", err)
	}
	offset, err := strconv.ParseInt(cmp.Or(keys["offset"], "0"), 10, 64)
	if stated := keys["length"]; err != nil || offset < 0 || stated != "" && stated != strconv.Itoa(length) {
		return nil, fmt.Errorf("it needs %d bytes, and declares the offset %.40q and the length %.40q", length, keys["offset"], stated)
	}
	if !info.Mode().IsRegular() || offset > info.Size()-int64(length) {
		return nil, fmt.Errorf("it needs %d bytes from offset %d of %q, which is truncated or not a file", length, offset, name)
	}
	if !slices.ContainsFunc(s.files, func(seen os.FileInfo) bool { return os.SameFile(seen, info) }) {
		s.files = append(s.files, info)
		s.Allow(int(info.Size()))
	}
	if err := s.Spend(length / 4); err != nil {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, length)
	_, err = io.ReadFull(io.NewSectionReader(file, offset, int64(length)), data)
	return data, err
}
