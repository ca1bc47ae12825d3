package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Limits on what one stack may read.
const (
	MaxFileSize  = 4 << 20
	MaxTotalSize = 64 << 20
)

// Files is the set of files behind one stack. One made by FromDisk remembers
// what it reads; unmarshalled, it serves those same files and no others.
type Files struct {
	contents map[string][]byte
	size     int
	disk     bool
}

// FromDisk returns a set that reads from the file system.
func FromDisk() *Files { return &Files{contents: map[string][]byte{}, disk: true} }

// FromMemory returns a set that holds only the given files.
func FromMemory(texts map[string]string) *Files {
	files := &Files{contents: map[string][]byte{}}
	for path, text := range texts {
		files.contents[key(path)] = []byte(text)
	}
	return files
}

func key(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

// Relative returns the path of the file that the file from calls name.
func Relative(from, name string) string {
	if filepath.IsAbs(name) {
		return key(name)
	}
	return key(filepath.Join(filepath.Dir(from), name))
}

// Read returns a file's bytes. The error does not repeat the path.
func (f *Files) Read(path string) ([]byte, error) {
	path = key(path)
	if data, ok := f.contents[path]; ok {
		return data, nil
	}
	if !f.disk {
		return nil, fs.ErrNotExist
	}
	data, err := readLimited(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return nil, err
	case len(data) > MaxFileSize:
		return nil, fmt.Errorf("it is over the limit of %d MiB for one file", MaxFileSize>>20)
	case f.size+len(data) > MaxTotalSize:
		return nil, fmt.Errorf("it takes the stack's files over the limit of %d MiB", MaxTotalSize>>20)
	}
	f.contents[path], f.size = data, f.size+len(data)
	return data, nil
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

// MarshalJSON writes the files read so far.
func (f *Files) MarshalJSON() ([]byte, error) { return json.Marshal(f.contents) }

// UnmarshalJSON makes f a set of exactly the stored files.
func (f *Files) UnmarshalJSON(data []byte) error {
	*f = Files{}
	return json.Unmarshal(data, &f.contents)
}
